"""Pressures: judging each transducer, and estimating in its place."""
