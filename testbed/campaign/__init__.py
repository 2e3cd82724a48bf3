"""Random shifts on random plants, played through the real cycle and judged by the true pressure."""
