"""The monitored items of one subscription.

asyncua's own drop a change of status within a deadband, and cost ten times as much for each value.
"""

import itertools
from collections.abc import Iterable

from asyncua import ua

from extruder_gateway.opcua.server import limits
from extruder_gateway.opcua.server.catalog import Catalog
from extruder_gateway.opcua.server.codes import (
    Attribute,
    Codes,
    Id,
    fault,
    our_id,
    standard_id,
    status_code,
)
from extruder_gateway.opcua.server.encoding import bulk
from extruder_gateway.opcua.server.events import server_event
from extruder_gateway.opcua.server.nodes import Variable
from extruder_gateway.opcua.server.quota import Quotas
from extruder_gateway.opcua.server.sampling import Read, Sampler
from extruder_gateway.opcua.server.tags import Tag
from extruder_gateway.opcua.server.watches import Due, EventWatch, Held, ValueWatch


class MonitoredItems:
    def __init__(self, catalog: Catalog, read: Read, quotas: Quotas) -> None:
        self.due_values: Due = {}
        self.due_events: Due = {}
        self.publishing_interval_s = 0.0
        self._held: Held = {}
        self._catalog = catalog
        self._read = read
        self._quotas = quotas
        self._ids = itertools.count(1)
        self._values: dict[int, ValueWatch] = {}
        self._events: dict[int, EventWatch] = {}
        self._tags: dict[int, Tag] = {}
        self._sampler = Sampler(read)
        catalog.events.listeners.add(self._sampler.hear)

    def create(self, request: ua.MonitoredItemCreateRequest) -> ua.MonitoredItemCreateResult:
        item_id, parameters = next(self._ids), request.RequestedParameters
        of_events = request.ItemToMonitor.AttributeId == Attribute.EventNotifier
        try:
            watch = self._watch_events if of_events else self._watch_value
            size = watch(item_id, request.ItemToMonitor, parameters)
        except ua.UaStatusCodeError as error:
            return ua.MonitoredItemCreateResult(StatusCode=status_code(error.code))
        self.set_mode(item_id, request.MonitoringMode)
        interval_ms = 0.0 if of_events else self._sampling_ms(parameters)
        return ua.MonitoredItemCreateResult(ua.StatusCode(), item_id, interval_ms, size)

    def modify(self, request: ua.MonitoredItemModifyRequest) -> ua.MonitoredItemModifyResult:
        item_id, parameters = request.MonitoredItemId, request.RequestedParameters
        try:
            if item_id in self._events:
                interval_ms, size = 0.0, self._events[item_id].configure(parameters)
            elif item_id in self._values:
                node_id = our_id(self._tags[item_id].identifier if item_id in self._tags else "")
                interval_ms = self._sampling_ms(parameters)
                size = self._configure(self._values[item_id], node_id, parameters)
            else:
                raise fault(Codes.BadMonitoredItemIdInvalid)
        except ua.UaStatusCodeError as error:
            return ua.MonitoredItemModifyResult(StatusCode=status_code(error.code))
        return ua.MonitoredItemModifyResult(ua.StatusCode(), interval_ms, size)

    def set_mode(self, item_id: int, mode: ua.MonitoringMode) -> int:
        watch = self._values.get(item_id) or self._events.get(item_id)
        if watch is None:
            return Codes.BadMonitoredItemIdInvalid
        if mode != ua.MonitoringMode.Reporting:
            watch.stop()
        elif not watch.reporting:
            watch.reporting = True
            if item_id in self._values:
                self._send(item_id)
        return Codes.Good

    def take_turn(self) -> None:
        """Just before publishing."""
        self._sampler.take_turn()
        for watch in list(self._held):
            watch.release()

    def resend(self) -> None:
        """The present value of each item that has none queued (OPC 10000-5, 9.2)."""
        for item_id, watch in self._values.items():
            if watch.reporting and (item_id not in self.due_values or watch in self._held):
                self._send(item_id)

    def handles(self) -> dict[int, int]:
        """The client's for each of ours."""
        values = {i: int.from_bytes(watch.handle, "little") for i, watch in self._values.items()}
        return values | {i: watch.handle for i, watch in self._events.items()}

    def delete(self, item_id: int) -> int:
        if value_watch := self._values.pop(item_id, None):
            value_watch.stop()
            if item_id in self._tags:
                self._tags.pop(item_id).watchers.remove(value_watch)
            else:
                self._sampler.remove(value_watch)
            self._quotas.values.give_back()
        elif event_watch := self._events.pop(item_id, None):
            event_watch.stop()
            self._catalog.events.listeners.remove(event_watch.offer)
            self._quotas.events.give_back()
        else:
            return Codes.BadMonitoredItemIdInvalid
        return Codes.Good

    def close(self) -> None:
        self._catalog.events.listeners.remove(self._sampler.hear)
        for item_id in [*self._values, *self._events]:
            self.delete(item_id)

    def refresh_conditions(self, item_id: int | None = None) -> int:
        """The two markers pass any filter, as OPC 10000-9 demands."""
        if item_id is not None and item_id not in self._events:
            return Codes.BadMonitoredItemIdInvalid
        watches: Iterable[EventWatch] = (
            self._events.values() if item_id is None else [self._events[item_id]]
        )
        lines = self._catalog.lines.values()
        retained = [event for line in lines for event in line.conditions.retained()]
        start = server_event(Id.RefreshStartEventType, "The active alarms follow.")
        end = server_event(Id.RefreshEndEventType, "Those were all the active alarms.")
        for watch in watches:
            watch.send(start)
            for event in retained:
                watch.offer(event)
            watch.send(end)
        return Codes.Good

    def _send(self, item_id: int) -> None:
        watch = self._values[item_id]
        watch.restart()
        if tag := self._tags.get(item_id):
            watch.offer(tag.value, tag.status, tag.encoded)
        else:
            self._sampler.send(watch)

    def _configure(
        self, watch: ValueWatch, node_id: ua.NodeId, parameters: ua.MonitoringParameters
    ) -> int:
        interval_s = self._sampling_ms(parameters) / 1000
        return watch.configure(parameters, self._span(node_id, parameters), interval_s)

    def _sampling_ms(self, parameters: ua.MonitoringParameters) -> float:
        if parameters.SamplingInterval < 0:
            return self.publishing_interval_s * 1000
        # In this order NaN becomes the fastest.
        return min(limits.SLOWEST_SAMPLING_S * 1000, max(0.0, parameters.SamplingInterval))

    def _watch_value(
        self, item_id: int, target: ua.ReadValueId, parameters: ua.MonitoringParameters
    ) -> int:
        whole_value = target.AttributeId == Attribute.Value and not target.IndexRange
        tag = self._catalog.tag(target.NodeId) if whole_value else None
        if tag is None:
            self._require(target)
        watch = ValueWatch(item_id, self.due_values, self._held)
        size = self._configure(watch, target.NodeId, parameters)
        self._quotas.values.take()
        self._values[item_id] = watch
        if tag:
            tag.watchers.add(watch)
            self._tags[item_id] = tag
        else:
            self._sampler.add(watch, target)
        return size

    def _watch_events(
        self, item_id: int, target: ua.ReadValueId, parameters: ua.MonitoringParameters
    ) -> int:
        self._require(target)
        node = self._catalog.find(target.NodeId)
        if not (node.notifier if node else target.NodeId == standard_id(Id.Server)):
            raise fault(Codes.BadNotReadable)
        watch = EventWatch(item_id, self.due_events, node.name if node else None)
        size = watch.configure(parameters)
        self._quotas.events.take()
        self._events[item_id] = watch
        self._catalog.events.listeners.add(watch.offer)
        return size

    def _require(self, target: ua.ReadValueId) -> None:
        value = self._read(target)
        status = value.StatusCode
        if status and status.value in (Codes.BadNodeIdUnknown, Codes.BadAttributeIdInvalid):
            raise fault(status.value)
        if bulk(value) > limits.WATCHED_VALUE_BYTES:
            raise fault(Codes.BadResponseTooLarge)

    def _span(self, node_id: ua.NodeId, parameters: ua.MonitoringParameters) -> float | None:
        if getattr(parameters.Filter, "DeadbandType", None) != ua.DeadbandType.Percent:
            return None
        node = self._catalog.find(node_id)
        if isinstance(node, Variable) and node.recorded and node.recorded.output.range:
            return node.recorded.output.range[1] - node.recorded.output.range[0]
        return None
