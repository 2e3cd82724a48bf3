description: Months of screw wear, in two hours.
duration_s: 9000
events:
  - {kind: screw_wear, at_s: 600, ramp_s: 7200}
