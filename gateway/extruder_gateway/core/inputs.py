"""Judges the machine's signals: speed, current, mandrel, temperature, laser and haul-off."""

from dataclasses import dataclass, field

from extruder_gateway.core.frame import Reading
from extruder_gateway.core.health import Diagnosis, Evidence, Fault, Trust, works
from extruder_gateway.core.loss import PRESENT, Loss, possible_value, status_without_value
from extruder_gateway.core.signals import MELT_TEMPERATURE, Signal
from extruder_gateway.core.stillness import Stillness
from extruder_gateway.core.values import Status, Value

# An input has no loop to flicker through, and flow and tube are lost while it is out.
QUICK_RETURN = 6.0
# A real probe lags by seconds, and a melt takes minutes to move this far.
TEMPERATURE_JUMP_K = 12.0
TEMPERATURE_JUMP_WITHIN_S = 5.0
FAILED = Value(None, Status.BadSensorFailure)


@dataclass(slots=True)
class Input:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    loss: Loss = field(default_factory=Loss)
    stillness: Stillness = field(default_factory=Stillness)
    frozen_at: float | None = None
    before_jump: float | None = None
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
        lost = self.loss.step(given, value, signal, step_s)
        own = None
        if value is not None:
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
            reason = f"Frozen at {value:.4g} {signal.unit}. Check the PLC's tag."
            return Evidence(Fault.FROZEN, reason, self.stillness.still_s)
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
