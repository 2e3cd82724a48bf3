"""A reading that jumps alone: a spike, or a calibration shunt."""

import math
from dataclasses import dataclass

from extruder_gateway.core.health import UNCONFIRMED, Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import View
from extruder_gateway.core.values import LineState

# Shares of the span. Spikes start at 10%, and an R-cal shunt adds 80%.
JUMP, SHUNT_SPAN = 0.08, 0.8
SHUNT_STEP = (SHUNT_SPAN - JUMP, SHUNT_SPAN + JUMP)
# A real jump shows in another pressure by at least this share.
ECHO = 0.2
CONFIRM_S = 5.0
# About three spikes in ten minutes.
SPIKE_MEMORY_S, TOO_MANY_SPIKES, FEW_SPIKES = 600.0, 2.4, 1.0
SPIKES = Evidence(
    Fault.SPIKES, "Spikes that no other signal shows. Check the connector and the cable's shield."
)


@dataclass(slots=True)
class Jumps:
    previous: float | None = None
    before_jump: float | None = None
    jumped_s: float = 0.0
    spikes: float = 0.0
    shunt_below: float | None = None

    def step(self, view: View) -> Evidence | None:
        reading, line = view.reading, view.line
        previous, self.previous = self.previous, reading
        if reading is None:
            return SPIKES if Fault.SPIKES in view.faults else None
        if self.before_jump is not None:
            return self._follow(reading - self.before_jump, view)
        if self.shunt_below is not None:
            if Fault.SHUNT in view.faults:
                return works(Fault.SHUNT) if reading < self.shunt_below else None
            self.shunt_below = None
        step = 0.0 if previous is None else abs(reading - previous)
        # A real cold start drives one transducer up and down while its neighbours stay put.
        if step > JUMP * view.signal.span and line.state is not LineState.Starting:
            name = view.signal.name
            if all(bar < ECHO * step for other, bar in line.steps_bar.items() if other != name):
                self.before_jump, self.jumped_s = previous, 0.0
                return self._spikes(view) or UNCONFIRMED
        if Fault.SHUNT in view.faults:
            return works(Fault.SHUNT)
        return self._spikes(view) if self.spikes else None

    def _follow(self, step: float, view: View) -> Evidence | None:
        span = view.signal.span
        self.jumped_s += view.line.step_s
        if abs(step) < JUMP * span / 2:
            self.before_jump = None
            self.spikes = min(self.spikes + 1, 2 * TOO_MANY_SPIKES)
        elif self.jumped_s < CONFIRM_S:
            return self._spikes(view) or UNCONFIRMED
        elif SHUNT_STEP[0] < step / span < SHUNT_STEP[1] and self.before_jump is not None:
            self.shunt_below, self.before_jump = self.before_jump + step / 2, None
            reason = f"Stepped up by {step:.0f} bar, 80% of its span, on its own."
            return Evidence(Fault.SHUNT, f"{reason} Check that the R-cal shunt is off.", CONFIRM_S)
        else:
            self.before_jump = None
        return self._spikes(view)

    def _spikes(self, view: View) -> Evidence | None:
        self.spikes *= math.exp(-view.line.step_s / SPIKE_MEMORY_S)
        if self.spikes < FEW_SPIKES / 10:
            self.spikes = 0.0
        enough = FEW_SPIKES if Fault.SPIKES in view.faults else TOO_MANY_SPIKES
        return SPIKES if self.spikes > enough else None
