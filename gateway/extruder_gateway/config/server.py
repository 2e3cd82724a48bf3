"""Our own OPC UA server."""

from extruder_gateway.config.section import Section


class ServerConfig(Section):
    endpoint: str = "opc.tcp://127.0.0.1:4841"
    """Where HMIs connect."""
