description: Four hours of clean production over speeds, mandrel settings and stops.
profile: tube-line-45
duration_s: 14400
start: {screw_speed: 80, line_speed: 9.6, mandrel_turns: 4.25, standstill: true}
changes:
  - {at_s: 900, screw_speed: 120, line_speed: 14.4}
  - {at_s: 1620, screw_speed: 120, line_speed: 14.4, mandrel_turns: 4.08}
  - {at_s: 2100, screw_speed: 40, line_speed: 4.8}
  - {at_s: 2820, screw_speed: 40, line_speed: 4.8, mandrel_turns: 4.46}
  - {at_s: 3300, screw_speed: 100, line_speed: 12}
  - {at_s: 4020, screw_speed: 160, line_speed: 19.2}
  - {at_s: 4740, screw_speed: 160, line_speed: 19.2, mandrel_turns: 4.25}
  - {at_s: 5220, screw_speed: 0, line_speed: 0}
  - {at_s: 5580, screw_speed: 60, line_speed: 7.2, mandrel_turns: 4.17}
  - {at_s: 6300, screw_speed: 140, line_speed: 16.8}
  - {at_s: 7020, screw_speed: 140, line_speed: 16.8, mandrel_turns: 4.38}
  - {at_s: 7500, screw_speed: 20, line_speed: 2.4}
  - {at_s: 8220, screw_speed: 80, line_speed: 9.6}
  - {at_s: 8940, screw_speed: 80, line_speed: 9.6, mandrel_turns: 4.08}
  - {at_s: 9420, screw_speed: 160, line_speed: 19.2}
  - {at_s: 10140, screw_speed: 0, line_speed: 0}
  - {at_s: 10440, screw_speed: 40, line_speed: 4.8, mandrel_turns: 4.25}
  - {at_s: 11160, screw_speed: 100, line_speed: 12}
  - {at_s: 11880, screw_speed: 100, line_speed: 12, mandrel_turns: 4.13}
  - {at_s: 12360, screw_speed: 60, line_speed: 7.2, mandrel_turns: 4.46}
  - {at_s: 13080, screw_speed: 20, line_speed: 2.4, mandrel_turns: 4.13}
  - {at_s: 13560, screw_speed: 80, line_speed: 9.6, mandrel_turns: 4.29}
  - {at_s: 14160, screw_speed: 0, line_speed: 0}
