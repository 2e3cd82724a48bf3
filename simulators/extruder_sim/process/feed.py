"""How full the screw is along its length, and the pressure that this builds in the barrel."""

import math
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from extruder_sim.dynamics import Wander, approach
from extruder_sim.scenario import PlantFactors

# Smoothed along the screw, this leaves 0.7% in the flow.
_SURGE = 0.009
_SURGE_MEMORY_S = 35
# A quarter less feed makes the surging six times as large.
_FULL_STARVATION = 0.25
_STARVED_SURGE_FACTOR = 6


@dataclass(slots=True)
class Zone:
    """A stretch of the screw, which feels the hopper some revolutions late."""

    lag_revolutions: float
    fill: float = 1.0
    surge: float = 0.0


class _Tap(NamedTuple):
    plateau_bar: float
    half_plateau_rpm: float
    viscous_exponent: float
    """0 where pellets build the pressure, 1 where melt alone would."""
    head_share: float


_TAPS = {
    "p1": _Tap(73, 50, 0.0, 0.04),
    "p2": _Tap(115, 37, 0.6, 0.3),
    "p3": _Tap(54, 60, 0.7, 0.8),
}


class Feed:
    def __init__(self, factors: PlantFactors, random: Random) -> None:
        self._factors = factors
        self._surge = Wander(random, _SURGE_MEMORY_S)
        self.intake = 1.0
        """What enters at the throat, as a share of a full screw's."""
        self.melting = Zone(8)
        self.metering = Zone(17)
        self._zones = {"p1": Zone(3.3), "p2": self.melting, "p3": Zone(10.7), "tip": self.metering}

    def step(self, feed: float, revolutions: float) -> None:
        starved = min((1 - feed) / _FULL_STARVATION, 1)
        surge = _SURGE * (1 + (_STARVED_SURGE_FACTOR - 1) * starved) * self._surge.step()
        surge *= self._factors.surge
        self.intake = feed * (1 + surge)
        for zone in self._zones.values():
            zone.fill = approach(zone.fill, feed, revolutions / zone.lag_revolutions)
            zone.surge = approach(zone.surge, surge, revolutions / zone.lag_revolutions)

    def settle(self, feed: float) -> None:
        for zone in self._zones.values():
            zone.fill = feed

    def barrel_pressures_bar(
        self, rpm: float, head_bar: float, stiffness: float, friction: float
    ) -> dict[str, float]:
        """`stiffness` and `friction` are those of melt and pellets, over the usual."""
        pressures = {}
        for name, tap in _TAPS.items():
            zone = self._zones[name]
            local_bar = tap.plateau_bar * rpm / (rpm + tap.half_plateau_rpm)
            local_bar *= stiffness**tap.viscous_exponent * friction ** (1 - tap.viscous_exponent)
            local_bar *= zone.fill**5.5 * math.exp(4 * zone.surge)
            # A stretch that empties ahead of the tip no longer carries its pressure back.
            carried = math.sqrt(min(1, zone.fill / max(self.metering.fill, 1e-9)))
            head_share = tap.head_share * self._factors.head_share
            pressures[name] = (
                local_bar * self._factors.barrel_pressure + head_share * head_bar * carried
            )
        return pressures
