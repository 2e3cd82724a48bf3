"""One line's cycle: a frame of readings in, every output out."""

from collections.abc import Mapping
from typing import assert_never

from extruder_gateway.core import action_effects, actions
from extruder_gateway.core.alarms import Alarm, AlarmKind, Shelf
from extruder_gateway.core.feed_monitor import FeedMonitor
from extruder_gateway.core.frame import Absence, Frame, NoReading, Reading
from extruder_gateway.core.health import Fault
from extruder_gateway.core.outputs import LineOutputs, OutputTable, alarms_of
from extruder_gateway.core.pressure.monitor import PressureMonitor
from extruder_gateway.core.pressure.publishing import PressurePublisher
from extruder_gateway.core.product.sensor import ProductSensor
from extruder_gateway.core.result import CycleResult
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MANDREL_TURNS
from extruder_gateway.core.state import CycleState
from extruder_gateway.core.values import LineState, Value
from extruder_gateway.core.watched import watch

__all__ = ["Cycle", "CycleResult", "CycleState"]

# A longer hole in the frames was not watched, and counts towards no delay.
UNWATCHED_S = 600.0
# After a longer downtime, the line may have started or stopped.
LINE_UNCHANGED_S = 15.0
# The barrel has cooled or the melt has degraded, and the next run may be another job.
LONG_STOP_S = 1800.0
# Outlasts a pulse of the speed at standstill, which has no current.
INPUT_DELAY_S = 5.0
# An input that comes and goes raises one alarm.
INPUT_OFF_DELAY_S = 30.0


class Cycle:
    def __init__(
        self, settings: LineSettings, saved: CycleState | None = None, downtime_s: float = 0.0
    ) -> None:
        self.settings = settings
        self._table = OutputTable(settings)
        self.outputs = self._table.outputs
        self.state = state = saved or CycleState()
        state.clock_s += max(downtime_s, 0.0)
        state.drive.fit_to(settings.inputs)
        state.pressures.fit_to(settings, state.clock_s)
        state.marks.out_of_service = [
            n for n in state.marks.out_of_service if n in settings.pressures
        ]
        self.possible_alarms = state.alarms.fit_to(alarms_of(settings), settings.pressures)
        self.product = ProductSensor(settings.product, state.product) if settings.product else None
        self._monitor = PressureMonitor(settings, state.pressures, state.drive, state.alarms)
        self._publisher = PressurePublisher(settings, state.pressures, self._monitor, state.alarms)
        self._feed = FeedMonitor(settings, state.drive, state.alarms)
        if downtime_s > LINE_UNCHANGED_S:
            state.drive.line.forget()
        self._offset_s: float | None = None
        self._service_alarms: dict[AlarmKind, str] = {}

    @property
    def active_alarms(self) -> tuple[Alarm, ...]:
        """As of now, which may be before the first step or after an action."""
        return tuple(self.state.alarms.active.values())

    @property
    def shelves(self) -> list[Shelf]:
        """As of now, like `active_alarms`."""
        return self.state.alarms.shelves()

    def step(self, frame: Frame) -> CycleResult:
        state, monitor, publisher = self.state, self._monitor, self._publisher
        now_s, step_s = self._advance_clock(frame.time_s)
        drive, marks, readings = state.drive, state.marks, frame.readings
        drive.mandrel_is_wired = MANDREL_TURNS in readings
        if not drive.mandrel_is_wired and marks.entered_turns is not None:
            readings = {**readings, MANDREL_TURNS: marks.entered_turns}
        inputs = drive.step(
            readings,
            self.settings.inputs,
            now_s,
            step_s,
            monitor.diagnosis.load,
            monitor.objections,
        )
        line_state = drive.line.state
        monitor.step(now_s, step_s, readings, inputs, marks.out_of_service)
        pressures = publisher.publish(now_s, line_state, readings)
        in_range = monitor.in_training_range
        job = self.product.job if self.product else None
        feed = self._feed.step(now_s, step_s, inputs, pressures, job)
        product = None
        if self.product is not None:
            product = self.product.step(
                now_s, line_state, inputs, publisher.best, feed, frame.product, state.alarms
            )
            if self.settings.pressure_model is None:
                in_range = line_state is LineState.Running and bool(self.product.settings.model)
            in_range = in_range and self.product.in_training_range
            monitor.follow_job(self.product.job, now_s)
        watched = [
            watch(signal, readings.get(name), line_state, now_s, state.alarms)
            for name, signal in self.settings.watched.items()
        ]
        self._report_line_alarms(now_s, frame.readings)
        alarms = state.alarms.settle(now_s)
        names = " ".join([alarm.name for alarm in alarms if alarm.shelved_until_s is None])
        state.heartbeat += 1
        line = LineOutputs(
            state=Value(line_state.value),
            in_training_range=Value(in_range),
            pressure_model_stale=Value(state.pressures.staleness.stale),
            heartbeat=Value(state.heartbeat),
            alarms=Value(names),
        )
        return CycleResult(
            values=self._table.values(pressures, product, line, watched),
            alarms=alarms,
            time_s=now_s,
            line=line,
            pressures=pressures,
            product=product,
            inputs=inputs,
            entered={} if drive.mandrel_is_wired else {MANDREL_TURNS: marks.entered_turns},
            shelves=state.alarms.shelves(),
        )

    def apply(self, action: actions.Action) -> actions.Outcome:
        """Between two steps. Raises `RefusedError`, having changed nothing."""
        state = self.state
        if isinstance(action, actions.ProductAction):
            if self.product is None:
                raise actions.RefusedError("This line has no flow sensor.")
            return self.product.apply(action, state.clock_s)
        if isinstance(action, actions.ProcessAction):
            if self.product is not None:
                self.product.apply(action, state.clock_s)
            state.drive.feed.line_changed()
            self._monitor.line_changed(state.clock_s)
            return actions.Outcome("Recorded. Pressure levels are learned afresh as the line runs.")
        if isinstance(action, actions.TransducerAction):
            return action_effects.change_transducer(action, state, self._monitor)
        match action:
            case actions.MandrelSet():
                return action_effects.set_mandrel(action.turns, state, self.settings)
            case actions.AlarmAcknowledged():
                return action_effects.acknowledge(action.alarm, state, self._monitor)
            case actions.AlarmShelved():
                return action_effects.shelve(action, state, self.possible_alarms)
            case _:
                assert_never(action)

    def set_service_alarm(self, kind: AlarmKind, message: str | None) -> None:
        if message is None:
            self._service_alarms.pop(kind, None)
        else:
            self._service_alarms[kind] = message

    def _advance_clock(self, frame_time_s: float) -> tuple[float, float]:
        state, line = self.state, self.state.drive.line
        if self._offset_s is None:
            self._offset_s = state.clock_s - frame_time_s
        step_s = max(frame_time_s + self._offset_s - state.clock_s, 0.0)
        state.clock_s += step_s
        if step_s > UNWATCHED_S:
            step_s = 0.0
            line.forget()
        if line.last_running_s is not None and state.clock_s - line.last_running_s > LONG_STOP_S:
            line.last_running_s = None
            state.drive.feed.line_changed()
            self._monitor.line_changed(state.clock_s, another_run=True)
        return state.clock_s, step_s

    def _report_line_alarms(self, now_s: float, readings: Mapping[str, Reading]) -> None:
        alarms = self.state.alarms
        for reading in readings.values():
            if isinstance(reading, NoReading) and reading.absence is Absence.NO_CONNECTION:
                message = f"No readings: {reading.reason}."
                alarms.report(now_s, AlarmKind.PlcDisconnected, "", message)
                break
        for name, sensor in self.state.drive.inputs.items():
            fault = sensor.diagnosis.worst()
            if fault is not None and fault is not Fault.GLITCH:
                message = f"{name}: {sensor.diagnosis.verdict()[1]}"
                delay_s = 0.0 if fault is Fault.IMPOSSIBLE else INPUT_DELAY_S
                alarms.report(
                    now_s,
                    AlarmKind.InputFailed,
                    name,
                    message,
                    on_delay_s=delay_s,
                    off_delay_s=INPUT_OFF_DELAY_S,
                )
        for kind, message in self._service_alarms.items():
            alarms.report(now_s, kind, "", message)
