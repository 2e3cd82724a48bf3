description: One transducer after another fails for five minutes, with a speed change during each.
duration_s: 4200
changes:
  - {at_s: 720, screw_speed: 100, line_speed: 12}
  - {at_s: 1440, screw_speed: 70, line_speed: 8.4}
  - {at_s: 2160, screw_speed: 110, line_speed: 13.2}
  - {at_s: 2880, screw_speed: 80, line_speed: 9.6}
  - {at_s: 3600, screw_speed: 60, line_speed: 7.2}
faults:
  - {kind: open_loop, signal: p3, at_s: 600, duration_s: 300}
  - {kind: dead_bridge, signal: head, at_s: 1320, duration_s: 300}
  - {kind: frozen, signal: p2, at_s: 2040, duration_s: 300}
  - {kind: ruptured_diaphragm, signal: p4, at_s: 2760, duration_s: 300}
  - {kind: bad_status, signal: p1, at_s: 3480, duration_s: 300}
