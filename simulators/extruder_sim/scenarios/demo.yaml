description: Once the line is learned, a wire breaks on p3, the line speeds up without it, and the wire is repaired.
seed: 7
duration_s: 360
changes:
  - {at_s: 95, screw_speed: 100, line_speed: 12}
faults:
  - {kind: open_loop, signal: p3, at_s: 85, duration_s: 35}
