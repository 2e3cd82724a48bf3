"""The numbers on a line's screen, with their labels, units and limits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from extruder_gateway.config.plant_units import PlantUnit, Units
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.core import signals
from extruder_gateway.core.product.settings import INNER, OUTER, WALL, WEIGHT
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Origin, Output
from extruder_gateway.core.watched import WatchedSignal


class _Figure(NamedTuple):
    name: str
    label: str
    decimals: int
    """In the standard unit."""
    about: str | None = None
    source: str | None = None


# In the order in which the material meets them.
INPUTS = (
    _Figure(signals.FEEDER_THROUGHPUT, "Feeder", 1),
    _Figure(signals.SCREW_SPEED, "Screw speed", 1),
    _Figure(signals.MOTOR_CURRENT, "Motor current", 1),
    _Figure(signals.MANDREL_TURNS, "Mandrel", 2),
    _Figure(signals.MELT_TEMPERATURE, "Melt", 0),
    _Figure(signals.OUTER_DIAMETER, "Laser", 2),
    _Figure(signals.OUTER_DIAMETER_Y, "Laser, Y axis", 2),
    _Figure(signals.WALL_THICKNESS, "Wall gauge", 2),
    _Figure(signals.LINE_SPEED, "Line speed", 1),
)
DIMENSIONS = (
    _Figure("tube.WeightPerMetre", "Weight", 1, WEIGHT),
    _Figure("tube.InnerDiameter", "Inner diameter", 2, INNER, "tube.Source"),
    _Figure("tube.WallThickness", "Wall", 2, WALL, "tube.Source"),
    _Figure("tube.OuterDiameter", "Outer diameter", 2, OUTER),
)
FIGURES = (
    _Figure("flow.Mass", "Throughput", 1, "throughput", "flow.Source"),
    _Figure("flow.Correction", "Correction", 1, "flow"),
    _Figure("flow.SampleAge", "Last correction", 0),
    _Figure("flow.SpecificEnergy", "Specific energy", 3),
)


@dataclass(frozen=True, slots=True)
class ShownSignal:
    name: str
    label: str
    unit: str
    decimals: int
    about: str | None
    """What alarms and records call it."""
    is_measured: bool = True
    source: str | None = None
    uncertainty: str | None = None
    tolerance: Sequence[str] = ()
    """These three name other outputs."""
    alarm_low: float | None = None
    alarm_high: float | None = None


def shown_signals(line: LiveLine, units: Units) -> dict[str, Sequence[object]]:
    settings, outputs = line.settings, {output.name: output for output in line.cycle.outputs}
    names = outputs.keys() - _always_empty(settings)
    dimensions, figures = (
        [_output(figure, outputs, units) for figure in table if figure.name in names]
        for table in (DIMENSIONS, FIGURES)
    )
    pressures = sorted(settings.pressures.values(), key=lambda pressure: pressure.after_screen)
    return {
        "pressures": [_pressure(pressure, units.of(pressure.unit)) for pressure in pressures],
        "inputs": [
            _shown(figure._replace(about=figure.name), signal.unit, units)
            for figure in INPUTS
            if (signal := settings.inputs.get(figure.name))
        ],
        # The laser's reading is among the inputs, and gets a gauge only to show its tolerance.
        "dimensions": [each for each in dimensions if each.tolerance or not each.is_measured],
        "figures": figures,
        "watched": [_watched(signal, units) for signal in settings.watched.values()],
    }


def _always_empty(settings: LineSettings) -> Iterator[str]:
    if settings.product and settings.product.model is None:
        yield "flow.Correction"
    if signals.OUTER_DIAMETER not in settings.inputs:
        yield from ("tube.OuterDiameter", "tube.InnerDiameter")
        if signals.WALL_THICKNESS not in settings.inputs:
            yield "tube.WallThickness"


def _shown(figure: _Figure, unit: str, units: Units) -> ShownSignal:
    to = units.of(unit)
    decimals = to.decimals(figure.decimals)
    return ShownSignal(figure.name, figure.label, to.unit, decimals, figure.about)


def _output(figure: _Figure, outputs: Mapping[str, Output], units: Units) -> ShownSignal:
    output, uncertainty = outputs[figure.name], f"{figure.name}Uncertainty"
    limits = (f"product.{figure.name.removeprefix('tube.')}{end}" for end in ("Low", "High"))
    return replace(
        _shown(figure, output.unit, units),
        is_measured=output.origin in (Origin.MEASURED, Origin.CONFIGURED),
        source=figure.source if figure.source in outputs else None,
        uncertainty=uncertainty if uncertainty in outputs else None,
        tolerance=[limit for limit in limits if limit in outputs],
    )


def _watched(signal: WatchedSignal, units: Units) -> ShownSignal:
    output = signal.output
    figure = _Figure(output.name, signal.name, output.decimals, signal.name)
    to = units.of(output.unit)
    low, high = (
        _limit(each, to, output.decimals) for each in (signal.alarm_low, signal.alarm_high)
    )
    return replace(_shown(figure, output.unit, units), alarm_low=low, alarm_high=high)


def _pressure(signal: PressureSignal, to: PlantUnit) -> dict[str, object]:
    return {
        "name": signal.name,
        "after_screen": signal.after_screen,
        "span": signal.span * to.factor,
        "alarm_low": _limit(signal.alarm_low, to, 1),
        "alarm_high": _limit(signal.alarm_high, to, 1),
    }


def _limit(limit: float | None, to: PlantUnit, decimals: int) -> float | None:
    return None if limit is None else round(to.shown(limit), to.decimals(decimals))
