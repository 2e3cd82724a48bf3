"""The cycles that the broker has yet to get.

The history is the only queue, so an outage takes no memory and no disk of its own. The last few
cycles are also kept here, so that the live feed goes on while the disk fails.
"""

import asyncio
from collections import deque
from contextlib import suppress

import structlog

from extruder_gateway.control.live_lines import LiveLine, LiveLines, Snapshot
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.store.entries import Row, StorageError
from extruder_gateway.store.store import Store

log = structlog.get_logger()

CURSOR = "mqtt"
# Longer than a working store takes to write a cycle.
KEPT_CYCLES = 15
# Sent before waiting for the broker's receipts, and so the most that can be sent twice.
BATCH_MESSAGES = 50
SLOW_DISK_POLL_S = 0.2


class Backlog:
    def __init__(self, live_lines: LiveLines, store: Store, metrics: Metrics) -> None:
        self._live_lines = live_lines
        self._store = store
        self._metrics = metrics
        self._recent: deque[list[Row]] = deque(maxlen=KEPT_CYCLES)
        self._grown = asyncio.Event()
        self.newest = self._delivered = store.next_number - 1

    async def collect(self) -> None:
        # A feed that is new starts at the present.
        saved = self._store.cursor(CURSOR)
        self.confirm(self._delivered if saved is None else saved)
        while True:
            lines = self._live_lines.lines.values()
            rows = [self._row(line, line.latest) for line in lines if line.latest]
            # Lines are stepped in turn. A cycle caught half done comes from the history.
            if len(rows) == len(lines) and rows[0].number == rows[-1].number > self.newest:
                self._recent.append(rows)
                self.newest = rows[0].number
                self._metrics.broker_backlog = self.newest - self._delivered
                self._grown.set()
            await self._live_lines.next_cycle()

    def confirm(self, number: int) -> None:
        self._delivered = number
        self._metrics.broker_backlog = self.newest - number
        self._store.save_cursor(CURSOR, number)

    async def next_batch(self) -> list[Row]:
        """Whole cycles, oldest first. They come again unless they are confirmed."""
        while not self._recent or self._delivered >= self.newest:
            self._grown.clear()
            await self._grown.wait()
        kept = next(rows for rows in self._recent if rows[0].number > self._delivered)
        if kept[0].number == self._delivered + 1:
            return kept
        stored = [row for row in await self._stored() if row.number < kept[0].number]
        rows = stored or kept
        if lost := rows[0].number - self._delivered - 1:
            log.warning("broker_cycles_not_in_history", cycles=lost)
        return rows

    async def _stored(self) -> list[Row]:
        cycles = max(1, BATCH_MESSAGES // len(self._live_lines.lines))
        with suppress(StorageError):
            while True:
                is_writing = self._store.history.backlog > 0 and self._store.problem is None
                rows = await self._store.rows_after(self._delivered, cycles)
                if rows or not is_writing:
                    return rows
                await asyncio.sleep(SLOW_DISK_POLL_S)
        return []

    def _row(self, line: LiveLine, latest: Snapshot) -> Row:
        given = latest.readings
        readings = {name: given.get(name) for name in line.settings.inputs}
        return Row(
            latest.number,
            latest.time,
            line.name,
            line.simulated,
            line.cycle.outputs,
            latest.result.values,
            {name: value if isinstance(value, float) else None for name, value in readings.items()},
        )
