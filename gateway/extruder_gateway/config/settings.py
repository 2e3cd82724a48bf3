"""Turns a line's config, and the model files it names, into the settings of its cycle."""

from extruder_gateway.config.documents import read_json
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import Tag
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_models.pressure import PressureModel


def bare_settings(config: GatewayConfig, name: str) -> LineSettings:
    """The line's signals, with no model read."""
    line = config.lines[name]
    inputs = {n: Signal(*_standard(line.tags[n])) for n in line.inputs}
    pressures = {}
    for pressure, given in line.pressures.items():
        tag = line.tags[pressure]
        limit = None if given.alarm_high is None else tag.from_log.to_standard(given.alarm_high)
        pressures[pressure] = PressureSignal(*_standard(tag), limit, given.after_screen)
    return LineSettings(name, inputs, pressures)


def load_settings(config: GatewayConfig, name: str) -> LineSettings:
    """A model file that does not exist yet is left out; one that does not fit is refused."""
    bare = bare_settings(config, name)
    path = config.lines[name].pressure_model
    model = read_json(path, PressureModel) if path and path.exists() else None
    return LineSettings(name, bare.inputs, bare.pressures, model)


def _standard(tag: Tag) -> tuple[str, str, float, float]:
    low, high = (tag.from_log.to_standard(end) for end in tag.config.range)
    return tag.name, tag.from_log.standard_unit, low, high
