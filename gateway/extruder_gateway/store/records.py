"""records.db: alarms, samples, the audit record and saved state.

It is small and cannot be made again, so it is kept apart from the large history.
"""

from collections import deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import astuple
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from extruder_gateway.core.actions import Outcome
from extruder_gateway.core.product.samples import Sample, SampleTaken, SampleWithdrawn
from extruder_gateway.store.database import Database, Schema, SqlRow, insert
from extruder_gateway.store.entries import AlarmEntry, AuditEntry, to_ms
from extruder_gateway.store.pruning import CYCLES_PER_DAY

# In each table. Together under 200 MB, even with the longest notes.
MOST_ROWS = {"alarms": 200_000, "audit": 100_000, "samples": 100_000}
MOST_WAITING = 10_000

RECORDS = Schema(
    "records.db",
    migrations=(
        """
        CREATE TABLE alarms (
            id INTEGER PRIMARY KEY, cycle INTEGER NOT NULL, time_ms INTEGER NOT NULL, line TEXT,
            alarm TEXT, change TEXT, message TEXT);
        CREATE TABLE audit (
            id INTEGER PRIMARY KEY, cycle INTEGER NOT NULL, time_ms INTEGER NOT NULL, line TEXT,
            user TEXT, action TEXT, old TEXT, new TEXT, note TEXT, parameters TEXT);
        CREATE TABLE samples (
            id INTEGER PRIMARY KEY, cycle INTEGER NOT NULL, time_ms INTEGER NOT NULL, line TEXT,
            user TEXT, sample TEXT, undone INTEGER, simulated INTEGER, number INTEGER);
        CREATE TABLE states (line TEXT PRIMARY KEY, time_ms INTEGER NOT NULL, state BLOB NOT NULL);
        CREATE TABLE cursors (name TEXT PRIMARY KEY, number INTEGER NOT NULL)
        """,
    ),
    small_tables=("audit", "samples", "states", "cursors", "alarms"),
)
SAMPLE_JSON = TypeAdapter(Sample)
_ADD_AUDIT = "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_ADD_SAMPLE = "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, ?)"
_UNDO_SAMPLE = """UPDATE samples SET undone = 1
    WHERE id = (SELECT max(id) FROM samples WHERE line = ? AND number = ?)"""

Statement = tuple[str, SqlRow]


class RecordWriter:
    """The `add` methods are for the event loop, and the rest for the writing thread."""

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder, RECORDS)
        self._actions: deque[list[Statement]] = deque(maxlen=MOST_WAITING)
        self._alarms: deque[SqlRow] = deque(maxlen=MOST_WAITING)
        self._latest: dict[tuple[str, str], SqlRow] = {}
        self._held_actions: list[list[Statement]] = []
        self._held_alarms: list[SqlRow] = []
        self._held_latest: dict[tuple[str, str], SqlRow] = {}

    def add_alarm(self, cycle: int, entry: AlarmEntry) -> None:
        self._alarms.append((None, cycle, to_ms(entry.time), *astuple(entry)[1:]))

    def add_audit(self, cycle: int, entry: AuditEntry) -> None:
        self._actions.append([_audit(cycle, entry)])

    def add_action(self, cycle: int, entry: AuditEntry, outcome: Outcome, simulated: bool) -> None:
        when = (cycle, to_ms(entry.time))
        statements = [_audit(cycle, entry)]
        if isinstance(outcome, SampleTaken):
            # A measured length has no sample, and is stored so that an undo finds its number.
            sample = outcome.sample and SAMPLE_JSON.dump_json(outcome.sample).decode()
            row = (*when, entry.line, entry.user, sample, simulated, outcome.number)
            statements.append((_ADD_SAMPLE, row))
        elif isinstance(outcome, SampleWithdrawn):
            statements.append((_UNDO_SAMPLE, (entry.line, outcome.number)))
        self._actions.append(statements)

    def add_state(self, line: str, time: datetime, state: bytes) -> None:
        self._latest["states", line] = (line, to_ms(time), state)

    def add_cursor(self, name: str, number: int) -> None:
        self._latest["cursors", name] = (name, number)

    def write(self) -> None:
        # Actions first: the state that each one led to was added before it.
        _take(self._actions, self._held_actions)
        _take(self._alarms, self._held_alarms)
        for key in list(self._latest):
            self._held_latest[key] = self._latest.pop(key)
        if self._held_actions or self._held_alarms or self._held_latest or self.database.suspect:
            with self.database.transaction() as connection:
                for statements in self._held_actions:
                    for statement in statements:
                        connection.execute(*statement)
                insert(connection, "INSERT", "alarms", self._held_alarms)
                for table in ("states", "cursors"):
                    rows = [row for key, row in self._held_latest.items() if key[0] == table]
                    insert(connection, "REPLACE", table, rows)
            self._held_actions, self._held_alarms, self._held_latest = [], [], {}
        self.database.continue_salvage()

    def prune(self, cycle: int, days: float) -> None:
        with self.database.transaction() as connection:
            for table, most in MOST_ROWS.items():
                newest = f"(SELECT max(id) FROM {table})"
                connection.execute(
                    f"DELETE FROM {table} WHERE cycle < ? OR id <= {newest} - ?",
                    (cycle - days * CYCLES_PER_DAY, most),
                )

    def saved(self) -> tuple[dict[str, tuple[int, bytes]], dict[str, int]]:
        """The states by line, each with its time, and the cursors by name."""
        # The bounds leave out what damage has made of a number. A time ahead counts as unknown.
        states = self.database.fetch(
            """SELECT CAST(line AS BLOB), CAST(coalesce(state, '') AS BLOB),
            CASE WHEN time_ms BETWEEN 0 AND 1e14 THEN time_ms ELSE 100000000000000 END
            FROM states WHERE line IS NOT NULL"""
        )
        cursors = dict(self.database.fetch("SELECT * FROM cursors WHERE number BETWEEN 0 AND 1e12"))
        return {line.decode(errors="replace"): (ms, state) for line, state, ms in states}, cursors


def append_audit(folder: Path, entries: Iterable[AuditEntry]) -> None:
    """For a command, whether or not the service runs. Raises `StorageError`."""
    with closing(Database(folder, RECORDS)) as database, database.transaction() as connection:
        latest = connection.execute("SELECT number FROM cursors WHERE name = 'cycle'").fetchone()
        for entry in entries:
            # Cycles are numbered from the Unix time of the first.
            connection.execute(*_audit(latest[0] if latest else int(entry.time.timestamp()), entry))


def _audit(cycle: int, entry: AuditEntry) -> Statement:
    return _ADD_AUDIT, (cycle, to_ms(entry.time), *astuple(entry)[1:])


def _take(waiting: deque[Any], held: list[Any]) -> None:
    while waiting and len(held) < MOST_WAITING:
        held.append(waiting.popleft())
