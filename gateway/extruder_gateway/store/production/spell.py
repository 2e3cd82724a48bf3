"""A spell: some minutes of one line in one state, with one product and the same alarms."""

from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

from extruder_gateway.core.values import LineState

MASS, MASS_UNCERTAINTY, ENERGY = "flow.Mass", "flow.MassUncertainty", "flow.SpecificEnergy"
GIVEN_AWAY = "given_away"
"""The weight above the least allowed, in g/m."""


class Stats(NamedTuple):
    """Of one number, over the rows in which it had a value."""

    extent: float
    """What the rows count for: metres for a dimension, kilograms for energy, else seconds."""
    mean: float
    variance: float
    low: float
    high: float
    estimated: float
    """The share of `extent` in which it was an estimate."""
    outside: float
    """The share in which it was outside the product's limits."""


class Job(NamedTuple):
    product: str
    material: str
    limits: tuple[tuple[str, float, float], ...]
    """Each dimension that has them, with its lowest and highest."""


class Spell(NamedTuple):
    first: int
    last: int
    """The numbers of its cycles."""
    start_ms: int
    end_ms: int
    state: LineState
    job: Job
    alarms: tuple[str, ...]
    simulated: bool
    length_m: float | None
    """None on a line that does not count it."""
    outside_m: float
    """With some dimension outside its limits."""
    inside_m: dict[str, float]
    """The rest, by the dimensions with limits that had no value, separated by spaces."""
    uncertain_m: float
    """With an Uncertain value for some dimension that has limits."""
    on_estimates_s: float
    """While an estimate stood in for an instrument."""
    stats: dict[str, Stats]

    @property
    def seconds(self) -> float:
        return (self.end_ms - self.start_ms) / 1000

    def shifted(self, by_ms: int) -> "Spell":
        return self._replace(start_ms=self.start_ms + by_ms, end_ms=self.end_ms + by_ms)


def pooled(spells: Iterable[Spell], name: str) -> Stats | None:
    found = [spell.stats[name] for spell in spells if name in spell.stats]
    if len(found) < 2:
        return found[0] if found else None
    extents, means, variances, lows, highs, estimated, outside = zip(*found, strict=True)
    extent = sum(extents)

    def mean_of(numbers: Iterable[float]) -> float:
        return float(sum(map(mul, extents, numbers)) / extent)

    mean = mean_of(means)
    variance = mean_of(variances) + mean_of([(each - mean) ** 2 for each in means])
    return Stats(extent, mean, variance, min(lows), max(highs), *map(mean_of, (estimated, outside)))
