"""Whether the line has moved away from its trained network, as wear or a new die makes it do."""

from collections.abc import Mapping
from dataclasses import dataclass

from extruder_gateway.core.timing import followed

# The network is off where it misses a healthy reading by both: this many times its error on runs
# that it never saw, and this share of the reading.
HELD_OUT_ERRORS, SHARE = 3.0, 0.08
# Shares of about the last hour of production. A cold start is over sooner.
MEMORY_S, STALE, FRESH_AGAIN = 3600.0, 0.5, 0.25


@dataclass(slots=True)
class Staleness:
    off_share: float = 0.0
    stale: bool = False

    def step(
        self,
        networks: Mapping[str, float],
        readings: Mapping[str, float],
        held_out_bar: Mapping[str, float],
        step_s: float,
    ) -> None:
        misses = [
            abs(bar - reading) > max(HELD_OUT_ERRORS * held_out_bar.get(name, 0.0), SHARE * reading)
            for name, bar in networks.items()
            if (reading := readings.get(name)) is not None
        ]
        if misses:
            self.off_share = followed(self.off_share, any(misses), step_s, MEMORY_S)
            self.stale = self.off_share > (FRESH_AGAIN if self.stale else STALE)
