description: The line starts from rest, 15 K too cold.
duration_s: 2400
start: {standstill: true}
events:
  - {kind: cold_start}
