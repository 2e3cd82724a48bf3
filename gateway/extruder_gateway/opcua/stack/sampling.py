"""Monitored values that are not tags, and so cannot tell of their own changes."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from asyncua import ua

from extruder_gateway.opcua.stack.codes import Codes, our_name
from extruder_gateway.opcua.stack.encoding import encode_value
from extruder_gateway.opcua.stack.events import CONDITION_ID, UNSHELVE_TIME, Event
from extruder_gateway.opcua.stack.monitored_items import ValueItem

Read = Callable[[ua.ReadValueId], ua.DataValue]

CLOCKS_EVERY_S = 0.9
# The longest that the cycle waits for one subscription's sampling.
TURN_S = 0.01


@dataclass(slots=True)
class _Sample:
    target: ua.ReadValueId
    last: tuple[ua.Variant | None, ua.StatusCode | None] | None = None


class Sampler:
    """Looks only when something may have changed: at a condition's variables after its event, at
    clocks each second, and at everything after a reload."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._samples: dict[ValueItem, _Sample] = {}
        self._by_source: dict[str, dict[ValueItem, str]] = defaultdict(dict)
        self._clocks: set[ValueItem] = set()
        self._waiting: set[ValueItem] = set()
        self._clocks_read_s = 0.0

    def add(self, item: ValueItem, target: ua.ReadValueId) -> None:
        name = our_name(target.NodeId)
        self._samples[item] = _Sample(target)
        self._by_source[name.partition(".")[0]][item] = name
        if not name or name.endswith(UNSHELVE_TIME):
            self._clocks.add(item)

    def remove(self, item: ValueItem) -> None:
        name = our_name(self._samples.pop(item).target.NodeId)
        del self._by_source[name.partition(".")[0]][item]
        self._clocks.discard(item)
        self._waiting.discard(item)

    def send(self, item: ValueItem) -> None:
        self._samples[item].last = None
        self._look(item)

    def hear(self, event: Event) -> None:
        if event.source is None:
            self._waiting.update(self._samples)
        elif event.source in self._by_source:
            condition = event.fields[CONDITION_ID].Value.Identifier
            for item, name in self._by_source[event.source].items():
                if name.startswith(condition):
                    self._look(item)

    def take_turn(self) -> None:
        now_s = time.monotonic()
        if now_s - self._clocks_read_s >= CLOCKS_EVERY_S:
            self._clocks_read_s = now_s
            self._waiting |= self._clocks
        while self._waiting and time.monotonic() < now_s + TURN_S:
            self._look(self._waiting.pop())

    def _look(self, item: ValueItem) -> None:
        sample = self._samples[item]
        now = self._read(sample.target)
        if (now.Value, now.StatusCode) != sample.last:
            sample.last = now.Value, now.StatusCode
            status = now.StatusCode.value if now.StatusCode else Codes.Good
            item.offer(now.to_python(), status, encode_value(now))
