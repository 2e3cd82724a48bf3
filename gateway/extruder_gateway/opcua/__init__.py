"""OPC UA: the client that reads the PLC, and our server for HMIs."""
