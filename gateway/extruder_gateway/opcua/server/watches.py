"""The two kinds of monitored item: one for a value, one for events."""

import struct
from typing import Any

from asyncua import ua

# Requests are decoded to this class, of which `ua.DataChangeFilter` is a subclass.
from asyncua.ua.uaprotocol_auto import DataChangeFilter

from extruder_gateway.opcua.server import limits
from extruder_gateway.opcua.server.codes import Codes, fault
from extruder_gateway.opcua.server.event_filter import EventFilter
from extruder_gateway.opcua.server.events import Event

# The queues that hold something to publish, by monitored item, oldest first. They are lists, since
# most hold one entry and a deque takes ten times the memory for that.
Due = dict[int, list[Any]]


class ValueWatch:
    __slots__ = (
        "_deadband",
        "_due",
        "_handle",
        "_id",
        "_queue",
        "_reported",
        "_size",
        "_status_only",
        "reporting",
    )

    def __init__(self, item_id: int, due: Due) -> None:
        self.reporting = False
        self._id = item_id
        self._due = due
        self._queue: list[bytes] = []
        self._reported: tuple[Any, int] | None = None

    def configure(self, parameters: ua.MonitoringParameters, span: float | None) -> int:
        """Gives the queue's size."""
        self._status_only, self._deadband = _change_filter(parameters.Filter, span)
        self._reported = None
        self._handle = struct.pack("<I", parameters.ClientHandle)
        self._size: int = min(max(parameters.QueueSize, 1), limits.QUEUED_VALUES)
        del self._queue[: -self._size]
        return self._size

    def stop(self) -> None:
        self.reporting = False
        self._reported = None
        self._queue.clear()
        self._due.pop(self._id, None)

    def offer(self, value: Any, status: int, encoded: bytes) -> None:
        if not self.reporting:
            return
        if self._status_only or self._deadband:
            if self._is_too_slight(value, status):
                return
            self._reported = value, status
        queue = self._due[self._id] = self._queue
        if len(queue) == self._size:
            del queue[0]
        queue.append(self._handle + encoded)

    def _is_too_slight(self, value: Any, status: int) -> bool:
        """A change of status never is, or a client would take an estimate for a measurement."""
        if self._reported is None or status != self._reported[1]:
            return False
        last = self._reported[0]
        numbers = isinstance(value, int | float) and isinstance(last, int | float)
        return self._status_only or (numbers and abs(value - last) <= self._deadband)


class EventWatch:
    def __init__(self, item_id: int, due: Due, line: str | None) -> None:
        """Without a line it hears of them all."""
        self.reporting = False
        self._id = item_id
        self._due = due
        self._line = line
        self._queue: list[ua.EventFieldList] = []

    def configure(self, parameters: ua.MonitoringParameters) -> int:
        """Gives the queue's size, which is the largest whatever was asked, lest alarms be lost."""
        self._filter = EventFilter(parameters.Filter)
        self._handle = parameters.ClientHandle
        return limits.QUEUED_EVENTS

    def stop(self) -> None:
        self.reporting = False
        self._queue.clear()
        self._due.pop(self._id, None)

    def offer(self, event: Event) -> None:
        if self._line in (None, event.line) and self._filter.passes(event):
            self.send(event)

    def send(self, event: Event) -> None:
        if self.reporting:
            self._queue.append(ua.EventFieldList(self._handle, self._filter.select(event)))
            del self._queue[: -limits.QUEUED_EVENTS]
            self._due[self._id] = self._queue


def drain(due: Due, limit: int) -> list[Any]:
    taken: list[Any] = []
    for item_id, queue in list(due.items()):
        room = limit - len(taken)
        if len(queue) > room:
            taken += queue[:room]
            del queue[:room]
            break
        taken += queue
        queue.clear()
        del due[item_id]
    return taken


def _change_filter(requested: object, span: float | None) -> tuple[bool, float]:
    """Whether only the status matters, and the deadband in the value's unit."""
    if not requested:
        return False, 0.0
    if not isinstance(requested, DataChangeFilter):
        raise fault(Codes.BadMonitoredItemFilterUnsupported)
    status_only, size = requested.Trigger == ua.DataChangeTrigger.Status, requested.DeadbandValue
    if requested.DeadbandType == ua.DeadbandType.None_:
        return status_only, 0.0
    if requested.DeadbandType == ua.DeadbandType.Absolute and size >= 0:
        return status_only, size
    if requested.DeadbandType == ua.DeadbandType.Percent and span and 0 <= size <= 100:
        return status_only, span * size / 100
    raise fault(Codes.BadDeadbandFilterInvalid)
