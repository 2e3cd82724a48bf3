description: Four hours of clean production at 0, 40, 100 and 160 rpm over the mandrel settings.
profile: extrudex-pp
duration_s: 14400
start: {screw_speed: 40, mandrel_turns: 4.25, standstill: true}
changes:
  - {at_s: 840, screw_speed: 100}
  - {at_s: 1680, screw_speed: 160}
  - {at_s: 2520, screw_speed: 0}
  - {at_s: 2880, screw_speed: 100, mandrel_turns: 4.08}
  - {at_s: 3720, screw_speed: 160}
  - {at_s: 4560, screw_speed: 40}
  - {at_s: 5400, screw_speed: 0}
  - {at_s: 5760, screw_speed: 160, mandrel_turns: 4.46}
  - {at_s: 6600, screw_speed: 40}
  - {at_s: 7440, screw_speed: 100}
  - {at_s: 8280, screw_speed: 0}
  - {at_s: 8640, screw_speed: 40, mandrel_turns: 4.17}
  - {at_s: 9480, screw_speed: 160}
  - {at_s: 10320, screw_speed: 100}
  - {at_s: 11160, screw_speed: 0}
  - {at_s: 11520, screw_speed: 100, mandrel_turns: 4.38}
  - {at_s: 12360, screw_speed: 40}
  - {at_s: 13200, screw_speed: 160}
  - {at_s: 14040, screw_speed: 0}
