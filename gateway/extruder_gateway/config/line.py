"""One extrusion line."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from extruder_gateway.config.plant_units import QUANTITIES, Units
from extruder_gateway.config.problems import KeyedError
from extruder_gateway.config.product import FlowConfig, TubeConfig
from extruder_gateway.config.section import ConfigRelativePath, Name, Section
from extruder_gateway.config.signal import (
    Index,
    MemberPath,
    PressureConfig,
    SignalConfig,
    WatchedConfig,
)
from extruder_gateway.config.source import SourceConfig
from extruder_gateway.config.units import INPUT_QUANTITIES, PRESSURE, Conversion, Quantity
from extruder_gateway.core.signals import LINE_SPEED, MOTOR_CURRENT, SCREW_SPEED
from extruder_gateway.text import did_you_mean, folded, not_among, quoted

# Names that inputs, outputs and the columns of our own files already have.
_TAKEN_NAMES = {
    *INPUT_QUANTITIES,
    *("flow", "tube", "product", "state", "intrainingrange", "heartbeat", "alarms"),
    *("time", "material", "mass_flow"),
}
# Each adds 12 bytes at most to every second of history.
MOST_WATCHED = 200


@dataclass(frozen=True, slots=True)
class ResolvedSignal:
    """A signal with its defaults filled in."""

    name: str
    config: SignalConfig
    quantity: Quantity
    column: str
    unit: str
    from_log: Conversion
    from_plc: Conversion

    def as_typed(self, units: Units) -> "ResolvedSignal":
        """For a table that people fill in. Where the plant names no units, the tag's own hold."""
        unit = units.of(self.unit).unit
        return replace(self, unit=unit, from_log=self.quantity.units[unit])


class ProductTagConfig(Section):
    node: str
    """A tag that holds the product's name or number."""
    index: Index | None = None
    """As for a signal."""
    member: MemberPath | None = None
    """As for a signal."""
    source: str | None = None
    """One of the line's `sources`, where the tag is not on the PLC."""


class LineConfig(Section):
    plc: SourceConfig | None = None
    """The line's PLC. Training and replaying logs do without it."""
    sources: dict[Name, SourceConfig] = Field(default_factory=dict)
    """Further OPC UA servers, such as a laser gauge's, by a name that signals refer to."""
    inputs: dict[str, SignalConfig]
    """The machine's signals, under fixed names. Only `screw_speed` is required."""
    pressures: dict[Name, PressureConfig] = Field(default_factory=dict)
    """The transducers, under your own names. One with no `node` is estimated, if a model has it."""
    watched: dict[Name, WatchedConfig] = Field(default_factory=dict, max_length=MOST_WATCHED)
    """Any other tags, such as zone temperatures, by name. They are only recorded and published."""
    pressure_model: ConfigRelativePath | None = None
    """The file that `train pressure` writes."""
    product_tag: ProductTagConfig | None = None
    """Lets the PLC choose the product. It needs `flow`."""
    flow: FlowConfig | None = None
    """Turns on the throughput, which is worked out from the screw's speed and a pressure."""
    tube: TubeConfig | None = None
    """Turns on the tube's weight, inner diameter and wall. It needs `flow` and `line_speed`."""

    @cached_property
    def tags(self) -> dict[str, ResolvedSignal]:
        """Inputs, then pressures."""
        inputs = {n: _tag(n, c, INPUT_QUANTITIES[n]) for n, c in self.inputs.items()}
        return inputs | {n: _tag(n, c, PRESSURE) for n, c in self.pressures.items()}

    @cached_property
    def all_tags(self) -> dict[str, ResolvedSignal]:
        """`tags`, then the watched ones."""
        return self.tags | {n: _tag(n, c, _own_unit(c.unit or "")) for n, c in self.watched.items()}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self._check_names()
        self._check_units()
        self._check_wiring()
        self._check_flow()
        return self

    def _check_names(self) -> None:
        for name in self.inputs:
            if name not in INPUT_QUANTITIES:
                listed = f" Use {', '.join(INPUT_QUANTITIES)}."
                remedy = did_you_mean(name, INPUT_QUANTITIES) or listed
                raise KeyedError(("inputs", name), f"is not a known input.{remedy}")
        if SCREW_SPEED not in self.inputs:
            raise KeyedError(("inputs",), f"{SCREW_SPEED} is missing. Every line needs it.")
        taken = set(_TAKEN_NAMES)
        for section, ending in (("pressures", "pressure"), ("watched", "tag")):
            for name in getattr(self, section):
                if name.casefold() in taken:
                    remedy = f"Use one such as {name}_{ending}."
                    problem = f"another signal or output has this name. {remedy}"
                    raise KeyedError((section, name), problem)
                taken.add(name.casefold())

    def _check_units(self) -> None:
        for name, given in (*self.inputs.items(), *self.pressures.items()):
            quantity = INPUT_QUANTITIES.get(name, PRESSURE)
            if given.unit is not None and quantity.spelt(given.unit) is None:
                raise KeyedError(self._key(name, "unit"), quantity.refusal(given.unit))

    def _check_wiring(self) -> None:
        tags = self.all_tags
        sources = {self._key(name, "source"): tag.config.source for name, tag in tags.items()}
        sources["product_tag", "source"] = self.product_tag.source if self.product_tag else None
        for keys, source in sources.items():
            if source is not None and source not in self.sources:
                raise KeyedError(keys, not_among(source, self.sources, "sources"))
        readers: dict[str, str] = {}
        for name, tag in tags.items():
            if not folded(tag.column):
                raise KeyedError(
                    self._key(name, "column"), "names no column. Give its name in logs."
                )
            first = readers.setdefault("".join(tag.column.casefold().split()), name)
            if first != name:
                problem = f"{first} already reads {quoted(tag.column)}. Give each its own column."
                raise KeyedError(self._key(name, "column"), problem)

    def _check_flow(self) -> None:
        if self.flow is None:
            for key in ("tube", "product_tag"):
                if getattr(self, key) is not None:
                    raise KeyedError((key,), "needs a `flow` section. Add one to this line.")
            return
        pressure = self.flow.pressure
        if pressure is not None and pressure not in self.pressures:
            raise KeyedError(("flow", "pressure"), not_among(pressure, self.pressures, "pressures"))
        if pressure is not None and self.pressures[pressure].after_screen:
            problem = (
                f"{pressure} is after the screen. Name the pressure that the screw works against."
            )
            raise KeyedError(("flow", "pressure"), problem)
        if self.flow.model is not None and self.flow.model == self.pressure_model:
            raise KeyedError(("flow", "model"), "is also the pressure model. Name another file.")
        if self.flow.motor is not None and MOTOR_CURRENT not in self.inputs:
            raise KeyedError(("flow", "motor"), f"needs {MOTOR_CURRENT}. Add it to `inputs`.")
        if self.tube is not None and LINE_SPEED not in self.inputs:
            raise KeyedError(("tube",), f"needs {LINE_SPEED}. Add it to `inputs`.")

    def _key(self, signal: str, key: str) -> tuple[str, ...]:
        section = next(s for s in ("inputs", "pressures", "watched") if signal in getattr(self, s))
        return section, signal, key


def _own_unit(text: str) -> Quantity:
    """A watched tag is held in its own unit, in our spelling."""
    for quantity in (*INPUT_QUANTITIES.values(), *(q for q, _ in QUANTITIES.values())):
        if unit := quantity.spelt(text):
            return Quantity("watched", quantity.held_in(unit).units)
    return Quantity("watched", {text: Conversion(text)})


def _tag(name: str, config: SignalConfig, quantity: Quantity) -> ResolvedSignal:
    unit = quantity.spelt(config.unit or "") or quantity.standard
    from_log = from_plc = quantity.units[unit]
    if config.raw is not None:
        low, high = (from_log.to_standard(end) for end in config.range)
        per_count = (high - low) / (config.raw[1] - config.raw[0])
        from_plc = Conversion(from_log.standard_unit, per_count, low - config.raw[0] * per_count)
    return ResolvedSignal(name, config, quantity, config.column or name, unit, from_log, from_plc)
