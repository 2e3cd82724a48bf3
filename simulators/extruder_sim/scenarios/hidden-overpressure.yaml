description: The head transducer's port plugs, and then the screen clogs behind its back.
duration_s: 3600
events:
  - {kind: screen_clog, at_s: 900, size: 6, ramp_s: 1200}
faults:
  - {kind: plugged_port, signal: head, at_s: 600}
