description: Three hours of clean production over speeds and stops.
profile: pvc-tube-60
duration_s: 10800
start: {screw_speed: 30, line_speed: 9.6, standstill: true}
changes:
  - {at_s: 1080, screw_speed: 40, line_speed: 12.8}
  - {at_s: 1980, screw_speed: 10, line_speed: 3.2}
  - {at_s: 2880, screw_speed: 24, line_speed: 7.7}
  - {at_s: 3780, screw_speed: 48, line_speed: 15.4}
  - {at_s: 4680, screw_speed: 0, line_speed: 0}
  - {at_s: 5040, screw_speed: 20, line_speed: 6.4}
  - {at_s: 5940, screw_speed: 36, line_speed: 11.5}
  - {at_s: 6840, screw_speed: 12, line_speed: 3.8}
  - {at_s: 7740, screw_speed: 44, line_speed: 14.1}
  - {at_s: 8640, screw_speed: 16, line_speed: 5.1}
  - {at_s: 9540, screw_speed: 30, line_speed: 9.6}
  - {at_s: 10440, screw_speed: 0, line_speed: 0}
