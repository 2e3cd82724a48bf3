"""A config with the models that it names, read and found fit to run."""

from dataclasses import dataclass
from pathlib import Path

import structlog

from extruder_gateway.config.gateway import GatewayConfig, load_config
from extruder_gateway.config.settings import WITHOUT_MODEL, load_settings
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.errors import UserError

log = structlog.get_logger()

# Changing these would drop the sessions that a reload is there to keep.
NEED_RESTART = ("server", "web", "mqtt", "state_dir")


@dataclass(frozen=True, slots=True)
class LoadedConfig:
    config: GatewayConfig
    settings: dict[str, LineSettings]

    def models(self) -> dict[tuple[str, str], Path | None]:
        """By line and kind: None for a model in use, or else the file that is not there."""
        found: dict[tuple[str, str], Path | None] = {}
        for name, settings in self.settings.items():
            line = self.config.lines[name]
            if line.pressure_model:
                found[name, "pressure"] = None if settings.pressure_model else line.pressure_model
            if line.flow and line.flow.model and settings.product:
                found[name, "flow"] = None if settings.product.model else line.flow.model
        return found

    def report_missing_models(self) -> None:
        for (line, kind), missing in self.models().items():
            if missing:
                write = log.info if kind == "pressure" else log.warning
                remedy = f"{WITHOUT_MODEL[kind]} Reload after training."
                write("no_model_yet", line=line, file=str(missing), remedy=remedy)


def load_models(config: GatewayConfig) -> LoadedConfig:
    return LoadedConfig(config, {name: load_settings(config, name) for name in config.lines})


def load_again(path: Path, running: LoadedConfig) -> LoadedConfig:
    """The sections that need a restart stay as they are."""
    new, old_models = load_models(load_config(path)), running.models()
    for (line, kind), missing in new.models().items():
        if missing and (line, kind) in old_models and old_models[line, kind] is None:
            raise UserError(
                f'{missing}: no such file, so "{line}" would lose the {kind} model that it runs '
                f"on. Correct the path in {path}, or run `train {kind}` first."
            )
    kept = {key: getattr(running.config, key) for key in NEED_RESTART}
    if changed := [key for key, old in kept.items() if getattr(new.config, key) != old]:
        log.warning("restart_needed", sections=changed)
    return LoadedConfig(new.config.model_copy(update=kept), new.settings)
