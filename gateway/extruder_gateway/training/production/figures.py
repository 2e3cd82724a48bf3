"""The figures of any series of spells: a run, a day, or the whole period."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from extruder_gateway.core.product.settings import WEIGHT
from extruder_gateway.core.values import LineState
from extruder_gateway.store.production.spell import (
    ENERGY,
    GIVEN_AWAY,
    MASS,
    MASS_UNCERTAINTY,
    Spell,
    Stats,
    pooled,
)
from extruder_gateway.store.production.summing import DIMENSIONS

MEASURED, ESTIMATED, MIXED = "measured", "estimated", "partly estimated"
TURNING = (LineState.Starting, LineState.Running)
# A scatter below this share of the mean is that of single precision: the number never moved.
LEAST_SCATTER = 1e-6


class Figure(NamedTuple):
    value: float
    estimated: float
    """The share of it that rests on estimates."""

    @property
    def basis(self) -> str:
        if self.estimated < 1e-9:
            return MEASURED
        return ESTIMATED if self.estimated > 1 - 1e-9 else MIXED


class Tolerance(NamedTuple):
    """Percentages of the length. The first three add up to 100."""

    inside: Figure
    outside: Figure
    not_judged: float
    uncertain: float
    """Judged on a value that was marked Uncertain, whatever the verdict."""
    never_known: list[str]
    """Dimensions with limits that had no value at all, and were left out."""


class Dimension(NamedTuple):
    name: str
    mean: Figure
    deviation: float
    limits: tuple[float, float] | None
    cpk: float | None
    outside_percent: float | None

    @property
    def hides_scatter(self) -> bool:
        return self.cpk is not None and self.mean.basis != MEASURED


class Figures:
    """None stands for a figure that the line could not give, never for zero."""

    def __init__(self, spells: Sequence[Spell]) -> None:
        self.spells = spells
        self.start_ms, self.end_ms = spells[0].start_ms, spells[-1].end_ms
        self._turning = [spell for spell in spells if spell.state in TURNING]

    def seconds_in(self, state: LineState) -> float:
        return sum(spell.seconds for spell in self.spells if spell.state is state)

    @property
    def stops(self) -> int:
        known = (s.state for s in self.spells if s.state is not LineState.Disconnected)
        return sum(state is LineState.Stopped for state, _ in groupby(known))

    @property
    def on_estimates_s(self) -> float:
        return sum(spell.on_estimates_s for spell in self.spells)

    @property
    def no_flow_s(self) -> float:
        """While the screw turned and the flow had no value."""
        known_s = self._flow.extent if self._flow else 0.0
        return max(sum(spell.seconds for spell in self._turning) - known_s, 0.0)

    @cached_property
    def mass_kg(self) -> Figure | None:
        flow = pooled(self.spells, MASS)
        # Zeros at standstill say nothing of a line whose flow was unknown whenever it ran.
        if flow is None or (self._turning and not self._flow):
            return None
        return Figure(flow.mean * flow.extent / 3600, (self._flow or flow).estimated)

    @property
    def mass_uncertainty_kg(self) -> float | None:
        """The flow's errors are taken to persist, and so do not average out."""
        doubt = pooled(self.spells, MASS_UNCERTAINTY)
        return doubt.mean * doubt.extent / 3600 if doubt and self.mass_kg else None

    @cached_property
    def length_m(self) -> Figure | None:
        lengths_m = [spell.length_m for spell in self.spells if spell.length_m is not None]
        return Figure(sum(lengths_m), 0.0) if lengths_m else None

    @cached_property
    def tolerance(self) -> Tolerance | None:
        """Of the length for which there were limits."""
        inside_m = outside_m = length_m = estimated_m = uncertain_m = 0.0
        never_known: dict[str, None] = {}
        by_job: dict[object, list[Spell]] = {}
        for spell in self.spells:
            if spell.job.limits and spell.length_m:
                by_job.setdefault(spell.job, []).append(spell)
        for spells in by_job.values():
            sizes = {name: pooled(spells, f"tube.{name}") for name, *_ in spells[0].job.limits}
            unknown = [name for name, size in sizes.items() if size is None]
            never_known |= dict.fromkeys(unknown)
            if len(unknown) < len(sizes):
                metres = sum(spell.length_m or 0.0 for spell in spells)
                length_m += metres
                estimated_m += metres * max(size.estimated for size in sizes.values() if size)
                uncertain_m += sum(spell.uncertain_m for spell in spells)
                outside_m += sum(spell.outside_m for spell in spells)
                inside_m += sum(spell.inside_m.get(" ".join(unknown), 0.0) for spell in spells)
        if not length_m:
            return None
        inside, outside = (
            Figure(100 * metres / length_m, estimated_m / length_m)
            for metres in (inside_m, outside_m)
        )
        not_judged = max(100 - inside.value - outside.value, 0.0)
        return Tolerance(inside, outside, not_judged, 100 * uncertain_m / length_m, [*never_known])

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """For one run. Start-up scrap would swamp the scatter, so only while Running."""
        running = [spell for spell in self.spells if spell.state is LineState.Running]
        limits = {name: (low, high) for s in running[:1] for name, low, high in s.job.limits}
        sizes = {name: pooled(running, f"tube.{name}") for name in DIMENSIONS}
        return [_dimension(name, size, limits.get(name)) for name, size in sizes.items() if size]

    @cached_property
    def given_away_kg(self) -> Figure | None:
        above, weight = (pooled(self.spells, name) for name in (GIVEN_AWAY, f"tube.{WEIGHT}"))
        return above and weight and Figure(above.mean * above.extent / 1000, weight.estimated)

    @property
    def given_away_percent(self) -> Figure | None:
        given, mass = self.given_away_kg, self.mass_kg
        if given and mass and mass.value:
            return given._replace(value=100 * given.value / mass.value)
        return None

    @property
    def energy_kwh_kg(self) -> Figure | None:
        energy = pooled(self.spells, ENERGY)
        return energy and Figure(energy.mean, energy.estimated)

    @cached_property
    def _flow(self) -> Stats | None:
        return pooled(self._turning, MASS)


def _dimension(name: str, size: Stats, limits: tuple[float, float] | None) -> Dimension:
    mean, deviation = Figure(size.mean, size.estimated), math.sqrt(size.variance)
    if limits is None:
        return Dimension(name, mean, deviation, None, None, None)
    margin = min(size.mean - limits[0], limits[1] - size.mean)
    cpk = margin / (3 * deviation) if deviation > LEAST_SCATTER * abs(size.mean) else None
    return Dimension(name, mean, deviation, limits, cpk, 100 * size.outside)
