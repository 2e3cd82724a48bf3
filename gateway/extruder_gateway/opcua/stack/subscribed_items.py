"""The monitored items of one subscription.

asyncua's own drop a change of status within a deadband, and cost ten times as much for each value.
"""

import itertools
from collections.abc import Iterable

from asyncua import ua

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import (
    Attribute,
    Codes,
    Id,
    fault,
    our_id,
    standard_id,
    status_code,
)
from extruder_gateway.opcua.stack.encoding import bulk
from extruder_gateway.opcua.stack.events import server_event
from extruder_gateway.opcua.stack.monitored_items import Due, EventItem, Held, ValueItem
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.nodes import Variable
from extruder_gateway.opcua.stack.quota import Quotas
from extruder_gateway.opcua.stack.sampling import Read, Sampler
from extruder_gateway.opcua.stack.tags import ServedTag


class SubscribedItems:
    def __init__(self, namespace: Namespace, read: Read, quotas: Quotas) -> None:
        self.due_values: Due = {}
        self.due_events: Due = {}
        self.publishing_interval_s = 0.0
        self._held: Held = {}
        self._namespace = namespace
        self._read = read
        self._quotas = quotas
        self._ids = itertools.count(1)
        self._values: dict[int, ValueItem] = {}
        self._events: dict[int, EventItem] = {}
        self._tags: dict[int, ServedTag] = {}
        self._sampler = Sampler(read)
        namespace.events.listeners.add(self._sampler.hear)

    def create(
        self, request: ua.MonitoredItemCreateRequest, left_out: int
    ) -> ua.MonitoredItemCreateResult:
        item_id, parameters = next(self._ids), request.RequestedParameters
        of_events = request.ItemToMonitor.AttributeId == Attribute.EventNotifier
        try:
            if of_events:
                size = self._monitor_events(item_id, request.ItemToMonitor, parameters)
            else:
                size = self._monitor_value(item_id, request.ItemToMonitor, parameters, left_out)
        except ua.UaStatusCodeError as error:
            return ua.MonitoredItemCreateResult(StatusCode=status_code(error.code))
        self.set_mode(item_id, request.MonitoringMode)
        interval_ms = 0.0 if of_events else self._sampling_ms(parameters)
        return ua.MonitoredItemCreateResult(ua.StatusCode(), item_id, interval_ms, size)

    def modify(
        self, request: ua.MonitoredItemModifyRequest, left_out: int
    ) -> ua.MonitoredItemModifyResult:
        item_id, parameters = request.MonitoredItemId, request.RequestedParameters
        try:
            if item_id in self._events:
                interval_ms, size = 0.0, self._events[item_id].configure(parameters)
            elif item_id in self._values:
                node_id = our_id(self._tags[item_id].identifier if item_id in self._tags else "")
                interval_ms = self._sampling_ms(parameters)
                size = self._configure(self._values[item_id], node_id, parameters, left_out)
            else:
                raise fault(Codes.BadMonitoredItemIdInvalid)
        except ua.UaStatusCodeError as error:
            return ua.MonitoredItemModifyResult(StatusCode=status_code(error.code))
        return ua.MonitoredItemModifyResult(ua.StatusCode(), interval_ms, size)

    def set_mode(self, item_id: int, mode: ua.MonitoringMode) -> int:
        item = self._values.get(item_id) or self._events.get(item_id)
        if item is None:
            return Codes.BadMonitoredItemIdInvalid
        if mode != ua.MonitoringMode.Reporting:
            item.stop()
        elif not item.reporting:
            item.reporting = True
            if item_id in self._values:
                self._send(item_id)
        return Codes.Good

    def take_turn(self) -> None:
        """Just before publishing."""
        self._sampler.take_turn()
        for item in list(self._held):
            item.release()

    def resend(self) -> None:
        """The present value of each item that has none queued (OPC 10000-5, 9.2)."""
        for item_id, item in self._values.items():
            if item.reporting and (item_id not in self.due_values or item in self._held):
                self._send(item_id)

    def handles(self) -> dict[int, int]:
        """The client's for each of ours."""
        values = {i: int.from_bytes(item.handle, "little") for i, item in self._values.items()}
        return values | {i: item.handle for i, item in self._events.items()}

    def delete(self, item_id: int) -> int:
        if value_item := self._values.pop(item_id, None):
            value_item.stop()
            if item_id in self._tags:
                self._tags.pop(item_id).watchers.remove(value_item)
            else:
                self._sampler.remove(value_item)
            self._quotas.values.give_back()
        elif event_item := self._events.pop(item_id, None):
            event_item.stop()
            self._namespace.events.listeners.remove(event_item.offer)
            self._quotas.events.give_back()
        else:
            return Codes.BadMonitoredItemIdInvalid
        return Codes.Good

    def close(self) -> None:
        self._namespace.events.listeners.remove(self._sampler.hear)
        for item_id in [*self._values, *self._events]:
            self.delete(item_id)

    def refresh_conditions(self, item_id: int | None = None) -> int:
        """The two markers pass any filter, as OPC 10000-9 demands."""
        if item_id is not None and item_id not in self._events:
            return Codes.BadMonitoredItemIdInvalid
        items: Iterable[EventItem] = (
            self._events.values() if item_id is None else [self._events[item_id]]
        )
        start = server_event(Id.RefreshStartEventType, "The active alarms follow.")
        end = server_event(Id.RefreshEndEventType, "Those were all the active alarms.")
        for item in items:
            item.send(start)
            for event in self._namespace.events.retained.values():
                item.offer(event)
            item.send(end)
        return Codes.Good

    def _send(self, item_id: int) -> None:
        item = self._values[item_id]
        item.restart()
        if tag := self._tags.get(item_id):
            item.offer(tag.value, tag.status, tag.encoded)
        else:
            self._sampler.send(item)

    def _configure(
        self,
        item: ValueItem,
        node_id: ua.NodeId,
        parameters: ua.MonitoringParameters,
        left_out: int,
    ) -> int:
        interval_s = self._sampling_ms(parameters) / 1000
        return item.configure(parameters, self._span(node_id, parameters), interval_s, left_out)

    def _sampling_ms(self, parameters: ua.MonitoringParameters) -> float:
        if parameters.SamplingInterval < 0:
            return self.publishing_interval_s * 1000
        # In this order NaN becomes the fastest.
        return min(limits.SLOWEST_SAMPLING_S * 1000, max(0.0, parameters.SamplingInterval))

    def _monitor_value(
        self,
        item_id: int,
        target: ua.ReadValueId,
        parameters: ua.MonitoringParameters,
        left_out: int,
    ) -> int:
        whole_value = target.AttributeId == Attribute.Value and not target.IndexRange
        tag = self._namespace.tag(target.NodeId) if whole_value else None
        if tag is None:
            self._require(target)
        item = ValueItem(item_id, self.due_values, self._held)
        size = self._configure(item, target.NodeId, parameters, left_out)
        self._quotas.values.take()
        self._values[item_id] = item
        if tag:
            tag.watchers.add(item)
            self._tags[item_id] = tag
        else:
            self._sampler.add(item, target)
        return size

    def _monitor_events(
        self, item_id: int, target: ua.ReadValueId, parameters: ua.MonitoringParameters
    ) -> int:
        self._require(target)
        node = self._namespace.find(target.NodeId)
        if not (node.notifier if node else target.NodeId == standard_id(Id.Server)):
            raise fault(Codes.BadNotReadable)
        item = EventItem(item_id, self.due_events, node.name if node else None)
        size = item.configure(parameters)
        self._quotas.events.take()
        self._events[item_id] = item
        self._namespace.events.listeners.add(item.offer)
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
        node = self._namespace.find(node_id)
        return node.span if isinstance(node, Variable) else None
