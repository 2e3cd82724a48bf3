"""From a line's logs to its pressure model, with an account of how far to trust it."""
