"""May this pressure be over its limit? The guard goes by the readings and its own memory alone."""
