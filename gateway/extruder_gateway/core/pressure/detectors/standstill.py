"""A stopped line has no pressure, which shows each transducer's zero."""

from dataclasses import dataclass

from extruder_gateway.core.health import Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import View
from extruder_gateway.core.timing import followed, held, lasted
from extruder_gateway.core.values import LineState

# Healthy real transducers rest at up to 2.6% of their span.
HIGHEST_ZERO = 0.027
# Pressure bleeds off in about a minute.
BLED_OFF_S, ZERO_S = 300.0, 20.0
# A real dead transducer wanders by 4% over a day.
RESPONDS = 1.2
SOUND = works(Fault.HIGH_AT_STANDSTILL)


@dataclass(slots=True)
class Standstill:
    high_s: float | None = None
    rested_at: float = 0.0
    stopped_s: float | None = None
    zero_bar: float = 0.0
    """What it last read with no pressure, if that was sound."""

    def step(self, view: View) -> Evidence | None:
        reading, signal = view.reading, view.signal
        if reading is None:
            return None
        if view.line.state is not LineState.Stopped:
            self.high_s = self.stopped_s = None
            # Once it answers the load, the comparison with the other signals takes over.
            return SOUND if view.faults and reading > RESPONDS * self.rested_at else None
        high = reading > max(signal.low, 0) + HIGHEST_ZERO * signal.span
        self.high_s = held(self.high_s, high, view.line.step_s)
        self.stopped_s = held(self.stopped_s, True, view.line.step_s)
        if not high:
            if lasted(self.stopped_s, BLED_OFF_S / 2) and abs(reading) < HIGHEST_ZERO * signal.span:
                self.zero_bar = followed(self.zero_bar, reading, view.line.step_s, ZERO_S)
            self.rested_at = 0.0
            return SOUND if view.faults else None
        if not lasted(self.high_s, BLED_OFF_S):
            return None
        self.rested_at = reading
        return Evidence(
            Fault.HIGH_AT_STANDSTILL,
            f"Reads {reading:.0f} bar at standstill: zero drift, a plugged port, or pressure "
            "that is really trapped. Make sure of the last before you re-zero it.",
            BLED_OFF_S,
        )
