"""The simulated line, or a recorded log, behind a real OPC UA server."""
