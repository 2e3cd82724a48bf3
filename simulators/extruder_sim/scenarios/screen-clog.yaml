description: The screen clogs over half an hour, until head pressure passes 260 bar.
duration_s: 3600
events:
  - {kind: screen_clog, at_s: 600, size: 6, ramp_s: 1800}
