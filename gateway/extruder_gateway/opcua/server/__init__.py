"""Our OPC UA server, which shows the live lines to HMIs."""
