description: The haul-off runs 10% faster.
duration_s: 1800
changes:
  - {at_s: 600, line_speed: 10.56}
