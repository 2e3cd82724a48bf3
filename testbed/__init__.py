"""What the tests and the benchmarks share. It imports neither, nor do they import each other."""
