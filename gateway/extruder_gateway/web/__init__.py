"""The operator page, `/metrics` and `/healthz`."""
