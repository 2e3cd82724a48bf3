"""Judges every transducer of a line in one cycle, and estimates each from the rest."""

from collections.abc import Mapping

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.faults import Fault
from extruder_gateway.core.frame import NoReading, Reading
from extruder_gateway.core.inputs import Input
from extruder_gateway.core.pressure import jumps, standstill
from extruder_gateway.core.pressure.estimator import Estimate, Estimator
from extruder_gateway.core.pressure.load import Load, load_of, unmodelled_baseline
from extruder_gateway.core.pressure.review import REVIEW_S, Review
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.pressure.under_load import ChecksUnderLoad
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED
from extruder_gateway.core.values import LineState, Value

# Settings this little outside the trained ones still count as known.
NEAR_TRAINED = 0.1
# A turning screw draws at least its motor's magnetising current.
NO_CURRENT = 0.1
# Without a speed, the one that is assumed may be this far out, as in `Relations.extrapolation`.
UNKNOWN_SPEED = 0.5
# The schedule jitters, and a review must not slip by a cycle for it.
JITTER_S = 0.1


class PressureMonitor:
    def __init__(self, settings: LineSettings, state: PressureState, drive: Drive) -> None:
        self._settings, self._state, self._drive = settings, state, drive
        self._signals = settings.pressures
        model = settings.pressure_model
        self._relations = relations = model.relations if model else None
        responses = relations.responses if relations else {}
        self._unmodelled = [n for n in (*self._signals, MOTOR_CURRENT) if n not in responses]
        self._checks = ChecksUnderLoad(self._signals, responses, state)
        self._estimator: Estimator | None = None
        if relations is not None:
            self._estimator = Estimator(relations, self._signals, state.estimator)
            signals = {**settings.inputs, **settings.pressures}
            self._review = Review(relations, self._estimator, signals, state, drive)
        self.estimates: dict[str, Estimate] = {}
        self.near_trained = True

    @property
    def usual_rpm(self) -> float:
        if self._drive.speed_rpm is not None:
            return self._drive.speed_rpm
        if self._relations is None:
            return self._settings.inputs[SCREW_SPEED].high / 2
        return (self._relations.speed_rpm.low + self._relations.speed_rpm.high) / 2

    def read(self, readings: Mapping[str, Reading], step_s: float, *, connected: bool) -> None:
        for name, transducer in self._state.transducers.items():
            reading = readings.get(name)
            # Losing the whole line says nothing about a transducer.
            unknown = not connected and isinstance(reading, NoReading)
            transducer.read(None if unknown else reading, self._signals[name], step_s)

    def load(self, inputs: Mapping[str, Value]) -> Load:
        baselines = self._baselines(self.usual_rpm, self._drive.mandrel_turns(inputs))
        return load_of(self._state.usual, baselines, self._evidence(inputs))

    def forget_levels(self) -> None:
        self._state.forget_process()
        self.levels_changed()

    def levels_changed(self) -> None:
        if self._estimator is not None:
            self._estimator.levels_changed()

    def judge(self, now_s: float, step_s: float, inputs: dict[str, Value]) -> None:
        """Marks the current as failed in `inputs`, where the speed contradicts it."""
        line_state, transducers = self._drive.line.state, self._state.transducers
        if line_state is LineState.Running:
            jumps.watch_all(transducers, self._signals, step_s)
            self._judge_running(now_s, step_s, inputs)
            return
        self.estimates = {}
        self._state.estimator.restart_smoothing()
        self._state.since_review_s = 0.0
        for transducer in transducers.values():
            transducer.unload()
        if line_state is LineState.Stopped:
            jumps.watch_all(transducers, self._signals, step_s)
            standstill.watch_all(transducers, self._signals, step_s)
        else:
            # A real cold start drives one transducer far up while its neighbours stay put.
            for transducer in transducers.values():
                transducer.before_jump = transducer.pinned_s = transducer.high_at_rest_s = None

    def _judge_running(self, now_s: float, step_s: float, inputs: dict[str, Value]) -> None:
        speed_rpm, turns = self.usual_rpm, self._drive.mandrel_turns(inputs)
        extrapolation = self._relations.extrapolation(speed_rpm, turns) if self._relations else 0.0
        self.near_trained = extrapolation < NEAR_TRAINED
        if inputs[SCREW_SPEED].value is None:
            extrapolation += UNKNOWN_SPEED
        baselines = self._baselines(speed_rpm, turns)
        self._watch_current(inputs, baselines)
        evidence = self._evidence(inputs)
        load = load_of(self._state.usual, baselines, evidence)
        familiar = extrapolation < NEAR_TRAINED
        if self._checks.run(load, self.estimates, speed_rpm, step_s, familiar=familiar):
            evidence = self._evidence(inputs)
        self._checks.learn_usual(baselines, evidence, step_s)
        if self._estimator is None:
            return

        state, estimator = self._state, self._estimator
        modelled = [baselines[name] for name in estimator.names]
        healthy = tuple([name in evidence for name in estimator.names])
        estimator.observe(
            modelled, evidence if all(healthy) else evidence | self._doubted(), step_s
        )
        state.since_review_s += step_s
        # The first levels are wanted soon.
        period_s = REVIEW_S if state.reference.level else REVIEW_S / 2
        ceilings = None
        if state.since_review_s >= period_s - JITTER_S:
            ceilings = self._review.run(now_s, state.since_review_s, healthy, extrapolation)
            state.since_review_s = 0.0
        self.estimates = estimator.estimate(now_s, healthy, extrapolation)
        if ceilings is not None:
            state.unseen_bar = {n: bar - self.estimates[n].bar for n, bar in ceilings.items()}

    def _baselines(self, speed_rpm: float, turns: float | None) -> dict[str, float]:
        baselines = {}
        if self._relations is not None:
            modelled = self._relations.baselines(speed_rpm, turns)
            baselines = dict(zip(self._relations.responses, modelled, strict=True))
        for name in self._unmodelled:
            baselines[name] = unmodelled_baseline(speed_rpm)
        return baselines

    def _evidence(self, inputs: Mapping[str, Value]) -> dict[str, float]:
        evidence = {
            name: transducer.reading
            for name, transducer in self._state.transducers.items()
            if transducer.reading is not None and transducer.is_evidence
        }
        current = inputs.get(MOTOR_CURRENT)
        if current is not None and isinstance(current.value, float):
            evidence[MOTOR_CURRENT] = current.value
        return evidence

    def _doubted(self) -> dict[str, float]:
        sensors: dict[str, Transducer | Input] = {**self._state.transducers, **self._drive.inputs}
        return {
            n: s.reading
            for n, s in sensors.items()
            if s.findings.only_disagrees and s.reading is not None
        }

    def _watch_current(self, inputs: dict[str, Value], baselines: Mapping[str, float]) -> None:
        current, usual = self._drive.inputs.get(MOTOR_CURRENT), self._state.usual.get(MOTOR_CURRENT)
        if current is None or current.reading is None or usual is None:
            return
        none = current.reading < NO_CURRENT * usual.ratio * baselines[MOTOR_CURRENT]
        if none and inputs[SCREW_SPEED].value is not None:
            reason = "Reads no current while the screw turns. Check the drive's current output."
            current.findings.add(Fault.CONTRADICTED, reason)
        elif current.findings.found:
            current.findings.remove(Fault.CONTRADICTED)
        else:
            return
        inputs[MOTOR_CURRENT] = current.value()
