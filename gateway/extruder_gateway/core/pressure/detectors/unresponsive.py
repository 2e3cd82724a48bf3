"""A reading that has noise, and yet does not answer the screw."""

from dataclasses import dataclass

from extruder_gateway.core.health import Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import View
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import LineState

# At twice the speed a melt's pressure is a quarter higher.
SPEED_CHANGE = 1.9
# It has answered once it has moved by all of: a share of itself, of its span, and steps of its
# resolution. A real dead transducer wanders by 4% over a day.
MOVED_SHARE, MOVED_SPAN, MOVED_STEPS = 0.06, 0.002, 1.5
# Within these shares of their usual values, the other signals bear the speed out.
AS_USUAL = (0.85, 1.18)
SMOOTHING_S, CONFIRM_S = 5.0, 30.0
ANSWERS = works(Fault.UNRESPONSIVE)


@dataclass(slots=True)
class Unresponsive:
    smoothed: float | None = None
    stays_at: float = 0.0
    moved_s: float | None = None
    at_rpm: float | None = None
    """The first speed that was borne out since it last moved."""
    unanswered_s: float | None = None
    doubted: bool = False

    def step(self, view: View) -> Evidence | None:
        reading, line, was = view.reading, view.line, self.smoothed
        if reading is None:
            return None
        if was is not None and line.step_s < SMOOTHING_S:
            reading = was + line.step_s / SMOOTHING_S * (reading - was)
        self.smoothed, moved = reading, abs(reading - self.stays_at)
        if self.moved_s is None or (
            moved > MOVED_SHARE * self.stays_at
            and moved > max(MOVED_SPAN * view.signal.span, MOVED_STEPS * (view.resolution or 0.0))
        ):
            self.doubted &= self.moved_s is None
            self.stays_at, self.moved_s = reading, line.now_s
            self.at_rpm = self.unanswered_s = None
        elif self.at_rpm is None:
            if line.state is LineState.Stopped:
                self.at_rpm = 0.0
            elif line.producing and _is_borne_out(view):
                self.at_rpm = line.speed_rpm
        elif self._is_unanswered(view, self.at_rpm):
            self.doubted = True
            return Evidence(
                Fault.UNRESPONSIVE,
                f"Stays at {reading:z.0f} bar whatever the screw's speed. "
                "Check for a plugged port or a dead transducer.",
                line.now_s - self.moved_s,
            )
        return ANSWERS if view.faults and not self.doubted else None

    def _is_unanswered(self, view: View, at_rpm: float) -> bool:
        line, rpm = view.line, view.line.speed_rpm
        change = SPEED_CHANGE + SPEED_CHANGE * line.speed_step
        if not line.producing or (rpm < change * at_rpm and at_rpm < change * rpm):
            self.unanswered_s = None
        elif _is_borne_out(view):
            self.unanswered_s = held(self.unanswered_s, True, line.step_s)
        return lasted(self.unanswered_s, CONFIRM_S)


def _is_borne_out(view: View) -> bool:
    """A speed's tag can be wrong too, and the first zone of a starved screw stays empty."""
    load = view.line.load
    shares = [*view.others().values(), *filter(None, [load.current_share])]
    return not shares or any(AS_USUAL[0] < share < AS_USUAL[1] for share in shares)
