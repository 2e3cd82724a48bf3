"""Watches every pressure that has a limit, in every state of the line.

Others may add a cause for alarm, or distrust a transducer. Nothing can take a cause away.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from extruder_gateway.core.alarms import AlarmKind, AlarmList, alarm_name
from extruder_gateway.core.line_state import TURNING
from extruder_gateway.core.pressure.guard.latches import HIGH, Latches
from extruder_gateway.core.pressure.guard.proof import HOLDS, NOTHING, Proof
from extruder_gateway.core.pressure.guard.track import Track
from extruder_gateway.core.pressure.guard.witnesses import implied_bar, renewed
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED, PressureSignal, Signal
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import LineState

# Longer than a lost sample, a pulse of the speed, or a healthy transducer's answer to a start.
DELAY_S = 5.0
# Longer than a screen changer's dip. Not waited for this close to the limit.
DIP_S, NEAR_LIMIT = 15.0, 0.9
# On a real line the load led the pressure by half a minute.
LOAD_DELAY_S = 40.0
# The running current outlasts a ramp down, and follows a change over a quarter of an hour.
KEPT_CURRENT = 0.999
# Each recorded change lets a usual pressure be this share of what it was.
ANOTHER_JOB = 0.8
# A gateway that joins a running line takes its first notes after this long.
FIRST_NOTE_S = 5.0


class AddedCauses(NamedTuple):
    """What the detectors and the estimator have to add for one pressure."""

    distrusted: bool = False
    estimated: str | None = None
    unmonitored: str | None = None


@dataclass(slots=True)
class Watch:
    proof: Proof = field(default_factory=Proof)
    latches: Latches = field(default_factory=Latches)
    noted: dict[str, float] = field(default_factory=dict)
    """Every signal, from when this one last proved itself."""
    vouched_s: float | None = None
    unvouched_s: float | None = None
    left_behind_s: float | None = None
    last_vouched_bar: float = 0.0
    dismissed: bool = False
    """An operator has acknowledged that its reading off the scale is a broken wire."""


@dataclass(slots=True)
class GuardState:
    tracks: dict[str, Track] = field(default_factory=dict)
    watches: dict[str, Watch] = field(default_factory=dict)
    running_current: float | None = None

    def rename(self, names: Mapping[str, str]) -> None:
        """`names` has each pressure that stays, with its new name."""
        names = {SCREW_SPEED: SCREW_SPEED, MOTOR_CURRENT: MOTOR_CURRENT, **names}
        self.tracks = {names[n]: track for n, track in self.tracks.items() if n in names}
        self.watches = {names[n]: watch for n, watch in self.watches.items() if n in names}
        for watch in self.watches.values():
            watch.noted = {names[n]: bar for n, bar in watch.noted.items() if n in names}


class Guard:
    def __init__(
        self,
        pressures: Mapping[str, PressureSignal],
        inputs: Mapping[str, Signal],
        state: GuardState,
        alarms: AlarmList,
    ) -> None:
        self._pressures, self._state, self._alarms = pressures, state, alarms
        loads = {name: inputs[name] for name in (SCREW_SPEED, MOTOR_CURRENT) if name in inputs}
        self._spans = {name: signal.span for name, signal in {**pressures, **loads}.items()}
        self._turning_rpm = TURNING * inputs[SCREW_SPEED].high
        self._limits = {n: s.alarm_high for n, s in pressures.items() if s.alarm_high is not None}
        remembers = bool(state.tracks)
        state.tracks = {name: state.tracks.get(name) or Track() for name in self._spans}
        for alarm in alarms.overpressures():
            # What raised it is forgotten, so its end cannot be seen either.
            forgotten = not remembers and alarm.kind is not HIGH
            if forgotten and not alarm.acknowledged:
                alarms.hold(alarm)
        state.watches = {name: state.watches.get(name) or Watch() for name in self._limits}
        self._causes: dict[str, tuple[str | None, str | None]] = {}
        self._readings: Mapping[str, float] = {}
        self._line_state = LineState.Disconnected
        self.unproven: set[str] = set()
        """Those that have a reading, and have not shown that it would follow a rise."""
        self.unseen: set[str] = set()
        """Those that have been unproven or without a reading for longer than is bridged."""

    def watch(
        self, now_s: float, step_s: float, line_state: LineState, readings: Mapping[str, float]
    ) -> None:
        """`readings` are all that are possible, of the pressures, the speed and the current."""
        state = self._state
        self._readings, self._line_state = readings, line_state
        self.unproven.clear()
        self.unseen.clear()
        if not state.watches:
            return
        witnesses, unbroken = {}, set()
        for name, value in readings.items():
            track = state.tracks[name]
            if track.update(value, now_s, self._spans[name]):
                unbroken.add(name)
            if track.leapt_above is None or name not in self._pressures:
                witnesses[name] = track
        speed = state.tracks[SCREW_SPEED]
        current = witnesses.get(MOTOR_CURRENT)
        at_rest = self._is_at_rest(readings.get(SCREW_SPEED, 0.0), current)
        for name, watch in state.watches.items():
            reading, track = readings.get(name), state.tracks[name]
            if reading is not None and reading < self._pressures[name].high:
                watch.dismissed = False
            if reading is not None and at_rest:
                watch.proof.rest(reading)
            elif reading is not None and line_state is not LineState.Disconnected:
                watch.proof.step(
                    track,
                    speed,
                    current,
                    witnesses.values(),
                    self._limits[name],
                    watched=name in unbroken,
                )
            vouched = reading is not None and watch.proof.proven and not watch.dismissed
            if reading is not None and not watch.proof.proven:
                self.unproven.add(name)
            if vouched:
                watch.last_vouched_bar = track.recent if track.leapt_above is None else 0.0
            watch.vouched_s = held(watch.vouched_s, vouched, step_s)
            turning = line_state is not LineState.Disconnected and not at_rest
            watch.unvouched_s = held(watch.unvouched_s, turning and not vouched, step_s)
            if watch.unvouched_s is not None and watch.unvouched_s >= self._delay_s(name, watch):
                self.unseen.add(name)
            self._causes[name] = (
                self._left_behind(name, watch, witnesses, step_s),
                self._unwatched(name, witnesses) if name in self.unseen else None,
            )

    def report(self, now_s: float, step_s: float, from_others: Mapping[str, AddedCauses]) -> None:
        alarms, connected = self._alarms, self._line_state is not LineState.Disconnected
        for name, watch in self._state.watches.items():
            signal, reading, latches = (
                self._pressures[name],
                self._readings.get(name),
                watch.latches,
            )
            added = from_others.get(name) or AddedCauses()
            estimated, unmonitored = self._causes[name]
            estimated, unmonitored = estimated or added.estimated, unmonitored or added.unmonitored
            latches.is_over = (
                reading is not None and reading > self._limits[name] and not watch.dismissed
            )
            if not (alarms.active or latches.is_over or estimated or unmonitored):
                latches.needs_operator = False
                continue
            failed = added.distrusted or name in self.unseen
            if failed and signal.after_screen:
                unmonitored = unmonitored or self._exposed(name)
            believed = reading is not None and not failed and watch.unvouched_s is None
            latches.hold_high(signal, step_s if believed else None, alarms, now_s, failed=failed)
            watched_s = step_s if connected else None
            latches.hold(
                AlarmKind.HighPressureEstimated, signal, estimated, watched_s, alarms, now_s
            )
            latches.hold(
                AlarmKind.PressureUnmonitored, signal, unmonitored, watched_s, alarms, now_s
            )

    def acknowledge(self, name: str, *, known_broken: bool) -> bool:
        """Returns whether that has ended `HighPressure`, which readings could not."""
        watch = self._state.watches.get(name)
        if watch is None or not watch.latches.needs_operator:
            return False
        if watch.latches.is_over:
            off_scale = self._state.tracks[name].last >= self._pressures[name].high
            if not (known_broken and off_scale):
                return False
            watch.dismissed = True
        watch.latches.needs_operator = watch.latches.is_over = False
        self._alarms.drop(alarm_name(HIGH, name))
        return True

    def line_changed(self) -> None:
        """Another die or material may need far less pressure. Each record allows for less."""
        for watch in self._state.watches.values():
            watch.proof.usual_per_root_rpm *= ANOTHER_JOB

    def recalibrated(self, name: str) -> None:
        """Its earlier readings are no longer comparable, as a witness. An alarm keeps them."""
        for other, watch in self._state.watches.items():
            if other != name and watch.left_behind_s is None:
                watch.noted.pop(name, None)

    def replaced(self, name: str) -> None:
        """The new transducer is met as at first contact, and its readings may end an alarm."""
        self.recalibrated(name)
        self._state.tracks[name].read_s = None
        if watch := self._state.watches.get(name):
            watch.latches.needs_operator, watch.unvouched_s = False, None

    def _is_at_rest(self, speed_rpm: float, current: Track | None) -> bool:
        """A speed that reads zero while the motor still works is not believed."""
        state = self._state
        if self._line_state is LineState.Running and current is not None:
            state.running_current = max(
                current.recent, (state.running_current or 0.0) * KEPT_CURRENT
            )
        if self._line_state is not LineState.Stopped or speed_rpm > self._turning_rpm:
            return False
        working = current and state.running_current and current.last > HOLDS * state.running_current
        return not working

    def _left_behind(
        self, name: str, watch: Watch, witnesses: Mapping[str, Track], step_s: float
    ) -> str | None:
        signal, limit, track = self._pressures[name], self._limits[name], self._state.tracks[name]
        reading = None if watch.vouched_s is None else track.now
        suspected = lasted(watch.left_behind_s, DELAY_S)
        implied, witness = implied_bar(
            signal, reading, watch.noted, witnesses, self._pressures, suspected=suspected
        )
        by_pressure = witness in self._pressures
        # A real cold start drives one transducer far up while its neighbours stay put.
        if self._line_state is LineState.Running and lasted(
            watch.vouched_s, 0.0 if watch.noted else FIRST_NOTE_S
        ):
            watch.noted = renewed(watch.noted, signal, watch.proof, witnesses, outrun=by_pressure)
        watch.left_behind_s = held(watch.left_behind_s, implied > limit, step_s)
        delay_s = DELAY_S if by_pressure or reading is None else LOAD_DELAY_S
        if not lasted(watch.left_behind_s, 0.0 if name in self.unseen else delay_s):
            return None
        by = witness if by_pressure else "the motor's load"
        return f"{name} may be over its limit of {limit:g} bar, going by {by}."

    def _exposed(self, name: str) -> str | None:
        """Only the die's own transducer tells a blocked die from a clogged screen."""
        for other, limit in self._limits.items():
            if self._readings.get(other, 0.0) > max(limit, self._limits[name]) and other != name:
                return (
                    f"{name} has no healthy reading, and {other} is over its limit. "
                    "A blocked die would go unseen."
                )
        return None

    def _delay_s(self, name: str, watch: Watch) -> float:
        near = watch.last_vouched_bar > NEAR_LIMIT * self._limits[name]
        return DIP_S if watch.proof.fell and not near else DELAY_S

    def _unwatched(self, name: str, witnesses: Mapping[str, Track]) -> str | None:
        loaded = NOTHING * self._limits[name]
        if self._line_state is not LineState.Running:
            why = "nothing foresees a start"
        elif not any(
            n != name and n in self._pressures and t.now > loaded for n, t in witnesses.items()
        ):
            why = "no other pressure stands in for it"
        else:
            return None
        what = "has not moved under load" if name in self.unproven else "has no reading"
        return f"{name} {what}, and {why}. An overpressure would go unseen."
