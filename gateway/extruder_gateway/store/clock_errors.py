"""Finds the cycles that were recorded while the PC's clock was wrong, and by how much.

Cycles are numbered one a second. So the clock's *lead* over their numbers stays the same while the
service runs, grows in a shutdown, and never truly falls. Where it does fall, the clock was wrong on
one side of the step.
"""

import sqlite3
import time
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from extruder_gateway.store.rollup import SPAN_CYCLES

CYCLE_MS = 1000
# A late cycle and a skipped one stay within this.
JITTER_MS = 2500
# A smaller step back is a clock being set right, and `RisingClock` runs on across it.
SMALL_STEP_MS = 60_000
# What a row dated in the future counts for, beside any other.
FUTURE_WEIGHT = 1e-6
# A wrong clock is bridged across so many shutdowns and stalls, which bounds the search.
MOST_BRIDGED = 1000

# Selects cycles or spans. The plus leaves SQLite to use the index on time.
IN_PERIOD = "+number BETWEEN :first AND :last AND time_ms BETWEEN :start AND :end"

_STEPS = f"""
    SELECT a.number, a.time_ms, b.number, b.time_ms
    FROM cycles a CROSS JOIN cycles b ON b.number = a.number + 1
    WHERE a.number BETWEEN ? AND ? AND abs(b.time_ms - a.time_ms - {CYCLE_MS}) > {JITTER_MS}"""
# A full span that the next one follows on time has no step in it, and need not be searched.
_UNEVEN_SPANS = f"""
    SELECT a.number, coalesce(b.number - 1, 1 << 62)
    FROM spans a LEFT JOIN spans b ON b.number = a.last_number + 1
    WHERE b.number IS NULL OR b.number - a.number < {SPAN_CYCLES}
    OR abs(b.time_ms - a.time_ms - (b.number - a.number) * {CYCLE_MS}) > {CYCLE_MS}
    ORDER BY a.number"""
_last_found: tuple[object, list[tuple[int, int]]] = None, []


class Period(NamedTuple):
    """Cycles, from first to last, and what must be added to their times."""

    first: int
    last: int
    shift_ms: int

    def within(self, start: int, end: int) -> dict[str, int]:
        """The parameters of `IN_PERIOD`, for a range of true times."""
        return self._asdict() | {"start": start - self.shift_ms, "end": end - self.shift_ms}


def periods(connection: sqlite3.Connection) -> list[Period]:
    """All the cycles there are, in order."""
    ends = "SELECT number, time_ms FROM cycles ORDER BY number {} LIMIT 1"
    if not connection.in_transaction:
        connection.execute("BEGIN")
    start, end = (connection.execute(ends.format(order)).fetchone() for order in ("ASC", "DESC"))
    if start is None:
        return []
    first_span = connection.execute("SELECT min(number) FROM spans").fetchone()[0] or end[0]
    searched = [(start[0], first_span - 1), *_uneven_spans(connection)]
    steps = sorted({row for cycles in searched for row in connection.execute(_STEPS, cycles)})
    return periods_of(np.reshape([*start, *chain(*steps), *end], (-1, 4)))


def _uneven_spans(connection: sqlite3.Connection) -> list[tuple[int, int]]:
    """A month's take 20 ms to find, and an HMI reads many tags at once."""
    global _last_found
    file = "SELECT file FROM pragma_database_list"
    newest = f"SELECT *, ({file}) FROM spans ORDER BY number DESC LIMIT 1"
    key, found = connection.execute(newest).fetchone(), _last_found
    if found[0] != key:
        _last_found = found = key, connection.execute(_UNEVEN_SPANS).fetchall()
    return found[1]


def periods_of(stretches: np.ndarray) -> list[Period]:
    """Each row is a stretch with no step: its first cycle and time, then its last."""
    first, first_ms, last, last_ms = stretches.T
    leads_ms = first_ms - first * CYCLE_MS, last_ms - last * CYCLE_MS
    weights = (last - first + 1) * np.where(first_ms > 1000 * time.time(), FUTURE_WEIGHT, 1.0)
    shifts_ms = _shifts(*leads_ms, _trusted(*leads_ms, weights))
    changes = [0, *(np.flatnonzero(np.diff(shifts_ms)) + 1), len(first)]
    return [
        Period(int(first[a]), int(last[b - 1]), int(shifts_ms[a])) for a, b in pairwise(changes)
    ]


def _trusted(opening_ms: np.ndarray, closing_ms: np.ndarray, weights: np.ndarray) -> list[int]:
    """Of the stretches between steps, the weightiest series whose lead never falls. A clock that
    comes back to the very lead that it left outweighs whatever it showed meanwhile."""
    scores, before, everything = weights.copy(), np.full(len(weights), -1), weights.sum()
    for index in range(1, len(weights)):
        near = slice(max(index - MOST_BRIDGED, 0), index)
        rises_ms = opening_ms[index] - closing_ms[near]
        reached = scores[near] + everything * (np.abs(rises_ms) <= JITTER_MS)
        reached[rises_ms < -SMALL_STEP_MS] = 0
        if reached.any():
            before[index] = near.start + reached.argmax()
            scores[index] += reached.max()
    series = [int(scores.argmax())]
    while before[series[-1]] >= 0:
        series.append(int(before[series[-1]]))
    return series[::-1]


def _shifts(opening_ms: np.ndarray, closing_ms: np.ndarray, trusted: list[int]) -> np.ndarray:
    """Dates each other stretch back from the step that set the clock right. Shutdowns while it
    was wrong keep their length, where there is room for them."""
    shifts_ms = np.zeros_like(opening_ms)
    for earlier, later in pairwise([-1, *trusted]):
        least_ms = closing_ms[earlier] if earlier >= 0 else -np.inf
        for index in range(later - 1, earlier, -1):
            same_ms = shifts_ms[index + 1]
            joined_ms = opening_ms[index + 1] + same_ms - closing_ms[index]
            fits = index + 1 < later and least_ms - opening_ms[index] <= same_ms <= joined_ms
            shifts_ms[index] = same_ms if fits else joined_ms
    return shifts_ms


class RisingClock:
    """Runs on where the wall clock stepped back, until a gap lets it rejoin. A reader that sorts by
    time would otherwise shuffle two stretches of production together."""

    def __init__(self, step_ms: int) -> None:
        self._step_ms = step_ms
        self._last: tuple[int, int] | None = None

    def follow(self, wall_ms: np.ndarray) -> np.ndarray:
        usual_ms = self._step_ms
        last_wall_ms, last_ms = self._last or (wall_ms[0] - usual_ms,) * 2
        steps_ms = np.diff(wall_ms, prepend=last_wall_ms)
        elapsed_ms = np.cumsum(np.where(steps_ms > 0, np.minimum(steps_ms, usual_ms), usual_ms))
        rising_ms: np.ndarray = elapsed_ms + np.maximum.accumulate(
            np.maximum(wall_ms - elapsed_ms, last_ms)
        )
        self._last = wall_ms[-1], rising_ms[-1]
        return rising_ms
