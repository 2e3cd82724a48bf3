"""Everything in our namespace, kept in step with the live lines."""

from collections.abc import Iterator

from asyncua import ua

from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.opcua.server.codes import Attribute, Codes, Id, our_name, status_code
from extruder_gateway.opcua.server.commands import Commands
from extruder_gateway.opcua.server.conditions import LineConditions
from extruder_gateway.opcua.server.encoding import encode_time
from extruder_gateway.opcua.server.events import Events, server_event
from extruder_gateway.opcua.server.nodes import Node, Variable
from extruder_gateway.opcua.server.served_line import ServedLine
from extruder_gateway.opcua.server.tags import Tag, Tags


def bad_value(status: int) -> ua.DataValue:
    return ua.DataValue(StatusCode=status_code(status))


class Catalog:
    def __init__(
        self, live_lines: LiveLines, action_runner: ActionRunner, substitutes_as_good: bool
    ) -> None:
        self.events = Events()
        self.lines: dict[str, ServedLine] = {}
        self._live_lines = live_lines
        self._action_runner = action_runner
        self._substitutes_as_good = substitutes_as_good
        self._tags = Tags()
        self._load()

    def publish(self) -> None:
        if self._generation != self._live_lines.generation:
            self._load()
            self.events.report(
                server_event(Id.BaseModelChangeEventType, "The config was reloaded.")
            )
        time, stamp = None, b""
        for name, line in self._live_lines.lines.items():
            if line.latest:
                if line.latest.time != time:
                    time, stamp = line.latest.time, encode_time(line.latest.time)
                self.lines[name].publish(stamp)

    def tag(self, node_id: ua.NodeId) -> Tag | None:
        return self._tags.served.get(our_name(node_id))

    def find(self, node_id: ua.NodeId) -> Node | None:
        name, dot, path = our_name(node_id).partition(".")
        if name not in self.lines:
            return None
        return self.lines[name].node.find(path) if dot else self.lines[name].node

    def read(self, node_id: ua.NodeId, attribute: int) -> ua.DataValue:
        if attribute == Attribute.Value and (tag := self.tag(node_id)):
            return tag.read()
        node = self.find(node_id)
        if node is None:
            return bad_value(Codes.BadNodeIdUnknown)
        if attribute == Attribute.Value and isinstance(node, Variable):
            return node.read()
        value = node.attribute(attribute)
        return ua.DataValue(value) if value else bad_value(Codes.BadAttributeIdInvalid)

    def line_nodes(self) -> Iterator[Node]:
        return (line.node for line in self.lines.values())

    def _load(self) -> None:
        self._generation = self._live_lines.generation
        conditions = {name: line.conditions for name, line in self.lines.items()}
        units = self._live_lines.config.plant_units
        self._tags.begin_reload()
        self.lines = {
            name: ServedLine(
                line,
                self._tags,
                Commands(line, self._tags, self._action_runner, units),
                conditions.pop(name) if name in conditions else LineConditions(name, self.events),
                units,
                self._substitutes_as_good,
            )
            for name, line in self._live_lines.lines.items()
        }
        self._tags.end_reload()
        for of_removed_line in conditions.values():
            of_removed_line.withdraw()
