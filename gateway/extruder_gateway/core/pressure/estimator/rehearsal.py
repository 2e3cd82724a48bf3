"""How estimates from past levels have fared against the readings, as if each had failed then."""

import math
from dataclasses import dataclass

# Rehearsals count for about this long.
MEMORY_S = 3600.0
# The anchored estimate also covers upsets, so the network must be this much better to be served.
CLEARLY_BETTER = 0.7
ENOUGH_S = 600.0
# An interval is never narrowed below this many rehearsed errors.
LEAST_WIDTH = 2.2


@dataclass(slots=True)
class Score:
    """Mean squares, in bar²."""

    over_s: float = 0.0
    anchored: float = 0.0
    network: float = 0.0
    foreseen: float = 0.0
    """What the intervals of the same rehearsals led one to expect."""

    def add(self, anchored: float, network: float, foreseen: float, worth_s: float) -> None:
        self.over_s = min(self.over_s + worth_s, MEMORY_S)
        gain = min(worth_s / self.over_s, 1.0)
        self.anchored += gain * (anchored - self.anchored)
        self.network += gain * (network - self.network)
        self.foreseen += gain * (foreseen - self.foreseen)

    @property
    def network_is_better(self) -> bool:
        return self.over_s >= ENOUGH_S and self.network < CLEARLY_BETTER * self.anchored

    @property
    def error_bar(self) -> float:
        return math.sqrt(self.network if self.network_is_better else self.anchored)

    @property
    def unforeseen(self) -> float:
        """The variance to add to an interval's. A few rehearsals can only widen it."""
        excess = self.error_bar**2 - self.foreseen
        return excess if self.over_s >= ENOUGH_S else max(excess, 0.0)

    @property
    def least_width_bar(self) -> float:
        return LEAST_WIDTH * self.error_bar
