"""Stopped, starting or running, from the screw's speed."""

from dataclasses import dataclass

from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import LineState

# Shares of the speed's span. Real lines warm up at 1% and produce from 2%.
TURNING = 0.0025
PRODUCING = 0.0175
# A real drive reports pulses of up to 4 s at standstill.
PULSE_S = 6.0
# Real start-up pressures settle within this once the screw is at speed.
START_S = 90.0
# A shorter dip leaves the barrel full and hot.
DIP_S = 10.0


@dataclass(slots=True)
class LineStateTracker:
    state: LineState = LineState.Disconnected
    turning_since_s: float | None = None
    at_speed_since_s: float | None = None
    last_running_s: float | None = None

    def update(self, now_s: float, speed_rpm: float, speed: Signal) -> LineState:
        top = max(speed.high, -speed.low)
        turning, at_speed = speed_rpm > TURNING * top, speed_rpm > PRODUCING * top
        self.turning_since_s = _since(self.turning_since_s, turning, now_s)
        self.at_speed_since_s = _since(self.at_speed_since_s, at_speed, now_s)
        if self.turning_since_s is None:
            self.state = LineState.Stopped
        elif self.state is LineState.Running or (
            self.at_speed_since_s is not None
            and (self._was_running(now_s) or now_s - self.at_speed_since_s >= START_S)
        ):
            # A line that slows to a crawl or to a stop is not starting.
            self.state = LineState.Running
            self.last_running_s = now_s
        elif self.state is not LineState.Stopped or now_s - self.turning_since_s >= PULSE_S:
            self.state = LineState.Starting
        return self.state

    def forget(self) -> None:
        """Nothing is known of the meantime, so the next reading joins the line as it is."""
        self.state = LineState.Disconnected
        self.turning_since_s = self.at_speed_since_s = None

    def _was_running(self, now_s: float) -> bool:
        if self.state is LineState.Disconnected:
            return True
        return self.last_running_s is not None and now_s - self.last_running_s <= DIP_S


def _since(since_s: float | None, holds: bool, now_s: float) -> float | None:
    if not holds:
        return None
    return now_s if since_s is None else since_s
