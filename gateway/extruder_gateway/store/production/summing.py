"""Sums rows of history up into spells. The store, a report and a replayed log all use this."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.outputs import source_of
from extruder_gateway.core.product.settings import DIMENSION_UNITS, OUTER, WALL, WEIGHT
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import LineState, Source, Status, Value
from extruder_gateway.store.clock_errors import CYCLE_MS, JITTER_MS
from extruder_gateway.store.history_scan import Block
from extruder_gateway.store.layout import read_marks
from extruder_gateway.store.production.spell import (
    ENERGY,
    GIVEN_AWAY,
    MASS,
    MASS_UNCERTAINTY,
    Job,
    Spell,
    Stats,
)
from extruder_models.arrays import Floats

TOTAL_LENGTH = "tube.TotalLength"
DIMENSIONS = tuple(DIMENSION_UNITS)
_SIZES = [f"tube.{dimension}" for dimension in DIMENSIONS]


class SpellPace(NamedTuple):
    spell_ms: int
    """A spell ends at each multiple of this on the clock."""
    row_ms: int = CYCLE_MS
    slack_ms: int = JITTER_MS
    """A row stands for the time until the next, unless that is later than usual by more."""


class _Words(NamedTuple):
    product: str
    material: str
    alarms: tuple[str, ...]
    simulated: bool


class _Marks:
    """A block's statuses and texts. Its rows share a few, which are read once each."""

    def __init__(self, block: Block) -> None:
        self._layout = block.layout
        places: dict[bytes, int] = {}
        self._of_row = np.array([places.setdefault(packed, len(places)) for packed in block.marks])
        self._marks = [read_marks(packed) for packed in places]

    def statuses(self, name: str) -> np.ndarray:
        index = self._layout.positions.get(name)
        found = [Status.Good if index is None else each.statuses[index] for each in self._marks]
        return np.take(found, self._of_row)

    def words(self) -> tuple[list[_Words], np.ndarray]:
        """The different ones, and which of them each row has."""
        places: dict[_Words, int] = {}
        texts = map(self._texts, ("product.Name", "product.Material", "Alarms"))
        found = [
            places.setdefault(
                _Words(name, material, tuple(alarms.split()), m.simulated), len(places)
            )
            for name, material, alarms, m in zip(*texts, self._marks, strict=True)
        ]
        return list(places), np.take(found, self._of_row)

    def _texts(self, name: str) -> list[str]:
        index = self._layout.positions.get(name)
        return ["" if index is None else self._layout.text_of(index, m) or "" for m in self._marks]


def sum_up(blocks: Iterable[Block], pace: SpellPace) -> Iterator[Spell]:
    for block, following in pairwise(chain(blocks, [None])):
        if block is not None:
            yield from spells_of(block, following, pace)


def spells_of(block: Block, following: Block | None, pace: SpellPace) -> list[Spell]:
    """Of `following` only the first row is looked at, to which the last of `block` extends."""
    steps_ms, gaps, metres = _steps(block, following, pace)
    seconds = steps_ms / 1000
    marks = _Marks(block)
    words, word_of_row = marks.words()
    states = np.nan_to_num(_column(block, "State"), nan=LineState.Disconnected)
    sizes = _columns(block, _SIZES)
    lows, highs = (
        _columns(block, [f"product.{dimension}{side}" for dimension in DIMENSIONS])
        for side in ("Low", "High")
    )
    kinds = np.column_stack([block.time_ms // pace.spell_ms, word_of_row, states, lows, highs])
    changes = np.diff(np.nan_to_num(kinds), axis=0).any(axis=1) | gaps[:-1]
    starts = np.append(0, np.flatnonzero(changes) + 1)

    outside = (sizes < lows) | (sizes > highs)
    is_outside = outside.any(axis=1)
    unknown = (np.isnan(sizes) & ~np.isnan(lows)) @ (1 << np.arange(len(DIMENSIONS)))
    masks = np.unique(unknown)
    inside_m = (metres * ~is_outside)[:, None] * (unknown[:, None] == masks)
    doubted = np.column_stack([marks.statuses(name) != Status.Good for name in _SIZES])
    is_uncertain = (doubted & ~np.isnan(sizes + lows)).any(axis=1)
    stood_in_s = seconds * _stood_in(block, marks)
    sums = np.column_stack(
        [metres, metres * is_outside, metres * is_uncertain, stood_in_s, inside_m]
    )

    kg = np.nan_to_num(_column(block, MASS)) * seconds / 3600
    timed = [MASS, MASS_UNCERTAINTY, SCREW_SPEED, *(f"{name}.Best" for name in _pressures(block))]
    names = [*_SIZES, GIVEN_AWAY, ENERGY, *timed]
    stats = _stats(
        np.column_stack([sizes, _given_away(sizes, lows), _columns(block, [ENERGY, *timed])]),
        np.column_stack([*[metres] * (len(_SIZES) + 1), kg, *[seconds] * len(timed)]),
        np.column_stack([_estimated(block, name) for name in names]),
        np.pad(outside, ((0, 0), (0, len(names) - len(_SIZES)))),
        starts,
    )

    spells, lacking = [], [_dimensions_in(mask) for mask in masks]
    ends = np.append(starts[1:], len(metres)) - 1
    for start, end, summed, found in zip(
        starts, ends, np.add.reduceat(sums, starts).tolist(), stats.tolist(), strict=True
    ):
        said = words[word_of_row[start]]
        spells.append(
            Spell(
                first=int(block.cycles[start]),
                last=int(block.cycles[end]),
                start_ms=int(block.time_ms[start]),
                end_ms=int(block.time_ms[end] + steps_ms[end]),
                state=LineState(int(states[start])),
                job=Job(said.product, said.material, _limits(lows[start], highs[start])),
                alarms=said.alarms,
                simulated=said.simulated,
                length_m=summed[0] if TOTAL_LENGTH in block.layout.columns else None,
                outside_m=summed[1],
                uncertain_m=summed[2],
                on_estimates_s=summed[3],
                inside_m={key: m for key, m in zip(lacking, summed[4:], strict=True) if m},
                stats={n: Stats(*each) for n, each in zip(names, found, strict=True) if each[0]},
            )
        )
    return spells


def _steps(
    block: Block, following: Block | None, pace: SpellPace
) -> tuple[np.ndarray, np.ndarray, Floats]:
    """For each row: the time that it stands for, whether a gap follows, and the length hauled."""
    next_ms = following.time_ms[0] if following else block.time_ms[-1] - 1
    steps_ms = np.diff(block.time_ms, append=next_ms)
    gaps = (steps_ms < 0) | (steps_ms > pace.row_ms + pace.slack_ms)
    next_m = _column(following, TOTAL_LENGTH)[0] if following else math.nan
    rises_m = np.diff(_column(block, TOTAL_LENGTH), append=next_m)
    # The total falls back after a crash, and may be anything after a restore from a backup.
    metres = np.where(gaps | ~(rises_m > 0), 0.0, rises_m)
    return np.where(gaps, pace.row_ms, steps_ms), gaps, metres


def _stood_in(block: Block, marks: _Marks) -> np.ndarray:
    """Whether an estimate took an instrument's place. A pressure with no transducer has none."""
    # A line has these two only with a feeder and a wall gauge. No flow needs no weighing.
    stood_in: np.ndarray = _column(block, "flow.Source") == Source.Estimated
    stood_in &= _column(block, MASS) > 0
    stood_in |= _column(block, "tube.Source") == Source.Estimated
    for name in _pressures(block):
        is_wired = marks.statuses(f"{name}.Measured") != Status.BadNotConnected
        stood_in |= is_wired & (_column(block, f"{name}.Source") == Source.Estimated)
    return stood_in


def _pressures(block: Block) -> list[str]:
    return [name.removesuffix(".Best") for name in block.layout.columns if name.endswith(".Best")]


def _stats(
    values: Floats, extents: Floats, estimated: np.ndarray, outside: np.ndarray, starts: np.ndarray
) -> Floats:
    """By spell, number and field of `Stats`."""
    counts = np.isfinite(values) & (extents > 0)
    values, extents = np.where(counts, values, np.nan), np.where(counts, extents, 0.0)
    extent = np.add.reduceat(extents, starts)

    def mean_of(numbers: np.ndarray) -> Floats:
        total = np.add.reduceat(np.where(counts, numbers * extents, 0.0), starts)
        return np.asarray(total / np.where(extent > 0, extent, 1.0))

    mean = mean_of(values)
    variance = np.maximum(mean_of(values**2) - mean**2, 0.0)
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return np.stack([extent, mean, variance, low, high, mean_of(estimated), mean_of(outside)], -1)


def _given_away(sizes: Floats, lows: Floats) -> Floats:
    """With no limit on the weight, the lightest tube allowed has the thinnest wall allowed."""
    size, low = (dict(zip(DIMENSIONS, each.T, strict=True)) for each in (sizes, lows))
    outer_mm = np.where(np.isnan(low[OUTER]), size[OUTER], low[OUTER])
    section = size[WALL] * (size[OUTER] - size[WALL])
    by_wall = low[WALL] * (outer_mm - low[WALL]) / np.where(section > 0, section, np.nan)
    least_g_m = np.where(np.isnan(low[WEIGHT]), size[WEIGHT] * by_wall, low[WEIGHT])
    return np.asarray(np.maximum(size[WEIGHT] - least_g_m, 0.0))


def _estimated(block: Block, name: str) -> np.ndarray:
    source = f"{name.rpartition('.')[0]}.Source"
    is_measured = _column(block, source) == Source.Measured
    return np.where(is_measured, *_is_estimate(name, source))


@lru_cache(maxsize=256)
def _is_estimate(name: str, source: str) -> tuple[bool, ...]:
    """While its subject's `Source` is Measured, and otherwise."""
    rows = ({name: Value(1.0), source: Value(each)} for each in (Source.Measured, Source.Estimated))
    return tuple(source_of(name, row) is not Source.Measured for row in rows)


def _column(block: Block, name: str) -> Floats:
    index = block.layout.columns.get(name)
    return np.full(len(block.cycles), np.nan) if index is None else block.matrix[:, index]


def _columns(block: Block, names: Iterable[str]) -> Floats:
    return np.column_stack([_column(block, name) for name in names])


def _limits(lows: Floats, highs: Floats) -> tuple[tuple[str, float, float], ...]:
    """As they were typed, before single precision."""
    return tuple(
        (dimension, float(f"{low:.7g}"), float(f"{high:.7g}"))
        for dimension, low, high in zip(DIMENSIONS, lows.tolist(), highs.tolist(), strict=True)
        if not math.isnan(low)
    )


def _dimensions_in(mask: int) -> str:
    return " ".join(dimension for bit, dimension in enumerate(DIMENSIONS) if mask >> bit & 1)
