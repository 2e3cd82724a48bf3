"""One line as HMIs see it: its outputs, methods, writable tags and conditions."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from operator import ne

from extruder_gateway.config.plant_units import Units
from extruder_gateway.config.published import Published
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.core.values import Kind, Output, Status, Value
from extruder_gateway.opcua.server.codes import Id
from extruder_gateway.opcua.server.commands import Commands
from extruder_gateway.opcua.server.condition_nodes import conditions_folder
from extruder_gateway.opcua.server.conditions import LineConditions
from extruder_gateway.opcua.server.methods import action_method
from extruder_gateway.opcua.server.nodes import Node, tag_node
from extruder_gateway.opcua.server.tags import Tags

SIMULATED = Output("Simulated", Kind.FLAG, "Whether the readings come from the simulator.")


def shown_status(status: Status, substitutes_as_good: bool) -> Status:
    hidden = substitutes_as_good and status is Status.UncertainSubstituteValue
    return Status.Good if hidden else status


class ServedLine:
    def __init__(
        self,
        line: LiveLine,
        tags: Tags,
        commands: Commands,
        conditions: LineConditions,
        units: Units,
        substitutes_as_good: bool,
    ) -> None:
        self.conditions = conditions
        self._line = line
        self._commands = commands
        self._substitutes_as_good = substitutes_as_good
        self._units = units
        self._table = table = Published(line.cycle.outputs, units)
        self._tags = [tags.serve(f"{line.name}.{o.name}", o.kind) for o in table.outputs]
        self._decimals = [o.decimals if o.kind is Kind.NUMBER else None for o in table.outputs]
        self._published: Sequence[Value | None] = [None] * len(self._tags)
        self._simulated = tags.serve(f"{line.name}.{SIMULATED.name}", SIMULATED.kind)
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
        changed = map(ne, values, self._published)
        self._published = values
        for tag, decimals, (value, status) in compress(
            zip(self._tags, self._decimals, values, strict=True), changed
        ):
            if decimals is not None and value is not None:
                # Adding zero turns -0.0 into 0.0.
                value = round(value, decimals) + 0.0  # type: ignore[arg-type]
            tag.update(value, shown_status(status, as_good) if status else status, stamp)
        self._simulated.update(self._line.simulated, Status.Good, stamp)
        self.conditions.follow(snapshot, self._units)

    def _children(self) -> Iterator[Node]:
        for column, tag in zip(self._table.columns, self._tags, strict=True):
            node = tag_node(column.output, tag)
            node.recorded = column
            yield node
        yield tag_node(SIMULATED, self._simulated)
        for action in self._commands.actions:
            yield action_method(action, self._commands)
        yield self._commands.folder()
        yield conditions_folder(self.conditions, self._line.cycle.possible_alarms, self._commands)
