"""One line as HMIs see it: its outputs and their history, methods, writable tags and conditions."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from itertools import compress, count
from operator import ne
from typing import Any

from extruder_gateway.config.plant_units import Units
from extruder_gateway.config.published import Column, Published
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.core.values import Kind, Output, Status, Value
from extruder_gateway.opcua.server.commands import Commands
from extruder_gateway.opcua.server.condition_nodes import conditions_folder
from extruder_gateway.opcua.server.conditions import LineConditions
from extruder_gateway.opcua.server.methods import action_method
from extruder_gateway.opcua.server.output_nodes import VARIANT_TYPES, tag_node
from extruder_gateway.opcua.stack.codes import Codes, Id, fault
from extruder_gateway.opcua.stack.encoding import ENCODERS, encode_missing, encode_time
from extruder_gateway.opcua.stack.nodes import Node, PastValue
from extruder_gateway.opcua.stack.tags import ServedTags
from extruder_gateway.store.entries import StorageError
from extruder_gateway.store.store import Store

SIMULATED = Output("Simulated", Kind.FLAG, "Whether the readings come from the simulator.")


def _shown_status(status: Status, substitutes_as_good: bool) -> Status:
    hidden = substitutes_as_good and status is Status.UncertainSubstituteValue
    return Status.Good if hidden else status


@cache
def _scale(decimals: int) -> float:
    return 10.0**decimals


def rounded(value: float, scale: float) -> float:
    """What `round` gives for the decimals of `scale`, such as 100.0 for two, but never -0.0.

    `round` goes through decimal digits, which takes four times as long and matters only at a tie.
    """
    shifted = value * scale + 0.5
    whole = shifted // 1.0
    return whole / scale if whole < shifted else round(value, round(math.log10(scale))) + 0.0


class ServedLine:
    def __init__(
        self,
        line: LiveLine,
        tags: ServedTags,
        commands: Commands,
        conditions: LineConditions,
        store: Store,
        units: Units,
        substitutes_as_good: bool,
    ) -> None:
        self.conditions = conditions
        self._line = line
        self._commands = commands
        self._substitutes_as_good = substitutes_as_good
        self._store = store
        self._units = units
        self._table = table = Published(line.cycle.outputs, units)
        self._tags = [
            tags.serve(f"{line.name}.{o.name}", VARIANT_TYPES[o.kind]) for o in table.outputs
        ]
        self._scales = [_scale(o.decimals) if o.kind is Kind.NUMBER else 0.0 for o in table.outputs]
        self._published: Sequence[Value | None] = [None] * len(self._tags)
        self._simulated = tags.serve(f"{line.name}.{SIMULATED.name}", VARIANT_TYPES[SIMULATED.kind])
        self.node = Node(
            name=line.name,
            description="An extrusion line.",
            reference=Id.Organizes,
            notifier=True,
            make_children=cache(lambda: list(self._children())),
        )

    def publish(self, stamp: bytes) -> None:
        snapshot = self._line.latest
        if snapshot is None:
            return
        as_good, values = self._substitutes_as_good, self._table.values(snapshot.result.values)
        tags, scales, before = self._tags, self._scales, self._published
        self._published = values
        value: Any
        for index in compress(count(), map(ne, values, before)):
            value, status = values[index]
            if (scale := scales[index]) and value is not None:
                value = rounded(value, scale)
            tags[index].update(value, _shown_status(status, as_good) if status else status, stamp)
        self._simulated.update(self._line.simulated, Status.Good, stamp)
        self.conditions.follow(snapshot, self._units)

    def _children(self) -> Iterator[Node]:
        for column, tag in zip(self._table.columns, self._tags, strict=True):
            node = tag_node(column.output, tag)
            node.history = partial(self._history, column)
            yield node
        yield tag_node(SIMULATED, self._simulated)
        for action in self._commands.actions:
            yield action_method(action, self._commands)
        yield self._commands.folder()
        yield conditions_folder(self.conditions, self._line.cycle.possible_alarms, self._commands)

    async def _history(
        self, column: Column, start: datetime, end: datetime, *, limit: int, newest_first: bool
    ) -> list[PastValue]:
        try:
            stored = await self._store.series(
                self._line.name,
                column.held.name,
                start,
                end,
                limit=limit,
                newest_first=newest_first,
            )
        except StorageError as error:
            raise fault(Codes.BadDataUnavailable) from error
        return [PastValue(one.time, self._encoded(column, one.value, one.time)) for one in stored]

    def _encoded(self, column: Column, held: Value, time: datetime) -> bytes:
        output, value, stamp = column.output, column.value(held).value, encode_time(time)
        status = _shown_status(held.status, self._substitutes_as_good)
        if value is None:
            return encode_missing(status, stamp)
        if isinstance(value, float):
            value = rounded(value, _scale(output.decimals))
        return ENCODERS[VARIANT_TYPES[output.kind]](value, status, stamp)
