"""One cycle of a line's pressures: the detectors, then the guard, then the estimator."""

from collections.abc import Collection, Mapping

from extruder_gateway.core.alarms import Alarm, AlarmKind, AlarmList
from extruder_gateway.core.drive import Drive
from extruder_gateway.core.frame import Reading
from extruder_gateway.core.health import Evidence, Fault, Trust, works
from extruder_gateway.core.inputs import FAILED
from extruder_gateway.core.pressure.added_causes import added_causes
from extruder_gateway.core.pressure.baseline import NEAR_TRAINED, Baseline
from extruder_gateway.core.pressure.diagnosis import LineDiagnosis
from extruder_gateway.core.pressure.downhill import floor_bar
from extruder_gateway.core.pressure.estimate import Moment
from extruder_gateway.core.pressure.estimator.estimator import Estimator
from extruder_gateway.core.pressure.estimator.priors import settings_of
from extruder_gateway.core.pressure.guard.guard import Guard
from extruder_gateway.core.pressure.hidden_pressure import HiddenPressure
from extruder_gateway.core.pressure.networks import Networks
from extruder_gateway.core.pressure.screen import Screen
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MANDREL_TURNS, MOTOR_CURRENT, SCREW_SPEED, PressureSignal
from extruder_gateway.core.timing import held
from extruder_gateway.core.values import LineState, Value

# Without a speed, the one that is assumed may be this far out, as in `Relations.extrapolation`.
UNKNOWN_SPEED = 0.5
# A new material reaches the current first, and has washed through to the die by then.
BLAME_CURRENT_AFTER_REVOLUTIONS = 130.0


class PressureMonitor:
    def __init__(
        self, settings: LineSettings, state: PressureState, drive: Drive, alarms: AlarmList
    ) -> None:
        self._settings, self._state, self._drive = settings, state, drive
        self._baseline = baseline = Baseline(settings)
        model = settings.pressure_model
        self._networks = Networks(model, settings.inputs) if model else None
        mandrel = model.relations.mandrel_turns if model else None
        self._middle_turns = (mandrel.low + mandrel.high) / 2 if mandrel else None
        self.diagnosis = LineDiagnosis(settings, state.diagnosis, drive)
        self.guard = Guard(settings.pressures, settings.inputs, state.guard, alarms)
        self.estimator = Estimator(settings, baseline, state.estimator)
        self.objections: dict[str, Evidence] = {}
        """What the pressures say against the machine's inputs."""
        self.networks: Mapping[str, float] = {}
        self.in_training_range = False

    def step(
        self,
        now_s: float,
        step_s: float,
        readings: Mapping[str, Reading],
        inputs: Mapping[str, Value],
        out_of_service: Collection[str],
    ) -> None:
        state, drive, estimator = self._state, self._drive, self.estimator
        line_state, transducers = drive.line.state, state.diagnosis.transducers
        speed_rpm = drive.speed_rpm or self._baseline.middle_rpm
        turns = inputs.get(MANDREL_TURNS, FAILED).value
        turns = turns if isinstance(turns, float) else state.mandrel.agreed_turns
        baselines = self._baseline.at(speed_rpm, turns)
        self.diagnosis.step(
            now_s,
            step_s,
            readings,
            inputs,
            baselines,
            out_of_service=out_of_service,
            estimates=estimator.estimates,
            comparisons=estimator.comparisons,
        )
        possible = {n: each.reading for n, each in transducers.items() if each.reading is not None}
        for name in (SCREW_SPEED, MOTOR_CURRENT):
            if name in inputs and (reading := drive.inputs[name].reading) is not None:
                possible[name] = reading
        self.guard.watch(now_s, step_s, line_state, possible)

        self.networks, self.in_training_range = {}, False
        if line_state is LineState.Running and transducers:
            self._estimate(now_s, step_s, inputs, baselines, speed_rpm, turns)
        else:
            estimator.rest(now_s, stopped=line_state is not LineState.Disconnected)
            state.estimator.zeros = {
                n: t.detectors.standstill.zero_bar for n, t in transducers.items()
            }
        for name, transducer in transducers.items():
            if line_state is LineState.Stopped:
                transducer.last_alive = None
            elif transducer.reading is not None and name not in out_of_service:
                transducer.note_reading()
            elif transducer.last_alive is not None and name in estimator.estimates:
                estimator.carry_on_from(name, transducer.last_alive, now_s)
                transducer.last_alive = None
        self._object_to_inputs(step_s, speed_rpm)
        added = {}
        for name, hidden in state.hidden.items():
            signal, transducer = self._settings.pressures[name], transducers[name]
            hidden_bar = hidden.step(
                transducer,
                estimator.comparisons.get(name),
                signal.alarm_high or 0.0,
                baselines[name],
                step_s,
            )
            unseen = name in self.guard.unseen
            added[name] = added_causes(
                signal, transducer, estimator, line_state, hidden_bar, self.floor_bar, unseen=unseen
            )
        self.guard.report(now_s, step_s, added)

    def floor_bar(self, signal: PressureSignal) -> float:
        transducers, usual = self._state.diagnosis.transducers, self.diagnosis.load.expected
        return floor_bar(signal, self._settings.pressures, transducers, usual)

    def line_changed(self, now_s: float, *, another_run: bool = False) -> None:
        """After a long stop, or a change of screen, die or material."""
        self.estimator.line_changed(now_s, another_run=another_run)
        self.guard.line_changed()
        self.diagnosis.line_changed()
        self._state.screen = Screen()
        for hidden in self._state.hidden.values():
            hidden.sag.line_changed()

    def follow_job(self, job: str | None, now_s: float) -> None:
        """What is learned is kept for each product and die."""
        if job is not None and job != self._state.estimator.job:
            known = self.estimator.change_job(job)
            self.line_changed(now_s, another_run=known)

    def replaced(self, name: str) -> None:
        self._state.diagnosis.transducers[name].replaced()
        self.guard.replaced(name)
        self._recalibrated(name)

    def zeroed(self, name: str) -> None:
        self._state.diagnosis.transducers[name].zeroed()
        self.guard.recalibrated(name)
        self._recalibrated(name)

    def acknowledged(self, alarm: Alarm) -> None:
        transducer = self._state.diagnosis.transducers.get(alarm.subject)
        if transducer is None:
            return
        if alarm.kind is AlarmKind.HighPressure:
            broken = transducer.is_known_broken()
            seen = self.guard.acknowledge(alarm.subject, known_broken=broken)
        else:
            unlimited = self._settings.pressures[alarm.subject].alarm_high is None
            seen = unlimited and alarm.kind is AlarmKind.TransducerSuspect
        if seen:
            transducer.detectors.range.release_peak()

    def _recalibrated(self, name: str) -> None:
        self._state.diagnosis.usual.watched_s.pop(name, None)
        self.estimator.recalibrated(name)
        if name in self._state.hidden:
            self._state.hidden[name] = HiddenPressure()

    def _estimate(
        self,
        now_s: float,
        step_s: float,
        inputs: Mapping[str, Value],
        baselines: Mapping[str, float],
        speed_rpm: float,
        turns: float | None,
    ) -> None:
        state, trusted = self._state, self.diagnosis.trusted
        untrained_by = self._baseline.extrapolation(speed_rpm, turns)
        if self._networks is not None:
            self.networks, inside = self._networks.predict(inputs)
            self.in_training_range = untrained_by < NEAR_TRAINED and (inside or not self.networks)
        if self.guard.unproven:
            trusted = {n: bar for n, bar in trusted.items() if n not in self.guard.unproven}
        doubted, began_s = {}, {}
        for name in self._baseline.names:
            if name not in trusted:
                sensor = state.diagnosis.transducers.get(name) or self._drive.inputs[name]
                if sensor.reading is not None and sensor.diagnosis.trust() is Trust.COMPARED:
                    doubted[name] = sensor.reading
                if (since_s := sensor.diagnosis.began_s()) is not None:
                    began_s[name] = since_s
        origin = state.mandrel.first_turns if self._middle_turns is None else self._middle_turns
        self.estimator.step(
            Moment(
                now_s,
                step_s,
                trusted,
                doubted,
                began_s,
                baselines,
                settings_of(speed_rpm, 0.0 if turns is None or origin is None else turns - origin),
                self.networks,
                untrained_by + UNKNOWN_SPEED * (inputs[SCREW_SPEED].value is None),
                self.diagnosis.producing,
            )
        )
        if screen_rise := self.estimator.screen_rise:
            state.screen.update(screen_rise)
        if self._networks is not None and self.in_training_range and not state.screen.clogging:
            state.staleness.step(self.networks, trusted, self._networks.held_out_bar, step_s)

    def _object_to_inputs(self, step_s: float, speed_rpm: float) -> None:
        state, diagnosis, self.objections = self._state, self.diagnosis, {}
        if mandrel := self._drive.inputs.get(MANDREL_TURNS):
            rpm = speed_rpm if diagnosis.producing else None
            if wrong := state.mandrel.step(
                mandrel.reading, self._baseline, rpm, diagnosis.trusted, diagnosis.load, step_s
            ):
                self.objections[MANDREL_TURNS] = wrong
        current = self.estimator.comparisons.get(MOTOR_CURRENT)
        at_odds = current is not None and current.at_odds and not current.rivals
        state.current_at_odds_s = held(state.current_at_odds_s, at_odds, step_s)
        if current is None or state.current_at_odds_s is None:
            self.objections[MOTOR_CURRENT] = works(Fault.AT_ODDS)
        elif state.current_at_odds_s * speed_rpm / 60 >= BLAME_CURRENT_AFTER_REVOLUTIONS:
            reason = f"Is {current.share:+.0%} off, while the pressures and speed agree."
            self.objections[MOTOR_CURRENT] = Evidence(
                Fault.AT_ODDS, f"{reason} Check the drive's current output.", current.agreed_s_ago
            )
