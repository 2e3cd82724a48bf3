"""Arrays and structures that a PLC serves as one node."""
