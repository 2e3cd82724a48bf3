"""A quick sample of the random shifts that `python -m benchmarks.campaign` runs by the thousand."""
