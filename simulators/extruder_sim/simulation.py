"""A scenario played through the three layers: process, instruments, faults."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from extruder_sim.faults import FaultySensor, reading
from extruder_sim.gauges import UltrasonicGauge, WeighingFeeder
from extruder_sim.instruments import Instrument, PlcTag
from extruder_sim.process import upsets
from extruder_sim.process.plant import Plant
from extruder_sim.scenario import Change, Event, EventKind, Fault, Scenario, SetPoints, TagTreatment
from extruder_sim.signals import FEEDER, WALL_GAUGE


class RefusedError(ValueError):
    """A request that does not fit this line. Nothing was changed."""


@dataclass(frozen=True, slots=True)
class Step:
    time_s: int
    readings: dict[str, float | None]
    """None is a Bad status."""
    true: dict[str, float | None]
    """Pressures are means over a revolution. None is undefined, as a stopped line's weight is."""


class Simulation:
    def __init__(self, scenario: Scenario) -> None:
        self.profile = profile = scenario.line()
        self.time_s = 0
        self._seed = scenario.seed
        self._material = scenario.start.material or profile.materials[0]
        self._true_names = profile.true_names
        planned: list[Change | Event | Fault] = [
            *scenario.changes,
            *scenario.events,
            *scenario.faults,
        ]
        self._planned = deque(sorted(planned, key=lambda entry: entry.at_s))
        self._events: list[Event] = []
        self._faults: dict[str, list[FaultySensor]] = {name: [] for name in profile.spans}
        self._instruments = {name: self._instrument(name, scenario) for name in profile.spans}
        self._tags = {
            name: PlcTag(scenario.tags.get(name, TagTreatment())) for name in profile.spans
        }
        from_the_start = [event for event in scenario.events if event.at_s == 0]
        now = upsets.conditions(from_the_start, 0, self._material)
        self._plant = Plant(profile, scenario.plant, scenario.start, now, self._random("process"))
        if scenario.wall_gauge:
            self._plant.add_wall_gauge(scenario.wall_gauge.die_to_gauge_m)

    @property
    def set_points(self) -> SetPoints:
        return self._plant.set_points

    @property
    def events(self) -> list[Event]:
        return list(self._events)

    @property
    def faults(self) -> list[Fault]:
        return [sensor.fault for sensors in self._faults.values() for sensor in sensors]

    @property
    def next_fault(self) -> Fault | None:
        return next((entry for entry in self._planned if isinstance(entry, Fault)), None)

    def apply(self, request: SetPoints | Event | Fault) -> None:
        """Begin it now, whatever its `at_s`. It replaces one of its kind that is under way."""
        for key, why in request.problems(self.profile):
            raise RefusedError(f"{key}: {why}")
        if isinstance(request, Event):
            self.clear_events(request.kind)
        elif isinstance(request, Fault):
            sensors = self._faults[request.signal]
            sensors[:] = [each for each in sensors if each.fault.kind is not request.kind]
        self._begin(request.model_copy(update={"at_s": self.time_s}))

    def clear_faults(self, signal: str | None = None) -> None:
        if signal is not None and signal not in self._faults:
            raise RefusedError(f'There is no signal "{signal}". Use {", ".join(self._faults)}.')
        for name, sensors in self._faults.items():
            if signal in (None, name):
                sensors.clear()

    def clear_events(self, kind: str | None = None) -> None:
        if kind is not None and kind not in list(EventKind):
            raise RefusedError(f'There is no event "{kind}". Use {", ".join(EventKind)}.')
        self._events = [event for event in self._events if kind not in (None, event.kind)]

    def step(self) -> Step:
        time_s = self.time_s
        while self._planned and self._planned[0].at_s <= time_s:
            self._begin(self._planned.popleft())
        self._events = [
            each for each in self._events if time_s < each.at_s + upsets.duration_s(each)
        ]
        true = self._plant.step(time_s, upsets.conditions(self._events, time_s, self._material))

        readings = {}
        rpm = true["screw_speed"] or 0.0
        for name, span in self.profile.spans.items():
            sensors = self._faults[name]
            if sensors:
                sensors[:] = [each for each in sensors if time_s < _end_s(each.fault)]
            sensed = self._plant.wall_at_gauge_mm if name == WALL_GAUGE else true[name]
            healthy = self._instruments[name].sample(sensed or 0.0, rpm)
            readings[name] = reading(healthy, span, sensors, self._tags[name], time_s)
        self.time_s += 1
        return Step(time_s, readings, {name: true[name] for name in self._true_names})

    def _instrument(
        self, name: str, scenario: Scenario
    ) -> Instrument | WeighingFeeder | UltrasonicGauge:
        span, random = self.profile.spans[name], self._random(name)
        if scenario.feeder and name == FEEDER:
            return WeighingFeeder(scenario.feeder, span, random)
        if scenario.wall_gauge and name == WALL_GAUGE:
            return UltrasonicGauge(scenario.wall_gauge, random)
        return Instrument(name, span, scenario.plant, random)

    def _begin(self, entry: SetPoints | Event | Fault) -> None:
        if isinstance(entry, SetPoints):
            self._plant.adjust(entry)
        elif isinstance(entry, Event):
            if entry.kind is EventKind.SCREEN_CHANGE:
                self.clear_events(EventKind.SCREEN_CLOG)
            self._events.append(entry)
        else:
            random = self._random(f"{entry.signal} {entry.kind} {self.time_s}")
            sensor = FaultySensor(entry, self.profile.spans[entry.signal], random)
            self._faults[entry.signal].append(sensor)

    def _random(self, purpose: str) -> Random:
        """A stream for each purpose, so that a fault disturbs no other draw."""
        return Random(f"{self._seed} {purpose}")


def _end_s(fault: Fault) -> float:
    return fault.at_s + (fault.duration_s or math.inf)


def run(scenario: Scenario) -> Iterator[Step]:
    simulation = Simulation(scenario)
    for _ in range(scenario.duration_s):
        yield simulation.step()
