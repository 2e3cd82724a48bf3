"""What is known of one pressure transducer, and what its own readings alone reveal."""

from dataclasses import dataclass, field

from extruder_gateway.core.faults import (
    Fault,
    Findings,
    possible_value,
    status_without_value,
    why_impossible,
)
from extruder_gateway.core.frame import Reading
from extruder_gateway.core.pressure.beat import Beat
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.stillness import Stillness
from extruder_gateway.core.values import Status

# Noise can put the last reading of a climb back under the limit.
EXCURSION_S = 10.0


@dataclass(slots=True)
class Transducer:
    findings: Findings = field(default_factory=Findings)
    stillness: Stillness = field(default_factory=Stillness)
    beat: Beat = field(default_factory=Beat)
    reading: float | None = None
    """This cycle's, if it is possible."""
    previous: float | None = None
    peak: float | None = None
    """The highest reading of the present excursion past the limit or the range."""
    since_high_s: float = 0.0
    over_range_by_jump: bool = False
    pinned_s: float | None = None
    before_jump: float | None = None
    jumped_s: float = 0.0
    spikes: float = 0.0
    shunt_below: float | None = None
    collapsed_s: float | None = None
    empty_s: float | None = None
    sagged_together: bool = False
    since_loaded_s: float | None = None
    """None until it has been judged under load."""
    loaded_at_rpm: float = 0.0
    others_when_loaded: float = 1.0
    expected_when_moved: float | None = None
    left_behind_s: float | None = None
    frozen_at: float | None = None
    first_loaded: float | None = None
    high_at_rest_s: float | None = None

    @property
    def is_evidence(self) -> bool:
        """Nothing learns from, or rests on, a reading that is suspect or about to be."""
        return (
            self.reading is not None
            and not self.findings.found
            and self.before_jump is None
            and self.collapsed_s is None
        )

    def read(self, reading: Reading | None, signal: PressureSignal, step_s: float) -> None:
        findings = self.findings
        self.previous = self.reading
        value = self.reading = possible_value(reading, signal)
        if value is None:
            self._lost(reading, signal)
            return
        self._follow_peak(value, signal, step_s)
        # Some PLCs clamp a reading at the top of its range.
        if value >= signal.high:
            self._over_range(signal)
        elif findings.found:
            findings.remove(Fault.OFF_SCALE)
            findings.probe(Fault.IMPOSSIBLE, True, step_s)
            findings.probe(Fault.PINNED, True, step_s)

    def unload(self) -> None:
        """The line is not running, so what was being timed under load starts again."""
        self.collapsed_s = self.since_loaded_s = self.expected_when_moved = None
        self.left_behind_s = self.empty_s = None
        self.sagged_together = False
        self.stillness.rest()
        self.findings.remove(Fault.UNEXPLAINED_COLLAPSE)

    def release_peak(self) -> None:
        """An operator has seen the highest reading."""
        if self.reading is None:
            self.peak = None
            self.findings.remove(Fault.OFF_SCALE)

    def _follow_peak(self, value: float, signal: PressureSignal, step_s: float) -> None:
        if value >= signal.high:
            high = Fault.PINNED not in self.findings.found
        else:
            high = signal.alarm_high is not None and value > signal.alarm_high
        if high:
            self.peak, self.since_high_s = max(self.peak or value, value), 0.0
        elif self.peak is not None:
            self.since_high_s += step_s
            if self.since_high_s > EXCURSION_S:
                self.peak = None

    def _lost(self, reading: Reading | None, signal: PressureSignal) -> None:
        status = status_without_value(reading)
        if reading is None or status is Status.BadWaitingForInitialData:
            return
        if self.peak is not None:
            self.over_range_by_jump &= Fault.OFF_SCALE in self.findings.found
            self.findings.add(
                Fault.OFF_SCALE,
                f"Lost after reaching {self.peak:.0f} bar. The pressure may be higher still: "
                "treat it as real.",
            )
        elif status is Status.BadSensorFailure:
            self.findings.add(Fault.IMPOSSIBLE, why_impossible(reading, signal))

    def _over_range(self, signal: PressureSignal) -> None:
        found = self.findings.found
        if Fault.PINNED in found:
            found[Fault.PINNED].working_s = None
        elif Fault.OFF_SCALE not in found:
            calm = min(signal.low + signal.span / 2, signal.alarm_high or signal.high)
            self.over_range_by_jump = self.previous is None or self.previous <= calm
            self.pinned_s = None
            self.findings.add(
                Fault.OFF_SCALE,
                f"At or above the top of its range, {signal.high:g} bar. It may be higher still: "
                "treat it as real.",
            )
