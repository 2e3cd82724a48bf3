"""Arrays in, fitted models out."""
