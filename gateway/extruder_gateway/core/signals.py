"""A line's signals, and what each can possibly read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SCREW_SPEED = "screw_speed"
MOTOR_CURRENT = "motor_current"
MANDREL_TURNS = "mandrel_turns"
MELT_TEMPERATURE = "melt_temperature"
OUTER_DIAMETER = "outer_diameter"
OUTER_DIAMETER_Y = "outer_diameter_y"
LINE_SPEED = "line_speed"
FEEDER_THROUGHPUT = "feeder_throughput"
WALL_THICKNESS = "wall_thickness"

# A weighing feeder cannot weigh while its hopper is refilled. Large ones take a minute.
LONGEST_REFILL_S = 90.0
# Under this share of its span, it reads only its own noise.
LEAST_FEED = 0.01
# Shares of the span. A healthy 4-20 mA loop stays well inside them.
LOWEST_POSSIBLE = -0.05
HIGHEST_POSSIBLE = 1.25


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    unit: str
    low: float
    high: float
    span: float = field(init=False, repr=False)
    possible: tuple[float, float] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # Not properties, since every cycle reads them many times.
        span = self.high - self.low
        possible = (self.low + LOWEST_POSSIBLE * span, self.low + HIGHEST_POSSIBLE * span)
        object.__setattr__(self, "span", span)
        object.__setattr__(self, "possible", possible)


@dataclass(frozen=True, slots=True)
class PressureSignal(Signal):
    alarm_high: float | None = None
    after_screen: bool = False
    alarm_low: float | None = None


def after_screen(pressures: Mapping[str, PressureSignal]) -> list[str]:
    return [name for name, signal in pressures.items() if signal.after_screen]
