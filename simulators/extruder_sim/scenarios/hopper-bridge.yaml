description: The hopper bridges for a minute.
duration_s: 1800
events:
  - {kind: hopper_bridge, at_s: 600}
