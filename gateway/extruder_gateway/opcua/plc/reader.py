"""Every line's latest readings, from however many sources."""

import asyncio
import time
from collections.abc import Hashable, Mapping

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Frame, NoReading, Reading
from extruder_gateway.core.line_state import PRODUCING
from extruder_gateway.core.plc_memory import Stop
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.plc.freeze import FreezeWatch
from extruder_gateway.opcua.plc.line_source import LineSource
from extruder_gateway.opcua.plc.link import Link
from extruder_gateway.opcua.plc.points import HeartbeatPoint, PlcPoint, ProductPoint, SignalPoint
from extruder_gateway.opcua.plc.stops import Stops
from extruder_gateway.opcua.plc.structures.part import Part
from extruder_gateway.opcua.plc.timing import Timing

_SIMULATOR = "nsu=urn:extruder-sim;"
_HEARTBEAT_KEYS = {key for key in SourceConfig.model_fields if key.startswith("heartbeat")}


class PlcReader:
    def __init__(self, config: GatewayConfig, timing: Timing | None = None) -> None:
        self.sources: dict[str, list[LineSource]] = {}
        """By line."""
        self._timing = timing or Timing()
        self._links: dict[Hashable, Link] = {}
        self._speeds: dict[str, SignalPoint] = {}
        self._simulated: set[str] = set()
        self._kept_stops: Mapping[str, dict[str, Stop]] = {}
        self._relinked = asyncio.Event()
        self.reconfigure(config)

    def reconfigure(self, config: GatewayConfig) -> None:
        """Sessions and tags that the new config leaves as they were carry on."""
        for name in config.lines:
            _require_wiring(config, name)
        self.sources = {name: self._wire(config, name) for name in config.lines}
        self._speeds = {
            name: next(s.signals[SCREW_SPEED] for s in line if SCREW_SPEED in s.signals)
            for name, line in self.sources.items()
        }
        self._simulated = {name for name, line in self.sources.items() if _is_simulated(line)}
        points: dict[Link, list[PlcPoint]] = {}
        for line in self.sources.values():
            for source in line:
                points.setdefault(source.link, []).extend(source.points)
        for link, followed in points.items():
            link.follow(followed)
        self._links = {key: link for key, link in self._links.items() if link in points}
        self.keep_stops_in({name: dict(self._kept_stops.get(name, {})) for name in self.sources})
        self._relinked.set()

    def keep_stops_in(self, kept: Mapping[str, dict[str, Stop]]) -> None:
        """By line. Those that they hold already still stand."""
        self._kept_stops = kept
        self._stops = {name: Stops(kept[name], line) for name, line in self.sources.items()}

    async def run(self) -> None:
        running: dict[Link, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._relinked.clear()
                dropped = [running.pop(link) for link in set(running) - set(self._links.values())]
                for task in dropped:
                    task.cancel()
                # Old sessions go first, as the PLC may have no room for both.
                if dropped:
                    await asyncio.wait(dropped)
                for link in set(self._links.values()) - set(running):
                    running[link] = tasks.create_task(link.run())
                await self._relinked.wait()

    def frame(self, line: str, now_s: float) -> Frame:
        """Hands over any overpressure since the last call, so it is for the cycle alone."""
        speed = self._speeds[line]
        turning = type(speed.reading) is float and speed.reading > PRODUCING * speed.signal.span
        readings: dict[str, Reading] = {}
        product: str | NoReading | None = None
        stops = self._stops[line]
        for source in self.sources[line]:
            peaks = stops.new_peaks(source)
            outage = stops.outage(source, source.outage(now_s, turning))
            for name, point in source.numbers.items():
                readings[name] = outage or point.reading
            readings |= peaks
            if source.product:
                product = outage or source.product.product()
        return Frame(now_s, readings, product)

    @property
    def connections(self) -> Mapping[str, bool]:
        now_s = time.monotonic()
        connected: dict[str, bool] = {}
        for link in self._links.values():
            connected[link.endpoint] = connected.get(link.endpoint, True) and not link.outage(now_s)
        return connected

    def simulated(self, line: str) -> bool:
        # An address given as `ns=2` shows its namespace only once the tag is found.
        return line in self._simulated or self._speeds[line].address.startswith(_SIMULATOR)

    def _wire(self, config: GatewayConfig, name: str) -> list[LineSource]:
        line = config.lines[name]
        settings = bare_settings(config, name)
        ranges = {**settings.inputs, **settings.pressures, **settings.watched}
        before = {(old.name, old.link): old for old in self.sources.get(name, ())}
        wired = []
        for source_name, source in [(None, line.plc), *line.sources.items()]:
            signals = {
                signal: SignalPoint(tag.config.node, tag, ranges[signal])
                for signal, tag in line.all_tags.items()
                if tag.config.node and tag.config.source == source_name
            }
            watched = {each: signals.pop(each) for each in line.watched if each in signals}
            tag = line.product_tag
            product = None
            if tag and tag.source == source_name:
                product = ProductPoint(tag.node, Part(tag.index, tag.member))
            if source and (signals or watched or product):
                heartbeat = _heartbeat(source)
                link = self._link(config, source)
                freeze = FreezeWatch(self._timing.stale_s)
                fresh = LineSource(
                    source_name, source, link, signals, product, heartbeat, freeze, watched
                )
                old = before.get((source_name, link))
                wired.append(fresh.continuing(old) if old else fresh)
        return wired

    def _link(self, config: GatewayConfig, source: SourceConfig) -> Link:
        """Lines that log in to one PLC in the same way share a session."""
        login = source.model_dump(exclude=_HEARTBEAT_KEYS)
        key = (config.state_dir, *login.values())
        if key not in self._links:
            self._links[key] = Link(source, config.state_dir, self._timing)
        return self._links[key]


def _heartbeat(source: SourceConfig) -> HeartbeatPoint | None:
    if not source.heartbeat:
        return None
    part = Part(source.heartbeat_index, source.heartbeat_member)
    return HeartbeatPoint(source.heartbeat, part, source.heartbeat_timeout_s)


def _is_simulated(line: list[LineSource]) -> bool:
    points = (point for source in line for point in source.signals.values())
    return any(point.address.startswith(_SIMULATOR) for point in points)


def _require_wiring(config: GatewayConfig, name: str) -> None:
    line = config.lines[name]
    if not line.inputs[SCREW_SPEED].node:
        raise UserError(
            f"lines.{name}.inputs.{SCREW_SPEED}: a running line needs its `node`. "
            "`extruder-gateway discover` finds it."
        )
    tags = [*(tag.config for tag in line.all_tags.values()), line.product_tag]
    if line.plc is None and any(tag and tag.node and not tag.source for tag in tags):
        raise UserError(
            f"lines.{name}: a running line needs its PLC. "
            "Add `plc: {endpoint: opc.tcp://<address>:4840}`."
        )
