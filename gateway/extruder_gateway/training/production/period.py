"""What a report is about, and the runs, gaps and alarms in it."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.values import LineState
from extruder_gateway.store.clock_errors import JITTER_MS
from extruder_gateway.store.production.reader import Recorded
from extruder_gateway.store.production.spell import Job, Spell
from extruder_gateway.training.production.figures import Figures


class Gap(NamedTuple):
    start_ms: int
    end_ms: int
    is_recorded: bool
    """Whether the gateway ran, and could not judge the line."""


class ProductRun(NamedTuple):
    number: int
    job: Job
    figures: Figures


@dataclass(frozen=True, slots=True)
class AlarmEpisode:
    """An alarm, from when it was first seen until it was last."""

    name: str
    start_ms: int
    seconds: float


@dataclass(frozen=True)
class ReportPeriod:
    name: str
    line: LineConfig | None
    units: Units
    recorded: Recorded
    asked_start_ms: int | None
    asked_end_ms: int | None
    asked_at_ms: int
    local: Callable[[int], datetime]
    zone: str
    """Its name, for the reader."""

    @property
    def spells(self) -> list[Spell]:
        return self.recorded.spells

    @property
    def start_ms(self) -> int:
        first_ms = self.spells[0].start_ms
        return first_ms if self.asked_start_ms is None else self.asked_start_ms

    @property
    def end_ms(self) -> int:
        """What has yet to happen is no gap."""
        last_ms = self.spells[-1].end_ms
        if self.asked_end_ms is None:
            return last_ms
        return min(self.asked_end_ms, max(self.asked_at_ms, last_ms))

    @cached_property
    def whole(self) -> Figures:
        return Figures(self.spells)

    @cached_property
    def runs(self) -> list[ProductRun]:
        """A run lasts until the product or its limits change, through stops and gaps."""
        known = (s.job for s in self.spells if s.state is not LineState.Disconnected)
        job = next(known, self.spells[0].job)

        def job_of(spell: Spell) -> Job:
            nonlocal job
            # With no readings, the product may be unknown as well.
            if spell.state is not LineState.Disconnected or spell.job.product:
                job = spell.job
            return job

        runs = enumerate(groupby(self.spells, job_of), 1)
        return [ProductRun(number, job, Figures(list(spells))) for number, (job, spells) in runs]

    @cached_property
    def gaps(self) -> list[Gap]:
        gaps: list[Gap] = []
        reached_ms, slack_ms = self.start_ms, self.recorded.slack_ms
        for spell in self.spells:
            if spell.start_ms - reached_ms > slack_ms:
                gaps.append(Gap(reached_ms, spell.start_ms, False))
            if spell.state is LineState.Disconnected:
                joins = gaps and gaps[-1].is_recorded and gaps[-1].end_ms == reached_ms
                start_ms = gaps.pop().start_ms if joins else spell.start_ms
                gaps.append(Gap(start_ms, spell.end_ms, True))
            reached_ms, slack_ms = spell.end_ms, JITTER_MS
        if self.end_ms - reached_ms > self.recorded.slack_ms:
            gaps.append(Gap(reached_ms, self.end_ms, False))
        return gaps

    def gap_s(self, start_ms: int, end_ms: int) -> float:
        first = bisect_left(self.gaps, start_ms, key=lambda gap: gap.end_ms)
        near = self.gaps[first : bisect_left(self.gaps, end_ms, key=lambda gap: gap.start_ms)]
        overlaps = (min(gap.end_ms, end_ms) - max(gap.start_ms, start_ms) for gap in near)
        return sum(ms for ms in overlaps if ms > 0) / 1000

    def extent_of(self, run: ProductRun) -> tuple[int, int]:
        """With the gap after it, and for the first the one before, so that each gap is a run's."""
        start_ms = run.figures.start_ms if run.number > 1 else self.start_ms
        is_last = run.number == len(self.runs)
        return start_ms, self.end_ms if is_last else self.runs[run.number].figures.start_ms

    def run_at(self, cycle: int) -> ProductRun:
        return self.runs[bisect_left(self.runs, cycle, key=lambda run: run.figures.spells[-1].last)]


def episodes(spells: Sequence[Spell]) -> Iterator[AlarmEpisode]:
    """An alarm that stands on both sides of a gap is one, and the gap is not counted in it."""
    standing: dict[str, AlarmEpisode] = {}
    for spell in spells:
        yield from (standing.pop(name) for name in list(standing) if name not in spell.alarms)
        for name in spell.alarms:
            so_far = standing.get(name) or AlarmEpisode(name, spell.start_ms, 0.0)
            standing[name] = replace(so_far, seconds=so_far.seconds + spell.seconds)
    yield from standing.values()
