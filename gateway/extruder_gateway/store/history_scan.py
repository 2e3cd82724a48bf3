"""Walks through a line's history in the order of recording, with true times that never fall."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from extruder_gateway.store.clock_errors import CYCLE_MS, Period, RisingClock, periods
from extruder_gateway.store.corrections import UnitCorrections
from extruder_gateway.store.entries import between
from extruder_gateway.store.history_schema import HISTORY, intact
from extruder_gateway.store.layout import RowLayout
from extruder_gateway.store.stored_line import StoredLine
from extruder_gateway.store.wiring import Wiring
from extruder_models.arrays import Floats

# Each chunk is its own read, so that a slow download holds up no checkpoint.
ROWS_PER_CHUNK = 1000

# The plus keeps SQLite from using the index on time.
_WITHIN = "number BETWEEN :first AND :last AND +time_ms + :shift_ms BETWEEN :start AND :end"


class Block(NamedTuple):
    """Rows that share a layout."""

    layout: RowLayout
    cycles: np.ndarray
    time_ms: np.ndarray
    shift_ms: np.ndarray
    """How far `time_ms` is ahead of what the clock showed."""
    readings: dict[str, Floats]
    """In standard units."""
    matrix: Floats
    marks: Sequence[bytes]


class HistoryScan:
    def __init__(
        self,
        folder: Path,
        name: str,
        present: Mapping[str, Wiring],
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> None:
        self._folder, self._range = folder, between(start, end)
        self.periods: list[Period] = []
        """The cycles within the range."""
        self.cycles = 0
        with HISTORY.reading(folder) as connection:
            self.line = StoredLine(connection, name, present)
            self._corrections = UnitCorrections(connection, self.line)
            extent = f"SELECT min(number), max(number), count(*) FROM cycles WHERE {_WITHIN}"
            everything = periods(connection)
            self.oldest = everything[0].first if everything else None
            """The history's first cycle, whatever the range."""
            for period in everything:
                *ends, count = connection.execute(extent, self._range | period._asdict()).fetchone()
                if count:
                    self.periods.append(Period(ends[0], ends[1], period.shift_ms))
                    self.cycles += count

    @property
    def notes(self) -> list[str]:
        """Where the history is not read just as it was recorded."""
        return list(dict.fromkeys([*self.line.notes, *self._corrections.notes]))

    def every(self, seconds: int) -> Iterator[Block]:
        return self._blocks(self.periods, seconds)

    def stretches(self, cycles: Sequence[tuple[int, int]], every_s: int = 1) -> Iterator[Block]:
        """From each first cycle to its last."""
        parts = [
            Period(max(first, period.first), min(last, period.last), period.shift_ms)
            for first, last in cycles
            for period in self.periods
        ]
        return self._blocks(parts, every_s)

    def _blocks(self, parts: Sequence[Period], every: int) -> Iterator[Block]:
        clock = RisingClock(every * CYCLE_MS)
        for part in parts:
            for rows in self._chunks(part, every):
                for key, alike in groupby(intact(rows, self.line.layouts), itemgetter(2)):
                    cycles, shown_ms, _, numbers, marks, _ = zip(*alike, strict=True)
                    layout = self.line.layouts[key]
                    time_ms = clock.follow(np.array(shown_ms) + part.shift_ms)
                    matrix = layout.matrix(numbers)
                    readings = {
                        name: self._corrections.applied(key, name, matrix[:, layout.columns[name]])
                        for name in layout.signals
                    }
                    shift_ms = time_ms - shown_ms
                    yield Block(
                        layout, np.array(cycles), time_ms, shift_ms, readings, matrix, marks
                    )

    def _chunks(self, part: Period, every: int) -> Iterator[list[Any]]:
        query = f"""{self.line.rows} WHERE {_WITHIN} AND (number - :origin) % :every = 0
            ORDER BY number"""
        fixed = self._range | {"origin": self.periods[0].first, "every": every}
        first = part.first
        while first is not None and first <= part.last:
            chunk = Period(first, min(first + ROWS_PER_CHUNK * every - 1, part.last), part.shift_ms)
            with HISTORY.reading(self._folder) as connection:
                rows = connection.execute(query, fixed | chunk._asdict()).fetchall()
                following = "SELECT min(number) FROM cycles WHERE number > ?"
                first = connection.execute(following, (chunk.last,)).fetchone()[0]
            yield rows
