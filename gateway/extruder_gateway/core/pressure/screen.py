"""A clogging screen, and the time left before a pressure reaches its limit."""

import math
from dataclasses import dataclass

from extruder_gateway.core.pressure.estimate import ScreenRise

# The screen's share in head pressure, against the reference. A lot moves it by a few percent.
CLOGGING, CLEAN_AGAIN = 0.15, 0.10
# A share of that rise. A clog takes some off the die, while a plugged port there creeps up.
DIE_FALLS = -0.04
QUICK_S, SLOW_S = 40.0, 160.0
LONGEST_FORECAST_S = 24 * 3600.0


@dataclass(slots=True)
class Screen:
    rise: float = 0.0
    clogging: bool = False
    die_fell: bool = False
    """Which only a clogged screen makes it do."""
    quick: float | None = None
    slow: float = 0.0
    message: str | None = None
    """Worded once after each update, so that it does not change with every reading."""

    def update(self, found: ScreenRise) -> None:
        rise, half_width, die_change, step_s = found
        self.die_fell = die_change is not None and die_change < DIE_FALLS * rise * (
            not self.die_fell
        )
        self.rise, self.message = rise, None
        self.clogging = (
            rise > CLEAN_AGAIN if self.clogging else rise > max(CLOGGING, CLEAN_AGAIN + half_width)
        )
        if self.quick is None:
            self.quick = self.slow = rise
        self.quick += (1 - math.exp(-step_s / QUICK_S)) * (rise - self.quick)
        self.slow += (1 - math.exp(-step_s / SLOW_S)) * (rise - self.slow)

    def describe(self, nearest_limit: tuple[str, float] | None) -> None:
        """`nearest_limit` is a pressure and the share of its limit that it has reached."""
        cause = (
            "The screen is clogging"
            if self.die_fell
            else "The screen or the die is clogging, or the transducer drifts (cannot tell which)"
        )
        self.message = f"{cause}: head pressure is up {5 * round(20 * self.rise)}%."
        if nearest_limit is not None:
            self.message += f" {self._forecast(*nearest_limit)}"

    def _forecast(self, name: str, filled: float) -> str:
        if filled >= 1:
            return f"{name} is past its limit."
        headroom = (1 + self.rise) * (1 / filled - 1)
        # Two means of a ramp lag it by their time constants, so their gap gives its slope.
        # They lag a fall too, and a screen that has just been cleaned is not filling.
        per_s = (min(self.quick or 0.0, self.rise) - self.slow) / (SLOW_S - QUICK_S)
        if per_s * LONGEST_FORECAST_S <= headroom:
            return f"{name} is not rising towards its limit at present."
        minutes = float(f"{max(headroom / per_s / 60, 1):.1g}")
        return f"At this rate {name} reaches its limit in about {minutes:.0f} min."
