"""The parts of `simulate` and `demo` that are slow to import."""
