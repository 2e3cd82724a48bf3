"""Fills the server's namespace with the lines, and keeps it in step with each cycle and reload."""

from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.opcua.server.commands import Commands
from extruder_gateway.opcua.server.conditions import LineConditions
from extruder_gateway.opcua.server.served_line import ServedLine
from extruder_gateway.opcua.stack.codes import Id
from extruder_gateway.opcua.stack.encoding import encode_time
from extruder_gateway.opcua.stack.events import server_event
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.store.store import Store


class LineAddressSpace:
    def __init__(
        self,
        live_lines: LiveLines,
        action_runner: ActionRunner,
        store: Store,
        substitutes_as_good: bool,
    ) -> None:
        self.namespace = Namespace()
        self._lines: dict[str, ServedLine] = {}
        self._live_lines = live_lines
        self._action_runner = action_runner
        self._store = store
        self._substitutes_as_good = substitutes_as_good
        self._load()

    def publish(self) -> None:
        if self._generation != self._live_lines.generation:
            self._load()
            self.namespace.events.report(
                server_event(Id.BaseModelChangeEventType, "The config was reloaded.")
            )
        time, stamp = None, b""
        for name, line in self._live_lines.lines.items():
            if line.latest:
                if line.latest.time != time:
                    time, stamp = line.latest.time, encode_time(line.latest.time)
                self._lines[name].publish(stamp)

    def _load(self) -> None:
        self._generation = self._live_lines.generation
        conditions = {name: line.conditions for name, line in self._lines.items()}
        units = self._live_lines.config.plant_units
        tags = self.namespace.tags
        tags.begin_reload()
        self._lines = {
            name: ServedLine(
                line,
                tags,
                Commands(line, tags, self._action_runner, units),
                conditions.pop(name)
                if name in conditions
                else LineConditions(name, self.namespace.events),
                self._store,
                units,
                self._substitutes_as_good,
            )
            for name, line in self._live_lines.lines.items()
        }
        tags.end_reload()
        self.namespace.objects = {name: line.node for name, line in self._lines.items()}
        for of_removed_line in conditions.values():
            of_removed_line.withdraw()
