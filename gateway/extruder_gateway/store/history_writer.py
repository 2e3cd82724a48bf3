"""Queues cycles, and appends them to history.db. What fails to be written is tried again."""

import sqlite3
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from extruder_gateway.config.history import HistoryConfig
from extruder_gateway.store.database import Database, insert
from extruder_gateway.store.history_schema import HISTORY, SLOTS
from extruder_gateway.store.layout import Packed, RowLayout, checksum
from extruder_gateway.store.pruning import prune, shortage
from extruder_gateway.store.rollup import SPAN_CYCLES, roll_up

# About 40 MB: 16 hours of one line, or 5 minutes of 200.
MOST_WAITING_ROWS = 60_000
ROWS_PER_COMMIT = 4000


class PackedCycle(NamedTuple):
    number: int
    time_ms: int
    rows: list[Packed]


class HistoryWriter:
    """`add` is for the event loop, and the rest for the writing thread."""

    def __init__(self, folder: Path, limits: HistoryConfig) -> None:
        self.database = Database(folder, HISTORY)
        self.limits = limits
        self.dropped = 0
        self.size_bytes = 0
        self.shortage: str | None = None
        self._waiting: deque[PackedCycle] = deque()
        self._held: list[PackedCycle] = []
        self._slots: dict[int, int] = {}
        self._slots_in: sqlite3.Connection | None = None
        self._untidy_cycles = SPAN_CYCLES

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self._held)

    def add(self, cycle: PackedCycle) -> None:
        if len(self._waiting) * len(cycle.rows) >= MOST_WAITING_ROWS:
            with suppress(IndexError):
                self._waiting.popleft()
                self.dropped += 1
        self._waiting.append(cycle)

    def last_number(self) -> int | None:
        number: int | None = self.database.fetch("SELECT max(number) FROM cycles")[0][0]
        return number

    def write(self) -> None:
        rows = sum(len(cycle.rows) for cycle in self._held)
        while self._waiting and rows < ROWS_PER_COMMIT:
            self._held.append(self._waiting.popleft())
            rows += len(self._held[-1].rows)
        if self._held:
            with self.database.transaction() as connection:
                self._append(connection)
            self._untidy_cycles += len(self._held)
            self._held = []

    def tidy(self) -> None:
        if self.database.salvaging and shortage(self.database.path):
            # A second copy of the history would fill the disk.
            self.database.end_salvage()
        elif self.database.salvaging:
            self.database.continue_salvage()
        elif self._untidy_cycles >= SPAN_CYCLES or self.shortage:
            with self.database.transaction() as connection:
                rolled_up = roll_up(connection)
                pruned = prune(connection, self.database.path, self.limits)
                self.size_bytes = self.database.path.stat().st_size
                self.shortage = shortage(self.database.path)
            if rolled_up and pruned:
                self._untidy_cycles = 0

    def _append(self, connection: sqlite3.Connection) -> None:
        if connection is not self._slots_in:
            self._slots, self._slots_in = {}, connection
        slots, rows = self._slots, []
        for number, _, packed in self._held:
            for layout, numbers, marks in packed:
                if layout.key not in slots:
                    slots[layout.key] = _register(connection, layout, number)
                row_id = number * SLOTS + slots[layout.key]
                rows.append((row_id, layout.key, numbers, marks, checksum(numbers, marks)))
        insert(connection, "REPLACE", "cycles", [cycle[:2] for cycle in self._held])
        insert(connection, "REPLACE", "readings", rows)


def _register(connection: sqlite3.Connection, layout: RowLayout, number: int) -> int:
    """Notes the cycle at which it came into use, so that names can be followed back in order."""
    query = """SELECT coalesce(
        (SELECT slot FROM layouts WHERE line = ?), (SELECT max(slot) + 1 FROM layouts), 0)"""
    slot: int = connection.execute(query, (layout.line,)).fetchone()[0]
    connection.execute(
        "REPLACE INTO layouts VALUES (?, ?, ?, json_set(?, '$.started', ?))",
        (layout.key, layout.line, slot, layout.text, number),
    )
    return slot
