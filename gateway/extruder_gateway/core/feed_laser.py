"""What the laser says of the feed: less melt makes a thinner tube, and none makes no tube."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from extruder_gateway.core.timing import followed, held, lasted

# Time constants: one that removes drops of water, and one that removes surging.
RECENT_S, USUAL_S = 5.0, 60.0
# A new setting has passed the laser of most lines well within this.
LEARNED_S = 300.0
# A softer melt swells less, but not by this much.
THIN_SHARE = 0.97
# Longer than the thin piece that a screen change leaves.
THIN_AFTER_S = 30.0
DRAW_CHANGE, MANDREL_MOVED_TURNS = 0.03, 0.02


class LaserSign(Enum):
    NONE = auto()
    """There is no laser, the haul-off stands still, or no tube has been seen since the start."""
    TUBE = auto()
    THIN = auto()
    GONE = auto()


SEES_TUBE = LaserSign.TUBE, LaserSign.THIN


class LaserReading(NamedTuple):
    diameter_mm: float | None
    """None where it sees no product."""
    draw: float
    """The line's speed over the screw's."""
    mandrel_turns: float


@dataclass(slots=True)
class LaserWatch:
    recent_mm: float | None = None
    thin_s: float | None = None
    usual_mm: float = 0.0
    watched_s: float = 0.0
    draw: float = 0.0
    mandrel_turns: float = 0.0
    """`usual_mm` was learned at these two."""

    def read(self, reading: LaserReading | None, step_s: float, power: float) -> LaserSign:
        """`power` is applied to the threshold."""
        if reading is None:
            return LaserSign.NONE
        diameter_mm, draw, turns = reading
        if diameter_mm is None:
            return LaserSign.NONE if self.recent_mm is None else LaserSign.GONE
        if (
            abs(draw - self.draw) > DRAW_CHANGE * self.draw
            or abs(turns - self.mandrel_turns) > MANDREL_MOVED_TURNS
        ):
            self.draw, self.mandrel_turns, self.watched_s = draw, turns, 0.0
        if not draw:
            return LaserSign.NONE
        self.recent_mm = followed(self.recent_mm or diameter_mm, diameter_mm, step_s, RECENT_S)
        thin = self.recent_mm < self.usual_mm * math.pow(THIN_SHARE, power)
        self.thin_s = held(self.thin_s, thin and self.watched_s >= LEARNED_S, step_s)
        return LaserSign.THIN if lasted(self.thin_s, THIN_AFTER_S) else LaserSign.TUBE

    def learn(self, step_s: float) -> None:
        """Only until a pressure falls. A tube that was thin before that has another cause."""
        self.watched_s += step_s
        over_s = USUAL_S if self.watched_s > USUAL_S else self.watched_s
        self.usual_mm = followed(self.usual_mm, self.recent_mm or 0.0, step_s, over_s)
