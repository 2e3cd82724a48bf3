"""What our OPC UA server shows to HMIs, and who may see it. `stack` does the serving."""
