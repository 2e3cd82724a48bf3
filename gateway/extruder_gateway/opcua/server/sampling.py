"""Monitored values that are not tags, and so cannot tell of their own changes."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from asyncua import ua

from extruder_gateway.opcua.server.codes import Codes, our_name
from extruder_gateway.opcua.server.conditions import UNSHELVE_TIME
from extruder_gateway.opcua.server.encoding import encode_value
from extruder_gateway.opcua.server.events import CONDITION_ID, Event
from extruder_gateway.opcua.server.watches import ValueWatch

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
        self._samples: dict[ValueWatch, _Sample] = {}
        self._by_line: dict[str, dict[ValueWatch, str]] = defaultdict(dict)
        self._clocks: set[ValueWatch] = set()
        self._waiting: set[ValueWatch] = set()
        self._clocks_read_s = 0.0

    def add(self, watch: ValueWatch, target: ua.ReadValueId) -> None:
        name = our_name(target.NodeId)
        self._samples[watch] = _Sample(target)
        self._by_line[name.partition(".")[0]][watch] = name
        if not name or name.endswith(UNSHELVE_TIME):
            self._clocks.add(watch)

    def remove(self, watch: ValueWatch) -> None:
        name = our_name(self._samples.pop(watch).target.NodeId)
        del self._by_line[name.partition(".")[0]][watch]
        self._clocks.discard(watch)
        self._waiting.discard(watch)

    def send(self, watch: ValueWatch) -> None:
        self._samples[watch].last = None
        self._look(watch)

    def hear(self, event: Event) -> None:
        if event.line is None:
            self._waiting.update(self._samples)
        elif event.line in self._by_line:
            condition = event.fields[CONDITION_ID].Value.Identifier
            for watch, name in self._by_line[event.line].items():
                if name.startswith(condition):
                    self._look(watch)

    def take_turn(self) -> None:
        now_s = time.monotonic()
        if now_s - self._clocks_read_s >= CLOCKS_EVERY_S:
            self._clocks_read_s = now_s
            self._waiting |= self._clocks
        while self._waiting and time.monotonic() < now_s + TURN_S:
            self._look(self._waiting.pop())

    def _look(self, watch: ValueWatch) -> None:
        sample = self._samples[watch]
        now = self._read(sample.target)
        if (now.Value, now.StatusCode) != sample.last:
            sample.last = now.Value, now.StatusCode
            status = now.StatusCode.value if now.StatusCode else Codes.Good
            watch.offer(now.to_python(), status, encode_value(now))
