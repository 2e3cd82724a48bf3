description: The head transducer reads ever higher, by 15% after two hours.
duration_s: 9000
faults:
  - {kind: gain_drift, signal: head, at_s: 600}
