"""Our OPC UA server, which shows the board to HMIs."""
