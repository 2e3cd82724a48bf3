description: A weighing feeder follows a wearing screw, and then fails.
duration_s: 5400
feeder: {}
events:
  - {at_s: 0, kind: screw_wear, size: 3, ramp_s: 1800}
faults:
  - {at_s: 1800, kind: bad_status, signal: feeder_throughput}
