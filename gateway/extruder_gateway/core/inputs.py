"""Judges the machine's signals: all but the pressures."""

from dataclasses import dataclass, field

from extruder_gateway.core.frame import Reading
from extruder_gateway.core.health import Diagnosis, Evidence, Fault, Trust, works
from extruder_gateway.core.loss import PRESENT, Loss, possible_value, status_without_value
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    LONGEST_REFILL_S,
    MELT_TEMPERATURE,
    Signal,
)
from extruder_gateway.core.stillness import LIVELY_SHARE, SAMPLES_TO_JUDGE, Stillness
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import Status, Value

# An input has no loop to flicker through, and flow and tube are lost while it is out.
QUICK_RETURN = 6.0
# A real probe lags by seconds, and a melt takes minutes to move this far.
TEMPERATURE_JUMP_K = 12.0
TEMPERATURE_JUMP_WITHIN_S = 5.0
FAILED = Value(None, Status.BadSensorFailure)
REFILLING = Value(None, Status.BadInvalidState)
# A feeder holds its value when it has kept one this many times as long as it usually does.
UNUSUAL_HOLD = 3.0
# The longest time between two of its updates, and the usual hold of a whole number with noise.
SLOWEST_UPDATE_S, RESTLESS_S = 300.0, 3.0


@dataclass(slots=True)
class Refills:
    """In a refill, a feeder holds its value, gives none or reads nonsense. That is no fault."""

    changes: Stillness = field(default_factory=Stillness)
    still_s: float = 0.0
    usual_still_s: float = 1.0
    missing_s: float | None = None

    def step(self, value: float | None, step_s: float, *, running: bool) -> None:
        self.missing_s = held(self.missing_s, value is None, step_s)
        if value is None:
            return
        self.still_s = self.still_s + step_s if running and value != 0 else 0.0
        if value != self.changes.value:
            self.changes.update(value, step_s)
            if self.still_s:
                hold_s = min(self.still_s, SLOWEST_UPDATE_S)
                self.usual_still_s += (hold_s - self.usual_still_s) / (self.changes.samples or 1)
            self.still_s = 0.0

    @property
    def holds(self) -> bool:
        changes = self.changes
        # A smoothed whole number may sit in the middle of its step for any time.
        lively = changes.lively_share > LIVELY_SHARE or not (changes.value or 0.0).is_integer()
        restless = changes.samples >= SAMPLES_TO_JUDGE and self.usual_still_s < RESTLESS_S
        longest_s = UNUSUAL_HOLD * self.usual_still_s if changes.samples else LONGEST_REFILL_S
        return (lively or restless) and self.still_s > longest_s


@dataclass(slots=True)
class Input:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    loss: Loss = field(default_factory=Loss)
    stillness: Stillness = field(default_factory=Stillness)
    frozen_at: float | None = None
    before_jump: float | None = None
    refills: Refills | None = None
    reading: float | None = None
    """This cycle's reading if it is possible, even while the input is blamed."""

    def judge(
        self,
        given: Reading | None,
        signal: Signal,
        now_s: float,
        step_s: float,
        *,
        running: bool,
        from_others: Evidence | None,
    ) -> Value:
        previous, value = self.reading, possible_value(given, signal)
        self.reading = value
        own = None
        if signal.name == FEEDER_THROUGHPUT:
            refills = self.refills = self.refills or Refills()
            refills.step(value, step_s, running=running)
            pauses = refills.holds or value is None
            if pauses and not lasted(refills.missing_s or refills.still_s, LONGEST_REFILL_S):
                if not isinstance(given, float):
                    return Value(None, status_without_value(given))
                return REFILLING if self.diagnosis.trust() is Trust.FULL else FAILED
            own = (
                _frozen_at(refills.changes.value, signal) if refills.holds else works(Fault.FROZEN)
            )
        lost = self.loss.step(given, value, signal, step_s)
        if value is not None and own is None:
            own = self._frozen(value, signal, step_s, running)
            if signal.name == MELT_TEMPERATURE:
                own = self._temperature_jump(previous, value, step_s, running) or own
        if lost is PRESENT and not (own or from_others or self.diagnosis.found):
            return Value(value)
        evidence = filter(None, (lost, own, from_others))
        self.diagnosis.weigh(evidence, now_s, QUICK_RETURN * step_s)
        if value is None:
            return Value(None, status_without_value(given))
        return Value(value) if self.diagnosis.trust() is Trust.FULL else FAILED

    def _frozen(
        self, value: float, signal: Signal, step_s: float, running: bool
    ) -> Evidence | None:
        if running and value != 0:
            self.stillness.update(value, step_s)
        else:
            self.stillness.rest()
        if self.stillness.repeats and self.stillness.lost_its_noise():
            self.frozen_at = value
            return _frozen_at(value, signal, self.stillness.still_s)
        if Fault.FROZEN in self.diagnosis.found and value != self.frozen_at:
            self.frozen_at = None
            return works(Fault.FROZEN)
        return None

    def _temperature_jump(
        self, previous: float | None, value: float, step_s: float, running: bool
    ) -> Evidence | None:
        if self.before_jump is not None:
            if not running or abs(value - self.before_jump) < TEMPERATURE_JUMP_K / 2:
                self.before_jump = None
        elif (
            running
            and previous is not None
            and 0 < step_s <= TEMPERATURE_JUMP_WITHIN_S
            and abs(value - previous) > TEMPERATURE_JUMP_K
        ):
            self.before_jump = previous
        if self.before_jump is None:
            return None
        reason = f"Jumped from {self.before_jump:.0f} to {value:.0f} °C, faster than a melt can."
        return Evidence(Fault.CONTRADICTED, f"{reason} Check the probe.")


def _frozen_at(value: float | None, signal: Signal, still_s: float = 0.0) -> Evidence:
    reason = f"Frozen at {value:.4g} {signal.unit}. Check the PLC's tag."
    return Evidence(Fault.FROZEN, reason, still_s)
