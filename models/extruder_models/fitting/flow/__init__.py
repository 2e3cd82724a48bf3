"""Steady runs in, flow laws out."""
