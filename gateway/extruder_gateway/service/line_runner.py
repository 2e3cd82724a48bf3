"""Steps every line once, and hands the results to the live lines and the store."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import structlog

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import LiveLine, LiveLines, Snapshot
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.cycle import Cycle, CycleResult, CycleState
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.plc_memory import PlcMemory, Stop
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.service.changes import ChangeWatch
from extruder_gateway.service.failed_cycle import failed_result
from extruder_gateway.service.handover import Inheritance, hand_over
from extruder_gateway.store.layout import Packed, RowLayout
from extruder_gateway.store.store import Store
from extruder_gateway.store.wiring import wiring_of

log = structlog.get_logger()

SAVE_EVERY_CYCLES = 5
# An error that lasts this long may lie in what the cycle has learned, which then starts afresh.
FRESH_START_AFTER_CYCLES = 10
# The longest that sessions and pages wait while many lines are stepped.
YIELD_EVERY_S = 0.01


class Readings(Protocol):
    def frame(self, line: str, now_s: float, /) -> Frame: ...

    def simulated(self, line: str, /) -> bool: ...


@dataclass(slots=True)
class _Station:
    line: LiveLine
    layout: RowLayout
    watch: ChangeWatch
    plc: PlcMemory
    failures: int = 0
    """Cycles in a row that raised an error."""
    is_unsaved: bool = False


class LineRunner:
    def __init__(self, live_lines: LiveLines, store: Store, readings: Readings) -> None:
        self._live_lines = live_lines
        self._store = store
        self._readings = readings
        self._stations: dict[str, _Station] = {}
        self._service_alarms: dict[AlarmKind, str | None] = {}

    @property
    def stops(self) -> dict[str, dict[str, Stop]]:
        """By line. What is put in these is saved with the line's state."""
        return {name: station.plc.stops for name, station in self._stations.items()}

    def configure(
        self, config: GatewayConfig, settings: Mapping[str, LineSettings], now: datetime
    ) -> None:
        """Between two cycles. A line whose settings are unchanged keeps its very cycle."""
        self.save_states(now)
        for station in self._stations.values():
            # An action since the last cycle belongs in the record under the old names.
            station.watch.notice_alarms(station.line.cycle.active_alarms, now)
        self._store.wiring = wiring_of(config.lines)
        unchanged = {n for n, old in self._stations.items() if old.line.settings == settings.get(n)}
        inherited = hand_over(self._store, settings, unchanged, now)
        self._stations = {
            name: self._station(config.lines[name], new, inherited[name], config.plant_units)
            for name, new in settings.items()
        }
        self._store.history.limits = config.history
        self._live_lines.replace(config, {name: each.line for name, each in self._stations.items()})

    def set_service_alarm(self, kind: AlarmKind, message: str | None) -> None:
        if message != self._service_alarms.get(kind):
            self._service_alarms[kind] = message
            for station in self._stations.values():
                station.line.cycle.set_service_alarm(kind, message)

    def save_states(self, now: datetime) -> None:
        for station in self._stations.values():
            self._save(station, now)

    async def step(self, now_s: float, now: datetime) -> None:
        store = self._store
        now = now.replace(microsecond=now.microsecond // 1000 * 1000)
        self.set_service_alarm(AlarmKind.StorageFailed, store.problem)
        rows = []
        yield_at_s = time.monotonic() + YIELD_EVERY_S
        # Each line saves in its own turn, so that the cost is spread.
        for turn, station in enumerate(self._stations.values(), store.next_number):
            rows.append(self._step_line(station, now_s, now, turn % SAVE_EVERY_CYCLES == 0))
            if time.monotonic() > yield_at_s:
                await asyncio.sleep(0)
                yield_at_s = time.monotonic() + YIELD_EVERY_S
        store.record_cycle(now, rows)
        self._live_lines.announce_cycle()

    def _step_line(self, station: _Station, now_s: float, now: datetime, save: bool) -> Packed:
        line = station.line
        frame, result = self._run_cycle(station, now_s)
        line.latest = Snapshot(self._store.next_number, now, frame, result)
        line.simulated = self._readings.simulated(line.name)
        if station.watch.notice(result, now) or save:
            self._save(station, now)
        return station.layout.pack(line.latest.readings, result.values, line.simulated)

    def _run_cycle(self, station: _Station, now_s: float) -> tuple[Frame, CycleResult]:
        line, frame = station.line, None
        try:
            frame = self._readings.frame(line.name, now_s)
            if station.failures == FRESH_START_AFTER_CYCLES:
                line.cycle = self._cycle(line.settings, line.cycle.state.without_private_parts())
            result = line.cycle.step(frame)
        except Exception:  # One line's error must not stop the others.
            if not station.failures:
                log.exception("cycle_failed", line=line.name)
            station.failures += 1
            frame = frame or Frame(now_s, {})
            return frame, failed_result(line.cycle, frame, line.latest)
        station.failures = 0
        return frame, result

    def _save(self, station: _Station, now: datetime) -> None:
        line, problem = station.line, None
        try:
            self._store.save_state(line.name, now, line.cycle.state)
        except (TypeError, ValueError):
            if not station.is_unsaved:
                log.exception("state_not_saved", line=line.name)
            problem = "An error in the gateway keeps this line's state from being saved."
        station.is_unsaved = problem is not None
        line.cycle.set_service_alarm(AlarmKind.CycleFailed, problem)

    def _cycle(self, settings: LineSettings, state: CycleState, downtime_s: float = 0.0) -> Cycle:
        cycle = Cycle(settings, state, downtime_s)
        for kind, message in self._service_alarms.items():
            cycle.set_service_alarm(kind, message)
        return cycle

    def _station(
        self, config: LineConfig, settings: LineSettings, inherited: Inheritance, units: Units
    ) -> _Station:
        name, plc = settings.name, inherited.state.plc
        old = self._stations.get(name)
        if old is not None and old.line.settings == settings and not inherited.is_altered:
            old.plc.address, old.plc.pressures = plc.address, plc.pressures
            cycle, plc = old.line.cycle, old.plc
        else:
            cycle = self._cycle(settings, inherited.state, inherited.downtime_s)
        line = LiveLine(name, config, settings, cycle, simulated=self._readings.simulated(name))
        layout = RowLayout(name, list(config.all_tags), cycle.outputs, self._store.wiring[name])
        watch = ChangeWatch(line, self._store, inherited.on_record, units)
        return _Station(line, layout, watch, plc)
