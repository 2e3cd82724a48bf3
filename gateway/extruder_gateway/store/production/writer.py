"""Sums up the history as it grows, a little at a time, from where it last left off."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from extruder_gateway.config.files import MEGABYTE
from extruder_gateway.store.clock_errors import CYCLE_MS
from extruder_gateway.store.database import Database, SqlRow, insert
from extruder_gateway.store.history_scan import Block
from extruder_gateway.store.history_schema import SLOTS, intact, layouts_of
from extruder_gateway.store.history_writer import HistoryWriter
from extruder_gateway.store.production.schema import PRODUCTION, STORED_SPELL_MS, packed
from extruder_gateway.store.production.summing import SpellPace, spells_of
from extruder_gateway.store.pruning import CYCLES_PER_DAY

# One stored spell, and the row after it.
STRETCH_CYCLES = STORED_SPELL_MS // CYCLE_MS + 2
# Bounds one turn to some 50 ms. A month of one line's older history takes ten minutes of turns.
LINE_STRETCHES_PER_TURN = 16
# Of `history.max_size_mb`. A steady line takes about 75 MB a year.
SIZE_SHARE = 0.1


class ProductionWriter:
    """For the writing thread."""

    def __init__(self, folder: Path, history: HistoryWriter) -> None:
        self.database = Database(folder, PRODUCTION)
        self._history = history
        self._done = 0
        """The last cycle that is summed up for every line."""
        self._last = 0
        self._lines: deque[tuple[str, int]] = deque()
        """Those, with their slots, that are still to be summed up as far as `_last`."""
        self._rows: list[SqlRow] = []
        self._finished: list[SqlRow] = []
        """Stretches are stored whole, so the newest spell says where to go on after a restart."""

    def open(self) -> None:
        if self.database.path.exists():
            newest = self.database.fetch("SELECT last FROM spells ORDER BY id DESC LIMIT 1")
            self._done = newest[0][0] if newest and type(newest[0][0]) is int else 0

    def catch_up(self, newest: int) -> None:
        """`newest` is the latest cycle's number. What fails is tried again in the next turn."""
        self.database.continue_salvage()
        is_due = newest - self._done >= STRETCH_CYCLES and not self._history.database.salvaging
        if is_due and not self._finished:
            with self._history.database.transaction() as history:
                self._sum_up(history)
        if self._finished:
            with self.database.transaction() as connection:
                insert(connection, "REPLACE", "spells", self._finished)
                self._prune(connection, newest)
            self._finished = []

    def _sum_up(self, history: sqlite3.Connection) -> None:
        for _ in range(LINE_STRETCHES_PER_TURN):
            if not self._lines and not self._begin_stretch(history):
                return
            self._rows += list(_summed_up(history, *self._lines[0], self._done + 1, self._last))
            self._lines.popleft()
            if not self._lines:
                self._finished += self._rows
                self._rows, self._done = [], self._last

    def _begin_stretch(self, history: sqlite3.Connection) -> bool:
        query = "SELECT number, time_ms / ? FROM cycles WHERE number > ? ORDER BY number LIMIT ?"
        cycles = history.execute(query, (STORED_SPELL_MS, self._done, STRETCH_CYCLES)).fetchall()
        if cycles:
            self._done = cycles[0][0] - 1
        if len(cycles) < STRETCH_CYCLES:
            return False
        ends = (number for (number, now), (_, then) in pairwise(cycles) if now != then)
        self._last = next(ends, cycles[-2][0])
        self._lines.extend(history.execute("SELECT DISTINCT line, slot FROM layouts"))
        return bool(self._lines)

    def _prune(self, connection: sqlite3.Connection, newest: int) -> None:
        limits = self._history.limits
        oldest = int(newest - limits.record_days * CYCLES_PER_DAY)
        connection.execute("DELETE FROM spells WHERE id < ?", (oldest * SLOTS,))
        used = """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        while connection.execute(used).fetchone()[0] > SIZE_SHARE * limits.max_size_mb * MEGABYTE:
            first = "SELECT id FROM spells ORDER BY id LIMIT 50"
            if not connection.execute(f"DELETE FROM spells WHERE id IN ({first})").rowcount:
                break


def _summed_up(
    history: sqlite3.Connection, line: str, slot: int, first: int, last: int
) -> Iterator[SqlRow]:
    query = f"""SELECT number > :last, number, time_ms, layout, numbers, marks, checksum
        FROM cycles CROSS JOIN readings ON id = number * {SLOTS} + :slot
        WHERE number BETWEEN :first AND :last + 1 ORDER BY number"""
    rows = history.execute(query, {"slot": slot, "first": first, "last": last}).fetchall()
    layouts, blocks = layouts_of(history, line), []
    for (_, key), alike in groupby(intact(rows, layouts), itemgetter(0, 3)):
        _, cycles, times_ms, _, numbers, marks, _ = zip(*alike, strict=True)
        layout, time_ms = layouts[key], np.array(times_ms)
        matrix = layout.matrix(numbers)
        blocks.append(Block(layout, np.array(cycles), time_ms, 0 * time_ms, {}, matrix, marks))
    for block, following in pairwise([*blocks, None]):
        if block is not None and block.cycles[0] <= last:
            for spell in spells_of(block, following, SpellPace(STORED_SPELL_MS)):
                place = spell.first * SLOTS + slot, line, block.layout.key, spell.last
                yield *place, spell.start_ms, spell.end_ms, packed(spell)
