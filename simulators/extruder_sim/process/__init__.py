"""The true process. It knows nothing of instruments or their faults."""
