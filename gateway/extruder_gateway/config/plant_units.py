"""The units that people and HMIs read and type, and the one place that converts to them."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from extruder_gateway.config import units
from extruder_gateway.config.section import Section
from extruder_gateway.config.unit_texts import Rewriter, with_round_limits
from extruder_gateway.core.values import Output
from extruder_gateway.text import quoted

# By its key in `units`: each quantity, and its unit in a US plant.
QUANTITIES = {
    "pressure": (units.PRESSURE, "psi"),
    "temperature": (units.TEMPERATURE, "°F"),
    "diameter": (units.DIAMETER, "in"),
    "length": (units.LENGTH, "ft"),
    "line_speed": (units.SPEED, "ft/min"),
    "mass": (units.MASS, "lb"),
    "sample_mass": (units.SAMPLE_MASS, "oz"),
    "throughput": (units.THROUGHPUT, "lb/h"),
    "volume_flow": (units.VOLUME_FLOW, "in³/min"),
    "weight_per_length": (units.WEIGHT_PER_LENGTH, "lb/100 ft"),
    "specific_energy": (units.SPECIFIC_ENERGY, "kWh/lb"),
}
_STANDARD = [quantity.standard for quantity, _ in QUANTITIES.values()]
# How a unit stands in a name, where that is not its symbol after an underscore.
_IN_NAMES = (
    {"g/m": "PerMetre", "lb/100 ft": "Per100Ft", "g/ft": "PerFoot"},
    {"g": "grams", "oz": "ounces", "lb": "pounds"},
)
# More texts than a plant's reasons and alarms at one time.
REMEMBERED_TEXTS = 512

Numbers = TypeVar("Numbers")


def _known(text: str, info: ValidationInfo) -> str:
    quantity, _ = QUANTITIES[info.field_name or ""]
    if (unit := quantity.spelt(text)) is None:
        raise ValueError(quantity.refusal(text))
    return unit


def _unit_for(key: str, what: str) -> Any:
    quantity, us = QUANTITIES[key]
    return Field(default=None, description=f"{what}: {', '.join(quantity.units)}. `us` is {us}.")


_Unit = Annotated[str, AfterValidator(_known)] | None


class UnitsConfig(Section):
    system: Literal["metric", "us"] = "metric"
    """For each quantity that is not named below. `metric` is the first unit of each."""
    pressure: _Unit = _unit_for("pressure", "Pressures")
    temperature: _Unit = _unit_for("temperature", "Temperatures")
    diameter: _Unit = _unit_for("diameter", "Diameters and walls, with their tolerances")
    length: _Unit = _unit_for("length", "Lengths of product")
    line_speed: _Unit = _unit_for("line_speed", "The haul-off's speed")
    mass: _Unit = _unit_for("mass", "Totals")
    sample_mass: _Unit = _unit_for("sample_mass", "What an operator weighs")
    throughput: _Unit = _unit_for("throughput", "Mass flow")
    volume_flow: _Unit = _unit_for("volume_flow", "Melt leaving the die")
    weight_per_length: _Unit = _unit_for("weight_per_length", "The product's weight")
    specific_energy: _Unit = _unit_for("specific_energy", "The motor's energy")


def _as_section(given: object) -> object:
    if not isinstance(given, str):
        return given
    if given.lower() not in ("us", "metric"):
        raise ValueError(
            f"{quoted(given)} is not known here. Use us, metric, or a unit for each quantity, "
            "as in {pressure: psi}."
        )
    return {"system": given.lower()}


UnitsSection = Annotated[
    UnitsConfig,
    BeforeValidator(_as_section, json_schema_input_type=UnitsConfig | Literal["metric", "us"]),
]


@dataclass(frozen=True, slots=True)
class PlantUnit:
    """How numbers that the gateway holds in one unit are shown and typed."""

    unit: str
    factor: float = 1.0
    """Alone, it converts a difference, such as an interval or an error."""
    offset: float = 0.0

    def shown(self, value: Numbers) -> Numbers:
        """Of a number or an array. None stays None."""
        if value is None or (self.factor == 1.0 and self.offset == 0.0):
            return value
        return value * self.factor + self.offset  # type: ignore[operator, return-value]

    def typed(self, value: float) -> float:
        return (value - self.offset) / self.factor

    def limit(self, value: float) -> float:
        """A configured number, as it was typed if that was in this unit."""
        return value if self.shown(value) is value else float(f"{self.shown(value):.6g}")

    def decimals(self, held_to: int) -> int:
        """For about the same resolution."""
        return max(held_to - int(round(math.log10(self.factor), 6)), 0)

    def number(self, value: float, decimals: int) -> str:
        """`decimals` is what would be right in the unit that it is held in."""
        return f"{self.shown(value):z,.{self.decimals(decimals)}f}"

    def amount(self, value: float, decimals: int, plus_minus: float | None = None) -> str:
        interval = replace(self, offset=0.0)
        spread = "" if plus_minus is None else f" ± {interval.number(plus_minus, decimals)}"
        return f"{self.number(value, decimals)}{spread} {self.unit}"


class Units:
    """With no `units` in the config, it changes nothing."""

    def __init__(
        self,
        config: UnitsConfig | None = None,
        names: Iterable[str] = (),
        tag_units: Iterable[str] = (),
    ) -> None:
        """`names` are the plant's own words, such as a product "6 mm tube", and `tag_units`
        may be so too, such as "g rms"."""
        self.are_named = config is not None
        self._changed = _changes(config) if config else {}
        self.are_standard = self._changed.keys().isdisjoint(_STANDARD)
        conversions = {held: (to.unit, to.factor, to.offset) for held, to in self._changed.items()}
        rewrite = Rewriter(conversions, names, tag_units) if conversions else str
        self.text: Callable[[str], str] = lru_cache(REMEMBERED_TEXTS)(
            lambda text: with_round_limits(rewrite(text))
        )
        """One of our own sentences, with its amounts in these units. Never give it a user's."""

    def of(self, unit: str) -> PlantUnit:
        """For numbers held in `unit`. One that no quantity has, such as rpm, stays as it is."""
        return self._changed.get(unit) or PlantUnit(unit)

    def output(self, output: Output) -> Output:
        """With the unit, range and decimals that people see, whatever its name states."""
        if (to := self._changed.get(output.unit)) is None:
            return output
        span = output.range and (to.limit(output.range[0]), to.limit(output.range[1]))
        return replace(output, unit=to.unit, range=span, decimals=to.decimals(output.decimals))

    def name(self, name: str, unit: str) -> str:
        """For a name that states `unit`, the one that states the plant's: length_m, length_ft."""
        if (to := self._changed.get(unit)) is None:
            return name
        for words in _IN_NAMES:
            if unit in words and to.unit in words and words[unit] in name:
                return name.replace(words[unit], words[to.unit])
        stem = name.removesuffix(_suffix(unit))
        return name if stem == name else stem + _suffix(to.unit)

    def header(self, name: str, unit: str) -> str:
        """Above a column of runs or points, which a config with other units may read later."""
        return f"{name} ({unit})" if self.are_named else name

    def stated_in(self, name: str) -> str | None:
        """The unit that a name states, if the plant has another for it."""
        stated = [unit for unit in _STANDARD if name.endswith(_suffix(unit))]
        for unit in [max(stated, key=len)] if stated else _STANDARD:
            if self.name(name, unit) != name:
                return unit
        return None


def _changes(config: UnitsConfig) -> dict[str, PlantUnit]:
    changes: dict[str, PlantUnit] = {}
    seen: set[str] = set()
    for key, (quantity, us) in QUANTITIES.items():
        chosen = getattr(config, key) or (us if config.system == "us" else quantity.standard)
        to = quantity.held_in(chosen).units
        for unit in quantity.units.keys() - seen - {chosen}:
            changes[unit] = PlantUnit(chosen, to[unit].scale, to[unit].offset)
        seen |= quantity.units.keys()
    return changes


def _suffix(unit: str) -> str:
    plain = unit.lower().replace(" ", "").replace("³", "3").replace("²", "2")
    return "_" + "_".join(re.findall("[a-z0-9]+", plain))


STANDARD_UNITS = Units()
