description: The mandrel is closed to 4.08 turns.
duration_s: 1800
changes:
  - {at_s: 600, mandrel_turns: 4.08}
