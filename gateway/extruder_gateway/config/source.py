"""An OPC UA server that we read from."""

from extruder_gateway.config.section import Section


class SourceConfig(Section):
    endpoint: str
    """Its address, such as `opc.tcp://127.0.0.1:4840`."""
