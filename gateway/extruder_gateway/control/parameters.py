"""An action's parameters, read as an HMI sends them or as an operator types them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.core.actions import RefusedError

LONGEST_TEXT = 500
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_FLAGS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


class ParameterError(RefusedError):
    """A value is missing or unreadable."""


class ParameterKind(Enum):
    NUMBER = auto()
    TEXT = auto()
    FLAG = auto()


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    kind: ParameterKind
    label: str
    unit: str = ""
    default: float | bool | None = None
    """None where a value is required."""
    choices: Callable[[LiveLine], Sequence[str]] | None = None
    """What a form may offer. The cycle has the last word."""

    def in_units(self, units: Units) -> "Parameter":
        """As people are asked for it: `length_m` in m becomes `length_ft` in ft."""
        return replace(self, name=units.name(self.name, self.unit), unit=units.of(self.unit).unit)

    def take(self, given: Mapping[str, object], units: Units) -> float | bool | str:
        """In the standard unit. A name that states a unit is read in that one."""
        asked = self.in_units(units)
        if asked == self or asked.name not in given:
            return self.read(given.get(self.name))
        if asked.name != self.name and self.name in given:
            raise ParameterError(f"Give {asked.name} or {self.name}, and not both.")
        return units.of(self.unit).typed(float(self.read(given[asked.name])))

    def read(self, given: object) -> float | bool | str:
        text = "" if given is None else read_text(self.label, str(given))
        if not text:
            if self.default is None:
                raise ParameterError(f"{self.label} is missing.")
            return self.default
        if self.kind is ParameterKind.NUMBER:
            return read_number(self.label, text)
        if self.kind is ParameterKind.FLAG:
            if text.lower() not in _FLAGS:
                raise ParameterError(f'{self.label}: "{text}" is neither true nor false.')
            return _FLAGS[text.lower()]
        return text


def read_text(label: str, text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ParameterError(f"{label} is longer than {LONGEST_TEXT} characters.")
    # Half a surrogate pair can arrive in JSON, and could never be stored.
    return text.encode(errors="replace").decode().strip()


def read_number(label: str, text: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ParameterError(
            f'{label}: "{text}" can be read in two ways. '
            f"Type {text.replace(',', '')} or {text.replace(',', '.')}."
        )
    if not _NUMBER.fullmatch(text) or math.isinf(number := float(text.replace(",", "."))):
        raise ParameterError(f'{label}: "{text}" is not a number. Type one such as 12.5 or 12,5.')
    return number
