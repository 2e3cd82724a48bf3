"""The whole config file."""

from pathlib import Path

from pydantic import Field

from extruder_gateway.config.documents import read_yaml
from extruder_gateway.config.history import HistoryConfig
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.mqtt import MqttConfig
from extruder_gateway.config.product import MaterialConfig, ProductConfig
from extruder_gateway.config.section import ConfigRelativePath, Section
from extruder_gateway.config.server import ServerConfig
from extruder_gateway.config.web import WebConfig
from extruder_gateway.errors import UserError


class GatewayConfig(Section):
    server: ServerConfig = ServerConfig()
    """Our OPC UA server, for HMIs."""
    web: WebConfig | None = None
    """The operator page, `/metrics` and `/healthz`. Off unless given."""
    mqtt: MqttConfig | None = None
    """The broker feed. Off unless given."""
    state_dir: ConfigRelativePath = Field(default=Path("state"), validate_default=True)
    """Holds the database, accounts and certificates."""
    history: HistoryConfig = HistoryConfig()
    """How much history is kept."""
    materials: dict[str, MaterialConfig] = Field(default_factory=dict)
    """By name."""
    products: dict[str, ProductConfig] = Field(default_factory=dict)
    """By name."""
    lines: dict[str, LineConfig] = Field(min_length=1)
    """By name."""

    def pick_line(self, name: str | None) -> str:
        names = ", ".join(self.lines)
        if name is None and len(self.lines) > 1:
            raise UserError(f"The config has several lines. Pick one with --line: {names}.")
        if name is not None and name not in self.lines:
            raise UserError(f'The config has no line "{name}". It has: {names}.')
        return name or next(iter(self.lines))


def load_config(path: Path) -> GatewayConfig:
    return read_yaml(path, GatewayConfig)
