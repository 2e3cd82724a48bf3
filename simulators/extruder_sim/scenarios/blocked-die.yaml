description: The die blocks within a minute.
duration_s: 1800
events:
  - {kind: blocked_die, at_s: 600}
