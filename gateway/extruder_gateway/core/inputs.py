"""Judges the machine's signals: speed, current, mandrel, temperature, laser and haul-off."""

from dataclasses import dataclass, field

from extruder_gateway.core.faults import (
    Fault,
    Findings,
    possible_value,
    status_without_value,
    why_impossible,
)
from extruder_gateway.core.frame import Reading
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
    findings: Findings = field(default_factory=Findings)
    stillness: Stillness = field(default_factory=Stillness)
    before_jump: float | None = None
    reading: float | None = None
    """This cycle's reading if it is possible, even while the input is blamed."""

    def judge(self, reading: Reading | None, signal: Signal, step_s: float, running: bool) -> Value:
        findings, previous = self.findings, self.reading
        value = self.reading = possible_value(reading, signal)
        if value is None:
            status = status_without_value(reading)
            if reading is not None and status is Status.BadSensorFailure:
                findings.add(Fault.IMPOSSIBLE, why_impossible(reading, signal))
            return Value(None, status)

        if running and value != 0:
            self.stillness.update(value, step_s)
        else:
            self.stillness.rest()
        if self.stillness.repeats and self.stillness.lost_its_noise():
            findings.add(Fault.FROZEN, f"Frozen at {value:.4g} {signal.unit}. Check the PLC's tag.")
        if signal.name == MELT_TEMPERATURE:
            self._watch_temperature(previous, value, step_s, running)
        if findings.found:
            findings.probe(Fault.IMPOSSIBLE, True, QUICK_RETURN * step_s)
            if previous is not None and value != previous:
                findings.remove(Fault.FROZEN)
            return self.value()
        return Value(value)

    def value(self) -> Value:
        return FAILED if self.findings.found or self.reading is None else Value(self.reading)

    def _watch_temperature(
        self, previous: float | None, value: float, step_s: float, running: bool
    ) -> None:
        if self.before_jump is not None:
            if not running or abs(value - self.before_jump) < TEMPERATURE_JUMP_K / 2:
                self.before_jump = None
                self.findings.remove(Fault.CONTRADICTED)
        elif (
            running
            and previous is not None
            and 0 < step_s <= TEMPERATURE_JUMP_WITHIN_S
            and abs(value - previous) > TEMPERATURE_JUMP_K
        ):
            self.before_jump = previous
            reason = f"Jumped from {previous:.0f} to {value:.0f} °C, faster than a melt can."
            self.findings.add(Fault.CONTRADICTED, f"{reason} Check the probe.")
