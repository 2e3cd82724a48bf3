"""The broker feed."""
