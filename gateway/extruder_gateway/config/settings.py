"""Turns a line's config, and the model files it names, into the settings of its cycle."""

from dataclasses import replace
from pathlib import Path

from extruder_gateway.config.documents import json_error, read_json
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import ResolvedSignal
from extruder_gateway.config.product_settings import product_settings
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MANDREL_TURNS, PressureSignal, Signal
from extruder_gateway.core.watched import WatchedSignal
from extruder_models.pressure import PressureModel

# A share of the span. Training keeps no sample beyond a quarter, so the scale must have changed.
FAR_OUTSIDE = 0.5

# What it means that a line's model of this kind is not trained yet.
WITHOUT_MODEL = {
    "pressure": "Failed transducers are covered without it; `train pressure` adds the network.",
    "flow": "Flow rests on timed catches alone until `train flow` makes it.",
}


def bare_settings(config: GatewayConfig, name: str) -> LineSettings:
    """The line's signals, with no model read."""
    line = config.lines[name]
    inputs = {n: Signal(*_standard(line.tags[n])) for n in line.inputs}
    pressures = {}
    for pressure, given in line.pressures.items():
        tag = line.tags[pressure]
        high, low = (
            None if limit is None else tag.from_log.to_standard(limit)
            for limit in (given.alarm_high, given.alarm_low)
        )
        pressures[pressure] = PressureSignal(*_standard(tag), high, given.after_screen, low)
    watched = {
        n: WatchedSignal(*_standard(line.all_tags[n]), c.decimals, c.alarm_low, c.alarm_high)
        for n, c in line.watched.items()
    }
    return LineSettings(name, inputs, pressures, watched=watched)


def load_settings(config: GatewayConfig, name: str) -> LineSettings:
    """A model file that does not exist yet is left out; one that does not fit is refused."""
    bare = bare_settings(config, name)
    path = config.lines[name].pressure_model
    model = read_pressure_model(path, bare) if path and path.exists() else None
    return replace(bare, pressure_model=model, product=product_settings(config, name))


def read_pressure_model(path: Path, line: LineSettings) -> PressureModel:
    """Refuses a model that was trained for other signals, units or ranges."""
    model = read_json(path, PressureModel)
    signals = {**line.inputs, **line.pressures}

    def refuse(signal: str, cause: str, remedy: str) -> Exception:
        problem = f"the model was trained {cause}. {remedy}, or run `train pressure` again."
        return json_error(path, ("ranges", signal), problem)

    networks = [scored.network for scored in model.networks]
    used = [name for network in networks for name in (*network.inputs, *network.outputs)]
    used += [*model.relations.responses, *[MANDREL_TURNS] * bool(model.relations.mandrel_turns)]
    for name in dict.fromkeys(used):
        if name not in signals:
            raise refuse(name, f'with "{name}", which line {line.name} lacks', "Add that signal")
        if name not in model.ranges:
            raise refuse(name, f'with "{name}", but has no range for it', "Restore the file")
        signal, trained = signals[name], model.ranges[name]
        key = f"lines.{line.name}.{'inputs' if name in line.inputs else 'pressures'}.{name}"
        if trained.unit != signal.unit:
            cause = f"in {trained.unit}, but {key} is in {signal.unit}"
            raise refuse(name, cause, "Correct its `unit`")
        margin = FAR_OUTSIDE * signal.span
        if trained.low < signal.low - margin or trained.high > signal.high + margin:
            cause = (
                f"on {trained.low:.4g} to {trained.high:.4g} {signal.unit}, but {key} reads "
                f"{signal.low:.4g} to {signal.high:.4g} {signal.unit}"
            )
            raise refuse(name, cause, "Correct its `range` and `unit`")
    return model


def _standard(tag: ResolvedSignal) -> tuple[str, str, float, float]:
    low, high = (tag.from_log.to_standard(end) for end in tag.config.range)
    return tag.name, tag.from_log.standard_unit, low, high
