"""Judges every transducer of a line in one cycle, and estimates each from the rest."""

from collections.abc import Mapping

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.faults import Fault
from extruder_gateway.core.frame import NoReading, Reading
from extruder_gateway.core.pressure import beat, collapse, frozen, jumps, standstill
from extruder_gateway.core.pressure.estimator import Estimate, Estimator
from extruder_gateway.core.pressure.load import Load, learn_usual, load_of, unmodelled_baseline
from extruder_gateway.core.pressure.review import REVIEW_S, Review
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED
from extruder_gateway.core.values import LineState, Value

# Settings this little outside the trained ones still count as known.
NEAR_TRAINED = 0.1
# A turning screw draws at least its motor's magnetising current.
NO_CURRENT = 0.1
# Without a speed, the one that is assumed may be this far out, as in `Relations.extrapolation`.
UNKNOWN_SPEED = 0.3


class PressureMonitor:
    def __init__(self, settings: LineSettings, state: PressureState, drive: Drive) -> None:
        self._settings, self._state, self._drive = settings, state, drive
        self._signals = settings.pressures
        self._model = model = settings.pressure_model
        self._responses = model.relations.responses if model else {}
        self._unmodelled = [n for n in (*self._signals, MOTOR_CURRENT) if n not in self._responses]
        self._noisy = [n for n, r in self._responses.items() if r.noisy and n in self._signals]
        self._estimator: Estimator | None = None
        if model is not None:
            after_screen = [name for name, signal in self._signals.items() if signal.after_screen]
            self._estimator = Estimator(model.relations, after_screen, state.estimator)
            signals = {**settings.inputs, **settings.pressures}
            self._review = Review(model.relations, self._estimator, signals, state, drive)
        self.estimates: dict[str, Estimate] = {}
        self.extrapolation = 0.0

    @property
    def usual_rpm(self) -> float:
        if self._drive.speed_rpm is not None:
            return self._drive.speed_rpm
        if self._model is None:
            return self._settings.inputs[SCREW_SPEED].high / 2
        trained = self._model.relations.speed_rpm
        return (trained.low + trained.high) / 2

    def read(self, readings: Mapping[str, Reading], step_s: float, *, connected: bool) -> None:
        for name, transducer in self._state.transducers.items():
            reading = readings.get(name)
            # Losing the whole line says nothing about a transducer.
            unknown = not connected and isinstance(reading, NoReading)
            transducer.read(None if unknown else reading, self._signals[name], step_s)

    def load(self, inputs: Mapping[str, Value]) -> Load:
        return load_of(self._state.usual, self._baselines(inputs), self._evidence(inputs))

    def forget_levels(self) -> None:
        self._state.forget_process()
        self.levels_changed()

    def levels_changed(self) -> None:
        if self._estimator is not None:
            self._estimator.levels_changed()

    def judge(self, now_s: float, step_s: float, inputs: dict[str, Value]) -> None:
        line_state = self._drive.line.state
        if line_state in (LineState.Running, LineState.Stopped):
            self._watch_jumps(step_s)
        if line_state is LineState.Running:
            self._judge_running(now_s, step_s, inputs)
            return
        self.estimates = {}
        self._state.estimator.restart_smoothing()
        self._state.since_review_s = 0.0
        for name, transducer in self._state.transducers.items():
            transducer.unload()
            if line_state is LineState.Stopped:
                standstill.watch_zero(transducer, self._signals[name], step_s)
                self._watch_pinned(name, None, step_s)
            else:
                # A real cold start drives one transducer far up while its neighbours stay put.
                transducer.before_jump = transducer.pinned_s = transducer.high_at_rest_s = None

    def _judge_running(self, now_s: float, step_s: float, inputs: dict[str, Value]) -> None:
        state, speed_rpm = self._state, self.usual_rpm
        if self._model is not None:
            turns = self._drive.mandrel_turns(inputs)
            self.extrapolation = self._model.relations.extrapolation(speed_rpm, turns)
            self.extrapolation += UNKNOWN_SPEED * (inputs[SCREW_SPEED].value is None)
        baselines = self._baselines(inputs)
        self._watch_current(inputs, baselines)
        load = load_of(state.usual, baselines, self._evidence(inputs))
        low = set()
        for name, transducer in state.transducers.items():
            signal, expected = self._signals[name], load.expected.get(name)
            estimate = self.estimates.get(name)
            if expected is not None and estimate is not None:
                expected = min(expected, estimate.bar)
            familiar = self._is_familiar(name, speed_rpm)
            collapse.watch_collapse(
                transducer, signal, load, expected, speed_rpm, step_s, familiar=familiar
            )
            if transducer.reading is not None and collapse.is_low(
                transducer.reading, load.expected.get(name), signal
            ):
                low.add(name)
            if transducer.findings.found:
                self._watch_pinned(name, load, step_s)
                self._watch_return(name, step_s)

        evidence = self._evidence(inputs)
        self._learn_usual(baselines, evidence, low, step_s)
        if self._estimator is not None:
            self._estimate(self._estimator, now_s, step_s, baselines, evidence)
        for name, transducer in state.transducers.items():
            if name in low or (transducer.reading or 0) > self._signals[name].high:
                transducer.stillness.rest()
            else:
                self._watch_frozen(name, load, step_s)
        self._watch_beats(speed_rpm, step_s)

    def _baselines(self, inputs: Mapping[str, Value]) -> dict[str, float]:
        speed_rpm = self.usual_rpm
        baselines = {}
        if self._model is not None:
            modelled = self._model.relations.baselines(speed_rpm, self._drive.mandrel_turns(inputs))
            baselines = dict(zip(self._responses, modelled, strict=True))
        for name in self._unmodelled:
            baselines[name] = unmodelled_baseline(speed_rpm)
        return baselines

    def _evidence(self, inputs: Mapping[str, Value]) -> dict[str, float]:
        evidence = {
            name: transducer.reading
            for name, transducer in self._state.transducers.items()
            if transducer.is_evidence and transducer.reading is not None
        }
        current = inputs.get(MOTOR_CURRENT)
        if current is not None and isinstance(current.value, float):
            evidence[MOTOR_CURRENT] = current.value
        return evidence

    def _is_familiar(self, name: str, speed_rpm: float) -> bool:
        if name in self._responses:
            return self.extrapolation < NEAR_TRAINED
        return speed_rpm > (1 - collapse.STEADY_SPEED) * self._state.transducers[name].loaded_at_rpm

    def _watch_jumps(self, step_s: float) -> None:
        steps = {
            name: abs(transducer.reading - transducer.previous)
            for name, transducer in self._state.transducers.items()
            if transducer.reading is not None and transducer.previous is not None
        }
        second, largest = sorted([0.0, 0.0, *steps.values()])[-2:]
        for name, transducer in self._state.transducers.items():
            echo_bar = second if steps.get(name) == largest else largest
            jumps.watch_jumps(transducer, self._signals[name], echo_bar, step_s)

    def _watch_pinned(self, name: str, load: Load | None, step_s: float) -> None:
        transducers, signals = self._state.transducers, self._signals
        reading = transducers[name].reading
        if reading is not None and Fault.OFF_SCALE in transducers[name].findings.found:
            stay_put = (
                jumps.stay_at_rest(name, transducers, signals)
                if load is None
                else jumps.stay_put_under_load(name, load, signals)
            )
            jumps.watch_pinned(transducers[name], stay_put, step_s)

    def _watch_return(self, name: str, step_s: float) -> None:
        transducer = self._state.transducers[name]
        # Under load, the comparison with the other signals takes over.
        transducer.findings.probe(Fault.HIGH_AT_STANDSTILL, True, step_s)
        if Fault.NEVER_MOVED in transducer.findings.found:
            frozen.watch_revival(transducer, dead_in_training=name not in self._responses)

    def _watch_frozen(self, name: str, load: Load, step_s: float) -> None:
        expected = self.estimates.get(name)
        if expected is None and name in load.expected:
            usual = load.expected[name]
            expected = Estimate(usual, frozen.UNMODELLED_DOUBT * abs(usual))
        noisy = name in self._noisy
        transducer, signal = self._state.transducers[name], self._signals[name]
        frozen.watch_frozen(transducer, signal, expected, step_s, noisy_in_training=noisy)

    def _watch_beats(self, speed_rpm: float, step_s: float) -> None:
        transducers = [self._state.transducers[name] for name in self._noisy]
        for transducer in transducers:
            reading, previous, findings = (
                transducer.reading,
                transducer.previous,
                transducer.findings,
            )
            usable = transducer.is_evidence or findings.worst() in (Fault.AT_ODDS, Fault.LOST_BEAT)
            if not usable or reading is None or previous is None or reading == previous:
                continue
            doubted = Fault.LOST_BEAT in findings.found
            transducer.beat.update(reading, previous, speed_rpm, doubted=doubted)
            if doubted or transducer.beat.recent_bar < beat.LOST * transducer.beat.usual_bar:
                others = [t.beat for t in transducers if t is not transducer and t.is_evidence]
                beat.judge_beat(transducer.beat, others, findings, step_s)

    def _watch_current(self, inputs: dict[str, Value], baselines: Mapping[str, float]) -> None:
        current, usual = self._drive.inputs.get(MOTOR_CURRENT), self._state.usual.get(MOTOR_CURRENT)
        if current is None or current.reading is None or usual is None:
            return
        none = current.reading < NO_CURRENT * usual.ratio * baselines[MOTOR_CURRENT]
        if none and inputs[SCREW_SPEED].value is not None:
            reason = "Reads no current while the screw turns. Check the drive's current output."
            current.findings.add(Fault.CONTRADICTED, reason)
        else:
            current.findings.remove(Fault.CONTRADICTED)
        inputs[MOTOR_CURRENT] = current.value()

    def _learn_usual(
        self, baselines: dict[str, float], evidence: dict[str, float], low: set[str], step_s: float
    ) -> None:
        """A loss of feed must not become usual, or the emptiest zone would look dead."""
        transducers = self._state.transducers
        if low:
            unproven = {name for name in low if transducers[name].since_loaded_s is None}
            if any(transducers[name].sagged_together for name in low - unproven):
                return
            evidence = {name: value for name, value in evidence.items() if name not in unproven}
        # What is usual for a still reading must not drift, or it would look left behind.
        still = [name for name in transducers if transducers[name].stillness.repeats > 2]
        if still:
            evidence = {name: value for name, value in evidence.items() if name not in still}
        learn_usual(self._state.usual, baselines, evidence, step_s)

    def _estimate(
        self,
        estimator: Estimator,
        now_s: float,
        step_s: float,
        baselines: dict[str, float],
        evidence: dict[str, float],
    ) -> None:
        state, readings = self._state, dict(evidence)
        for name in estimator.names:
            if name not in evidence:
                sensor = state.transducers.get(name) or self._drive.inputs.get(name)
                if sensor and sensor.reading is not None and sensor.findings.only_disagrees:
                    readings[name] = sensor.reading
        estimator.observe([baselines[name] for name in estimator.names], readings, step_s)
        healthy = tuple([name in evidence for name in estimator.names])
        state.since_review_s += step_s
        if state.since_review_s >= REVIEW_S - 0.1:
            self._review.run(
                now_s, state.since_review_s, healthy, self.usual_rpm, self.extrapolation
            )
            state.since_review_s = 0.0
        self.estimates = estimator.estimate(now_s, healthy, self.extrapolation)
