"""One signal of a line: where it comes from, and in what unit."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from extruder_gateway.config.problems import KeyedError
from extruder_gateway.config.section import Section
from extruder_gateway.core.watched import UNBOUNDED


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] < ends[1]:
        raise ValueError("the low end must come first and be lower, as in [0, 350].")
    return ends


def _distinct(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] == ends[1]:
        raise ValueError("give the counts at both ends of `range`, as in [0, 27648].")
    return ends


def _dotted(member: str) -> str:
    name = r"[^.\[\]]+(\[\d{1,9}\])*"
    if not re.fullmatch(rf"{name}(\.{name})*", member):
        raise ValueError("write a member's name, dotted if nested, as in Zones[2].Pressure.")
    return member


def _symbol(unit: str) -> str:
    if not unit.isprintable():
        raise ValueError("write a unit's symbol, such as °C or kW.")
    return unit.strip()


End = Annotated[float, Field(ge=-1e12, le=1e12)]
Index = Annotated[int, Field(ge=0, lt=2**31)]
MemberPath = Annotated[str, AfterValidator(_dotted)]


class SignalConfig(Section):
    node: str | None = None
    """Its OPC UA node, best as `nsu=<namespace URI>;s=<name>`. Reading logs needs none."""
    index: Index | None = None
    """Where the node or its `member` is an array: the element, counted from 0."""
    member: MemberPath | None = None
    """Where the node is a structure: the member, dotted if nested, as in `Zones[2].Pressure`."""
    source: str | None = None
    """One of the line's `sources`, where the tag is not on the PLC."""
    range: Annotated[tuple[End, End], AfterValidator(_rising)]
    """The sensor's range, in `unit`."""
    unit: str | None = None
    """The unit of the tag, of its column in logs, of `range` and of its alarm limits."""
    raw: Annotated[tuple[End, End], AfterValidator(_distinct)] | None = None
    """If the tag holds raw counts, those at the two ends of `range`. Logs are still in `unit`."""
    column: str | None = None
    """Its name in logs. By default the signal's own."""


class PressureConfig(SignalConfig):
    alarm_high: float | None = None
    """The limit for the overpressure alarms, in `unit`."""
    alarm_low: float | None = None
    """The limit for `LowPressure`, in `unit`. It is watched only while the line is Running."""
    after_screen: bool = False
    """Whether it sits after the screen pack, as a die transducer does."""

    @model_validator(mode="after")
    def _limits_can_be_read(self) -> Self:
        _check_limits(self.alarm_low, self.alarm_high, *self.range)
        return self


class WatchedConfig(SignalConfig):
    range: Annotated[tuple[End, End], AfterValidator(_rising)] = UNBOUNDED
    """The sensor's range, in `unit`. With it, a reading far outside is Bad."""
    unit: Annotated[str, Field(max_length=24), AfterValidator(_symbol)] | None = None
    """Any unit, such as °C or kW: that of the tag, of `range` and of its alarm limits."""
    decimals: int = Field(default=2, ge=0, le=9)
    """How many decimals are published."""
    alarm_high: float | None = None
    """Above this, `OutOfLimits` is raised."""
    alarm_low: float | None = None
    """Below this, `OutOfLimits` is raised, except while the line is Stopped."""

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if self.raw is not None and self.range == UNBOUNDED:
            raise KeyedError(("raw",), "needs `range`: what the counts at its ends stand for.")
        _check_limits(self.alarm_low, self.alarm_high, *self.range)
        return self


def _check_limits(
    alarm_low: float | None, alarm_high: float | None, low: float, high: float
) -> None:
    for key, limit in (("alarm_high", alarm_high), ("alarm_low", alarm_low)):
        if limit is not None and not low < limit <= high:
            raise KeyedError(
                (key,),
                f"{limit:g} is outside the range, {low:g} to {high:g}. "
                "Give a limit inside it, in the same unit.",
            )
    top = high if alarm_high is None else alarm_high
    if alarm_low is not None and alarm_low >= top:
        problem = f"{alarm_low:g} leaves no room for a good reading. Give a limit under {top:g}."
        raise KeyedError(("alarm_low",), problem)
