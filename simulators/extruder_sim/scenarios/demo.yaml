description: A wire breaks on p3, the line speeds up without it, and the wire is repaired.
seed: 7
duration_s: 300
changes:
  - {at_s: 25, screw_speed: 100, line_speed: 12}
faults:
  - {kind: open_loop, signal: p3, at_s: 15, duration_s: 35}
