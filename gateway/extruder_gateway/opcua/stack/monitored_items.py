"""The two kinds of monitored item: one for a value, one for events."""

import struct
from itertools import chain
from time import monotonic
from typing import Any

from asyncua import ua

# Requests are decoded to this class, of which `ua.DataChangeFilter` is a subclass.
from asyncua.ua.uaprotocol_auto import DataChangeFilter

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, Id, fault
from extruder_gateway.opcua.stack.encoding import overflowed, without_times
from extruder_gateway.opcua.stack.event_filter import EventFilter
from extruder_gateway.opcua.stack.events import Event, server_event

# The queues that hold something to publish, by monitored item, oldest first. They are lists, since
# most hold one entry and a deque takes ten times the memory for that.
Due = dict[int, list[Any]]

_EVENTS_LOST = "Events were lost. Refresh the conditions."


class ValueItem:
    __slots__ = (
        "_deadband",
        "_discards_oldest",
        "_due",
        "_held",
        "_id",
        "_interval_s",
        "_is_selective",
        "_left_out",
        "_next_s",
        "_reported",
        "_size",
        "_status_only",
        "handle",
        "reporting",
    )

    def __init__(self, item_id: int, due: Due, held: "Held") -> None:
        self.reporting = False
        self._id = item_id
        self._due = due
        self._held = held
        self._next_s = 0.0
        self._reported: tuple[Any, int] | None = None

    def configure(
        self,
        parameters: ua.MonitoringParameters,
        span: float | None,
        interval_s: float,
        left_out: int,
    ) -> int:
        """Gives the queue's size. `left_out` are the timestamps that the client does not want."""
        self._status_only, self._deadband = _change_filter(parameters.Filter, span)
        self._interval_s = interval_s if interval_s > limits.CYCLE_S else 0.0
        self._is_selective = bool(self._status_only or self._deadband or self._interval_s)
        self._left_out = left_out
        self._reported, self._next_s = None, 0.0
        self.handle = struct.pack("<I", parameters.ClientHandle)
        self._discards_oldest = parameters.DiscardOldest
        self._size: int = min(max(parameters.QueueSize, 1), limits.QUEUED_VALUES)
        if queue := self._due.get(self._id):
            queue[:] = [self.handle + entry[len(self.handle) :] for entry in queue]
            self._trim(queue)
        self.release()
        return self._size

    def stop(self) -> None:
        self.reporting = False
        self._reported = None
        self._due.pop(self._id, None)
        self._held.pop(self, None)

    def restart(self) -> None:
        """The next value passes, whatever the filter and the interval."""
        self.reporting = True
        self._reported = None
        self._held.pop(self, None)

    def offer(self, value: Any, status: int, encoded: bytes) -> None:
        if not self.reporting:
            return
        if self._is_selective:
            self._select(value, status, encoded)
        elif self._left_out or self._id in self._due:
            self._enqueue(encoded)
        else:
            # Nearly every value comes this way, so it makes no further call.
            self._due[self._id] = [self.handle + encoded]

    def release(self) -> None:
        """Reports the value that was held back, once the sampling interval is over."""
        if self in self._held and (late_s := monotonic() - self._next_s) >= 0:
            self._next_s += self._interval_s * (1 + late_s // (self._interval_s or 1))
            self._report(*self._held.pop(self))

    def _select(self, value: Any, status: int, encoded: bytes) -> None:
        """A change of status never waits, or a client would take an estimate for a measurement."""
        if self._interval_s:
            self.release()
            same_status = self._reported is not None and status == self._reported[1]
            if same_status and monotonic() < self._next_s:
                self._held[self] = value, status, encoded
                return
            self._held.pop(self, None)
            self._next_s = monotonic() + self._interval_s
        self._report(value, status, encoded)

    def _report(self, value: Any, status: int, encoded: bytes) -> None:
        if not self._is_too_slight(value, status):
            self._reported = value, status
            self._enqueue(encoded)

    def _enqueue(self, encoded: bytes) -> None:
        queue = self._due.setdefault(self._id, [])
        queue.append(self.handle + without_times(encoded, self._left_out))
        self._trim(queue)

    def _trim(self, queue: list[bytes]) -> None:
        """The value that follows the loss is marked (OPC 10000-4, 5.13.1.5). The newest stays."""
        size = self._size
        if len(queue) > size:
            after_loss = 0 if self._discards_oldest else size - 1
            del queue[after_loss : after_loss + len(queue) - size]
            if size > 1:
                queue[after_loss] = self.handle + overflowed(queue[after_loss][len(self.handle) :])

    def _is_too_slight(self, value: Any, status: int) -> bool:
        if self._reported is None or status != self._reported[1]:
            return False
        last = self._reported[0]
        numbers = isinstance(value, int | float) and isinstance(last, int | float)
        return self._status_only or (
            abs(value - last) <= self._deadband if numbers else value == last
        )


# The latest change of each item that waits for its sampling interval to end.
Held = dict[ValueItem, tuple[Any, int, bytes]]


class EventItem:
    def __init__(self, item_id: int, due: Due, source: str | None) -> None:
        """Without a source it hears of them all."""
        self.reporting = False
        self._id = item_id
        self._due = due
        self._source = source

    def configure(self, parameters: ua.MonitoringParameters) -> int:
        """Gives the queue's size, which is the largest whatever was asked, lest alarms be lost."""
        self._filter = EventFilter(parameters.Filter)
        self.handle = parameters.ClientHandle
        self._discards_oldest = parameters.DiscardOldest
        return limits.QUEUED_EVENTS

    def stop(self) -> None:
        self.reporting = False
        self._due.pop(self._id, None)

    def offer(self, event: Event) -> None:
        if self._source in (None, event.source) and self._filter.passes(event):
            self.send(event)

    def send(self, event: Event) -> None:
        if not self.reporting:
            return
        queue = self._due.setdefault(self._id, [])
        queue.append(self._fields(event))
        if len(queue) > limits.QUEUED_EVENTS:
            # One event beside the others says that some were lost (OPC 10000-4, 5.13.1.5).
            lost = self._fields(server_event(Id.EventQueueOverflowEventType, _EVENTS_LOST))
            if self._discards_oldest:
                queue[: -limits.QUEUED_EVENTS] = [lost]
            else:
                queue[limits.QUEUED_EVENTS :] = [lost]

    def _fields(self, event: Event) -> ua.EventFieldList:
        return ua.EventFieldList(self.handle, self._filter.select(event))


def drain(due: Due, limit: int) -> list[Any]:
    if sum(map(len, due.values())) <= limit:
        taken = list(chain.from_iterable(due.values()))
        due.clear()
        return taken
    taken = []
    for item_id, queue in list(due.items()):
        room = limit - len(taken)
        if len(queue) > room:
            taken += queue[:room]
            del queue[:room]
            break
        taken += queue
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
