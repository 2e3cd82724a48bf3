"""The store as the event loop sees it: nothing here waits for the disk on the loop."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self, TypeVar

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.history import HistoryConfig
from extruder_gateway.core.actions import Outcome
from extruder_gateway.core.cycle import CycleState
from extruder_gateway.store import entries, record_reader
from extruder_gateway.store.clock_errors import periods
from extruder_gateway.store.database import DamagedError, Schema
from extruder_gateway.store.entries import StorageError, from_ms, to_ms
from extruder_gateway.store.export import HistoryExport
from extruder_gateway.store.history_reader import read_rows_after, read_series
from extruder_gateway.store.history_scan import HistoryScan
from extruder_gateway.store.history_schema import HISTORY
from extruder_gateway.store.history_writer import HistoryWriter, PackedCycle
from extruder_gateway.store.layout import Packed
from extruder_gateway.store.production.writer import ProductionWriter
from extruder_gateway.store.record_reader import Selection
from extruder_gateway.store.records import RECORDS, RecordWriter
from extruder_gateway.store.saved_state import STATE_JSON, SavedState
from extruder_gateway.store.stored_line import StoredLine
from extruder_gateway.store.trend import read_trend
from extruder_gateway.store.wiring import Wiring, wiring_of

T = TypeVar("T")

# A disk that takes longer over one write counts as failed.
PATIENCE_S = 10.0
RECORDS_PRUNED_EVERY_CYCLES = 3600
# How far back to look for the history's last rows: first briefly, then past any damage.
LAST_CYCLES = (2, 100)


class Store:
    def __init__(self, folder: Path, limits: HistoryConfig) -> None:
        self.history = HistoryWriter(folder, limits)
        self.next_number = 0
        """That of the cycle to be recorded next."""
        self.states: dict[str, SavedState] = {}
        """The latest of every line that ever ran here."""
        self.wiring: dict[str, Wiring] = {}
        """Of the lines as they are now, by which their earlier names are found."""
        self._last_rows: dict[str, entries.Row] = {}
        self._states_lost = False
        self._folder = folder
        self._records = RecordWriter(folder)
        self._production = ProductionWriter(folder, self.history)
        self._databases = (self._records.database, self.history.database, self._production.database)
        self._cursors: dict[str, int] = {}
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(2, "store-reader")
        self._recorded = asyncio.Event()
        self._writing_since_s: float | None = None
        self._prune_records_at = 0

    async def __aenter__(self) -> Self:
        """A failing disk is a `problem`. Only a database of a newer release is refused."""
        try:
            await asyncio.wrap_future(self._writer.submit(self._open))
        except BaseException:
            self._close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE_S):
                    await self.flush()
        finally:
            closed = self._close()
        await asyncio.wait([closed], timeout=PATIENCE_S)

    @property
    def problem(self) -> str | None:
        since_s = self._writing_since_s
        if since_s is not None and time.monotonic() - since_s > PATIENCE_S:
            return f"Writing to {self._folder} does not finish. Check the disk."
        records, history, production = self._databases
        return records.problem or history.problem or production.problem or self.history.shortage

    async def run(self) -> None:
        """Writes after each cycle."""
        while True:
            await self._recorded.wait()
            self._recorded.clear()
            await self.flush()

    async def flush(self) -> None:
        """Returns when all that was queued is on disk, or the disk has failed."""
        self._writing_since_s = self._writing_since_s or time.monotonic()
        while await asyncio.wrap_future(self._writer.submit(self._write)):
            self._writing_since_s = time.monotonic()
        self._writing_since_s = None

    def record_cycle(self, when: datetime, rows: list[Packed]) -> None:
        self.history.add(PackedCycle(self.next_number, to_ms(when), rows))
        self.next_number += 1
        self._recorded.set()

    def record_alarm(self, entry: entries.AlarmEntry) -> None:
        self._records.add_alarm(self.next_number, entry)

    def record_audit(self, entry: entries.AuditEntry) -> None:
        self._records.add_audit(self.next_number, entry)

    def save_state(self, line: str, when: datetime, state: CycleState) -> None:
        self.states[line] = saved = SavedState(when, STATE_JSON.dump_json(state))
        self._records.add_state(line, when, saved.text)
        # So that the numbering survives the loss of the history.
        self._records.add_cursor("cycle", self.next_number - 1)

    def take_evidence(self) -> tuple[dict[str, entries.Row], bool]:
        """What was found at the start, once: the last row of each line that was then running, and
        whether a line with neither that nor a state must be taken to have lost its state."""
        evidence = self._last_rows, self._states_lost
        self._last_rows, self._states_lost = {}, False
        return evidence

    def save_cursor(self, name: str, number: int) -> None:
        self._cursors[name] = number
        self._records.add_cursor(name, number)

    async def commit_action(
        self, entry: entries.AuditEntry, outcome: Outcome, state: CycleState, simulated: bool
    ) -> None:
        """Record, sample and state in one transaction. After a `StorageError` they stay queued."""
        self.save_state(entry.line, entry.time, state)
        self._records.add_action(self.next_number, entry, outcome, simulated)
        written = asyncio.wrap_future(self._writer.submit(self._records.write))
        try:
            async with asyncio.timeout(PATIENCE_S):
                await written
        except TimeoutError:
            raise StorageError(f"{self._folder}: the disk does not answer.") from None

    def cursor(self, name: str) -> int | None:
        return self._cursors.get(name)

    async def series(
        self,
        line: str,
        name: str,
        start: datetime,
        end: datetime,
        *,
        limit: int,
        newest_first: bool = False,
    ) -> list[entries.StoredValue]:
        return await self._read_line(read_series, line, name, start, end, limit, newest_first)

    async def trend(
        self, line: str, names: Sequence[str], start: datetime, end: datetime, buckets: int = 600
    ) -> entries.Trend:
        return await self._read_line(read_trend, line, names, start, end, buckets)

    async def rows_after(self, number: int, cycles: int) -> list[entries.Row]:
        return await self._read(HISTORY, read_rows_after, number, cycles)

    async def alarms(
        self, line: str | None = None, *, limit: int = 200
    ) -> list[entries.AlarmEntry]:
        return await self._read(RECORDS, record_reader.read_alarms, Selection(line, limit=limit))

    async def audit(self, line: str | None = None, *, limit: int = 200) -> list[entries.AuditEntry]:
        return await self._read(RECORDS, record_reader.read_audit, Selection(line, limit=limit))

    async def samples(
        self, line: str | None = None, *, limit: int = 200
    ) -> list[entries.SampleEntry]:
        return await self._read(RECORDS, record_reader.read_samples, Selection(line, limit=limit))

    async def records_of(self, line: str) -> Selection:
        """Under each name that the line has had, and at the times that its history has."""

        def select(connection: sqlite3.Connection, stored: StoredLine) -> Selection:
            wrong = [period for period in periods(connection) if period.shift_ms]
            return Selection(line, earlier_names=stored.names[1:], wrong_clock=wrong)

        try:
            return await self._read_line(select, line)
        except StorageError:
            # The records are in a file of their own, which may be whole.
            return Selection(line)

    async def read_records(self, read: Callable[..., T], *arguments: object) -> T:
        """`read` is one of `record_reader`'s."""
        return await self._read(RECORDS, read, *arguments)

    async def export(
        self,
        config: GatewayConfig,
        line: str,
        start: datetime | None,
        end: datetime | None,
        every_s: int = 1,
    ) -> AsyncIterator[bytes]:
        wiring = wiring_of(config.lines)
        scan = await self._in_reader(lambda: HistoryScan(self._folder, line, wiring, start, end))
        chunks = iter(HistoryExport(scan, every_s, config.plant_units))
        while chunk := await self._in_reader(lambda: next(chunks, None)):
            yield chunk[0].encode()

    async def _read_line(self, read: Callable[..., T], line: str, *arguments: object) -> T:
        def find_and_read(connection: sqlite3.Connection) -> T:
            # One snapshot, or a minute that is rolled up meanwhile could be missed.
            connection.execute("BEGIN")
            return read(connection, StoredLine(connection, line, self.wiring), *arguments)

        return await self._read(HISTORY, find_and_read)

    async def _read(self, schema: Schema, read: Callable[..., T], *arguments: object) -> T:
        def connect_and_read() -> T:
            with schema.reading(self._folder) as connection:
                return read(connection, *arguments)

        return await self._in_reader(connect_and_read)

    async def _in_reader(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(self._readers.submit(work))
        except DamagedError as error:
            for database in self._databases:
                if database.path == error.path and database.problem is None:
                    database.suspect = True
            raise

    def _open(self) -> None:
        with suppress(StorageError):
            states, self._cursors = self._records.saved()
            self.states = {n: SavedState(from_ms(ms), text) for n, (ms, text) in states.items()}
        used = list(self._cursors.values())
        self._states_lost = self._records.database.salvaging
        with suppress(StorageError):
            used.append(last := self.history.last_number() or 0)
            self._states_lost |= bool(last) and not self.states
            self._last_rows = self._read_last_rows(last)
        with suppress(StorageError):
            self._production.open()
        # Numbers start at the Unix time and rise no faster, so that is beyond any that was lost.
        self.next_number = (max(used, default=0) or int(time.time())) + 1

    def _read_last_rows(self, last: int) -> dict[str, entries.Row]:
        with HISTORY.reading(self._folder) as connection:
            for cycles in LAST_CYCLES:
                if rows := read_rows_after(connection, last - cycles, cycles):
                    return {row.line: row for row in rows}
        return {}

    def _write(self) -> bool:
        """True if more is waiting. A failure is kept in `problem`, and tried again next time."""
        with suppress(StorageError):
            self._records.write()
            if self.next_number >= self._prune_records_at:
                self._records.prune(self.next_number, self.history.limits.record_days)
                self._prune_records_at = self.next_number + RECORDS_PRUNED_EVERY_CYCLES
        with suppress(StorageError):
            self.history.write()
            self.history.tidy()
            with suppress(StorageError):
                self._production.catch_up(self.next_number - 1)
            return self.history.backlog > 0
        return False

    def _close(self) -> asyncio.Future[None]:
        for database in self._databases:
            closed = self._writer.submit(database.close)
        self._writer.shutdown(wait=False)
        self._readers.shutdown(wait=False, cancel_futures=True)
        return asyncio.wrap_future(closed)
