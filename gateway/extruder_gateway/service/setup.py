"""A config with the models that it names, read and found fit to run."""

from dataclasses import dataclass

import structlog

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.settings import LineSettings

log = structlog.get_logger()

# Changing these would drop the sessions that a reload is there to keep.
NEED_RESTART = ("server", "web", "mqtt", "state_dir")


@dataclass(frozen=True, slots=True)
class Setup:
    config: GatewayConfig
    settings: dict[str, LineSettings]

    def report_missing_models(self) -> None:
        for name, settings in self.settings.items():
            line = self.config.lines[name]
            if line.pressure_model and settings.pressure_model is None:
                log.warning("no_model_yet", line=name, remedy="Run `train pressure`, then reload.")
            if settings.product and settings.product.model is None:
                log.warning("no_model_yet", line=name, remedy="Run `train flow`, then reload.")


def load_setup(config: GatewayConfig, running: GatewayConfig | None = None) -> Setup:
    """With `running`, for a reload: the sections that need a restart stay as they are."""
    settings = {name: load_settings(config, name) for name in config.lines}
    if running is not None:
        kept = {key: getattr(running, key) for key in NEED_RESTART}
        if changed := [key for key, old in kept.items() if getattr(config, key) != old]:
            log.warning("restart_needed", sections=changed)
        config = config.model_copy(update=kept)
    return Setup(config, settings)
