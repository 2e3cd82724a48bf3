description: A quarter of the feed is missing for ten minutes.
duration_s: 1800
events:
  - {kind: starvation, at_s: 600, duration_s: 600}
