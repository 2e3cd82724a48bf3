"""The running simulation as tags."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from asyncua import Node, ua

from extruder_sim.serving.controls import Controls
from extruder_sim.serving.server import TagServer, Values
from extruder_sim.signals import HIDDEN_FLOW, HIDDEN_TUBE, SIGNALS, Signal
from extruder_sim.simulation import Simulation

_ALL_SIGNALS = SIGNALS | HIDDEN_FLOW | HIDDEN_TUBE
# Common codes of UNECE Recommendation 20.
_UNIT_CODES = {
    "1/min": "M46",
    "A": "AMP",
    "turns": "M44",
    "°C": "CEL",
    "mm": "MMT",
    "m/min": "2X",
    "bar": "BAR",
    "kg/h": "E93",
    "cm³/min": "G49",
    "g/m": "GF",
}
# Asked for more than the computer can do, the plant falls behind and clients are still served.
_MAX_STEPS_PER_TICK = 500


class LiveLine:
    def __init__(self, simulation: Simulation, tags: TagServer) -> None:
        self.simulation = simulation
        self.tags = tags
        self.latest = simulation.step()
        self._controls = Controls(simulation, tags)
        self._values = self._describe()

    async def build(self) -> None:
        profile, tags = self.simulation.profile, self.tags
        measured, true = await tags.add_folder("Extruder"), await tags.add_folder("Truth")
        for name, span in profile.spans.items():
            signal = SIGNALS[name]
            node = await self._add_number(measured, signal.node, signal.description, signal)
            await self._add_property(node, "EURange", ua.Range(0.0, float(span)))
        for name in profile.true_names:
            signal = _ALL_SIGNALS[name]
            description = f"Simulated truth, not a measurement: {signal.description}"
            await self._add_number(true, f"True.{signal.node}", description, signal)
        await self._controls.build()
        await tags.publish(self._values)

    def values_at(self, plant_s: float) -> Values:
        due = min(int(plant_s) - self.latest.time_s, _MAX_STEPS_PER_TICK)
        if due > 0:
            for _ in range(due):
                self.latest = self.simulation.step()
            self._values = self._describe()
        return self._values

    def _describe(self) -> Values:
        return {
            **{SIGNALS[name].node: value for name, value in self.latest.readings.items()},
            **{f"True.{_ALL_SIGNALS[name].node}": each for name, each in self.latest.true.items()},
            **self._controls.values(),
        }

    async def _add_number(
        self, folder: Node, identifier: str, description: str, signal: Signal
    ) -> Node:
        node = await self.tags.add_tag(folder, identifier, description)
        unit = ua.EUInformation(
            NamespaceUri="http://www.opcfoundation.org/UA/units/un/cefact",
            UnitId=ua.Int32(int.from_bytes(_UNIT_CODES[signal.unit].encode())),
            DisplayName=ua.LocalizedText(signal.unit),
        )
        await self._add_property(node, "EngineeringUnits", unit)
        return node

    async def _add_property(self, node: Node, name: str, value: object) -> None:
        node_id, _ = self.tags.names(f"{node.nodeid.Identifier!s}.{name}")
        await node.add_property(node_id, ua.QualifiedName(name), value)


@asynccontextmanager
async def serve_line(simulation: Simulation, port: int) -> AsyncIterator[LiveLine]:
    """Listen, with the first second's values. `tags.follow(values_at, …)` sets it going."""
    line = LiveLine(simulation, TagServer(port))
    await line.tags.init()
    await line.build()
    async with line.tags.listening():
        yield line
