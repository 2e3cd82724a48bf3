"""The operator page."""

from extruder_gateway.config.section import Section


class WebConfig(Section):
    listen: str = "127.0.0.1:8080"
    """Host and port."""
