"""Runs the checks that need a turning screw on each transducer."""

from collections.abc import Mapping

from extruder_gateway.core.faults import Fault
from extruder_gateway.core.pressure import beat, collapse, frozen, jumps
from extruder_gateway.core.pressure.estimator import Estimate
from extruder_gateway.core.pressure.load import Load, learn_usual
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_models.relations import Response

# A reading that has repeated this often teaches nothing new.
STILL_REPEATS = 3


class ChecksUnderLoad:
    def __init__(
        self,
        signals: Mapping[str, PressureSignal],
        responses: Mapping[str, Response],
        state: PressureState,
    ) -> None:
        self._signals, self._state, self._modelled = signals, state, responses
        self._noisy = {name for name, response in responses.items() if response.noisy}
        self._unteachable: set[str] = set()
        self._feed_lost = False

    def run(
        self,
        load: Load,
        estimates: Mapping[str, Estimate],
        speed_rpm: float,
        step_s: float,
        *,
        familiar: bool,
    ) -> bool:
        """Whether any transducer is, or just was, under suspicion.

        `familiar` says that the model knows these settings.
        """
        suspicion = self._feed_lost = False
        self._unteachable.clear()
        for name, transducer in self._state.transducers.items():
            reading, signal = transducer.reading, self._signals[name]
            if reading is None:
                transducer.collapsed_s = transducer.empty_s = None
                self._watch_pinned(name, transducer, load, step_s)
                continue
            was_evidence, estimate = transducer.is_evidence, estimates.get(name)
            if estimate and (
                reading < collapse.COLLAPSED * estimate.bar or transducer.empty_s is not None
            ):
                collapse.watch_emptiness(transducer, signal, load, estimate, step_s)
            usual, low = load.expected.get(name), False
            if usual is not None:
                expected = usual if estimate is None or usual < estimate.bar else estimate.bar
                known = (
                    familiar if name in self._modelled else _was_loaded_at(transducer, speed_rpm)
                )
                collapse.watch_collapse(
                    transducer, signal, load, expected, speed_rpm, step_s, familiar=known
                )
                low = collapse.is_low(reading, usual, signal)
                estimate = estimate or Estimate(usual, frozen.UNMODELLED_DOUBT * abs(usual))
            if low or reading >= signal.high:
                transducer.stillness.rest()
            else:
                frozen.watch_frozen(transducer, signal, estimate, step_s, self._modelled.get(name))
                if name in self._noisy:
                    self._watch_beat(transducer, reading, speed_rpm, step_s)
            if transducer.findings.found:
                self._watch_suspect(name, transducer, load, step_s)
            if low or transducer.stillness.repeats >= STILL_REPEATS:
                self._withhold(name, transducer, low=low)
            suspicion = suspicion or not (was_evidence and transducer.is_evidence)
        return suspicion

    def learn_usual(
        self, baselines: Mapping[str, float], evidence: Mapping[str, float], step_s: float
    ) -> None:
        # A loss of feed must not become usual, or the emptiest zone would look dead.
        if self._feed_lost:
            return
        if self._unteachable:
            evidence = {n: value for n, value in evidence.items() if n not in self._unteachable}
        learn_usual(self._state.usual, baselines, evidence, step_s)

    def _withhold(self, name: str, transducer: Transducer, *, low: bool) -> None:
        if not low or transducer.since_loaded_s is None:
            self._unteachable.add(name)
        elif transducer.sagged_together:
            self._feed_lost = True

    def _watch_suspect(self, name: str, transducer: Transducer, load: Load, step_s: float) -> None:
        findings = transducer.findings
        # Under load, the comparison with the other signals takes over.
        findings.probe(Fault.HIGH_AT_STANDSTILL, True, step_s)
        if Fault.NEVER_MOVED in findings.found:
            frozen.watch_revival(transducer, dead_in_training=name not in self._modelled)
        self._watch_pinned(name, transducer, load, step_s)

    def _watch_pinned(self, name: str, transducer: Transducer, load: Load, step_s: float) -> None:
        if Fault.OFF_SCALE in transducer.findings.found:
            stay_put = jumps.stay_put_under_load(name, load, self._signals)
            jumps.watch_pinned(transducer, stay_put, step_s)

    def _watch_beat(
        self, transducer: Transducer, reading: float, speed_rpm: float, step_s: float
    ) -> None:
        previous, findings, own = transducer.previous, transducer.findings, transducer.beat
        freezing = transducer.stillness.repeats > 2 * STILL_REPEATS
        if previous is None or freezing or transducer.before_jump is not None:
            return
        doubted = False
        if findings.found:
            if findings.worst() not in (Fault.AT_ODDS, Fault.LOST_BEAT):
                return
            doubted = Fault.LOST_BEAT in findings.found
        own.update(reading, previous, speed_rpm, doubted=doubted)
        if doubted or own.recent_bar < beat.LOST * own.usual_bar:
            others = [
                other.beat
                for name, other in self._state.transducers.items()
                if other is not transducer and other.is_evidence and name in self._noisy
            ]
            beat.judge_beat(own, others, findings, speed_rpm, step_s)


def _was_loaded_at(transducer: Transducer, speed_rpm: float) -> bool:
    return speed_rpm > (1 - collapse.STEADY_SPEED) * transducer.loaded_at_rpm
