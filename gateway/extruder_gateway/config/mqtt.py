"""The broker feed."""

from extruder_gateway.config.section import Section


class MqttConfig(Section):
    host: str
    """The broker."""
