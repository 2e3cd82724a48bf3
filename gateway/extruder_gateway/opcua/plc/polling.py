"""Reads tags without waiting for the answers, so that a slow one holds up no other.

Tags are read together. Those of a read that is late or refused are split into groups and read
again, until the one to blame stands alone. It rejoins the rest once it is answered promptly.

A server that takes one request at a time answers no probe behind a slow read. The tags of such a
read are left to the subscription, since finding the one to blame would hold up the server again.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from asyncua import ua

from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.points import HeartbeatPoint, PlcPoint
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.timing import Timing

# Finds one among 256 tags in two rounds, which is before the others count as stale.
_SPLIT_INTO = 16
# Splitting stops here, since a server that is slow for every tag needs no more requests.
_MOST_READS = 100
# Trying again costs an outage, but a pause at just that moment can look the same.
_UNREAD_FOR_S = 24 * 3600.0


@dataclass(slots=True, eq=False)
class _Read:
    nodes: dict[PlcPoint, ua.NodeId]
    asked_s: float
    is_late: bool = False


class Poller:
    def __init__(
        self, session: Session, timing: Timing, on_change: Callable[[PlcPoint], None]
    ) -> None:
        self._timing = timing
        self._session = session
        self._on_change = on_change
        self._reads: dict[asyncio.Task[None], _Read] = {}
        self._awaited: dict[PlcPoint, _Read] = {}
        self._groups: dict[PlcPoint, PlcPoint] = {}
        """Those that are read apart, each with the first of its group."""

    def ask(self, points: Iterable[PlcPoint]) -> None:
        """Passes over those whose last read is still under way."""
        groups: dict[PlcPoint | None, dict[PlcPoint, ua.NodeId]] = defaultdict(dict)
        for point in points:
            if point.node is not None and point not in self._awaited:
                groups[self._groups.get(point)][point] = point.node
        for nodes in groups.values():
            read = _Read(nodes, time.monotonic())
            self._awaited |= dict.fromkeys(nodes, read)
            self._reads[asyncio.create_task(self._read(read))] = read

    def review(self, proven_s: float) -> None:
        """For when the PLC has just answered a probe, so that any delay is down to the tags."""
        for task, read in list(self._reads.items()):
            if not task.done():
                if read.asked_s < proven_s - self._timing.probe_s / 2:
                    self._hasten(read, proven_s - self._timing.stale_s)
                continue
            del self._reads[task]
            try:
                task.result()
            except PlcError as error:
                if error.status is None:
                    raise
                points = self._release(read)
                if not self._split(points):
                    for point in points:
                        if point.heard_s <= read.asked_s:
                            point.accept(None, error.status, time.monotonic())

    async def close(self) -> None:
        for task in self._reads:
            task.cancel()
        await asyncio.gather(*self._reads, return_exceptions=True)

    async def _read(self, read: _Read) -> None:
        # A cache that is filled once a second shows a 1 Hz clock bit at rest.
        cached = not any(isinstance(point, HeartbeatPoint) for point in read.nodes)
        try:
            samples = await self._session.read(list(read.nodes.values()), cached=cached)
        finally:
            now_s = time.monotonic()
            # A heartbeat is read at any moment, and so also in a pause that it did not cause.
            if cached and not read.is_late and now_s - read.asked_s > self._timing.quiet_s:
                for point in read.nodes:
                    point.unread_until_s = now_s + _UNREAD_FOR_S
        for point, (value, status) in zip(read.nodes, samples, strict=True):
            if point.heard_s <= read.asked_s:
                point.accept(value, status, now_s)
                if point.changed_s == now_s:
                    self._on_change(point)
        for point in self._release(read):
            if not read.is_late:
                self._groups.pop(point, None)

    def _hasten(self, read: _Read, stale_s: float) -> None:
        read.is_late = True
        points = self._waiting_for(read)
        if not self._split(points):
            for point in points:
                if point.heard_s < stale_s:
                    point.accept(None, ua.StatusCodes.BadTimeout, point.heard_s)

    def _split(self, points: list[PlcPoint]) -> bool:
        if len(points) == 1:
            self._groups[points[0]] = points[0]
        if len(points) <= 1 or len(self._reads) >= _MOST_READS:
            return False
        # Neighbours stay together, as they are likely to be on one device.
        size = -(-len(points) // _SPLIT_INTO)
        for position, point in enumerate(points):
            self._groups[point] = points[position - position % size]
            self._awaited.pop(point, None)
        self.ask(points)
        return True

    def _waiting_for(self, read: _Read) -> list[PlcPoint]:
        return [point for point in read.nodes if self._awaited.get(point) is read]

    def _release(self, read: _Read) -> list[PlcPoint]:
        points = self._waiting_for(read)
        for point in points:
            del self._awaited[point]
        return points
