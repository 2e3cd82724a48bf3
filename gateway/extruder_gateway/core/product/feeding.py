"""Changes in feed, which a steady-state model reads the wrong way round.

To the model, less pressure means less back flow and so more output. When the feed is what fell,
the die has seen less melt, and that is why the pressure is down.
"""

import math

from extruder_gateway.core.product.melt import Footing, Melt

# Time constants: one that removes the screw's beat, and one longer than a surge.
QUICK_S, SLOW_S = 8.0, 300.0
# A line that stays starved, or on a softer lot, becomes the new usual this slowly.
STARVED_SLOW_S = 3600.0
# A larger change is a new set point, and the levels start afresh.
SPEED_CHANGE = 0.015
# Of a small swing in pressure, this share is taken for flow. The rest is noise and temperature.
SURGE_SHARE = 0.7
# Surging moves pressure by tenths of a percent. A larger swing may be the screen or the mandrel.
LARGEST_SURGE = 0.01
# A quarter less feed takes a third off the current and an eighth off the pressure.
STARVED_CURRENT, STARVED_PRESSURE = 0.1, 0.03
STARVED_UNCERTAINTY = 0.4
# Output is back only once the screw has filled again, well after the current is.
REFILL_REVOLUTIONS = 70.0


class Level:
    """A quick and a slow mean of a logarithm. Both are plain means until they have filled."""

    def __init__(self) -> None:
        self._quick = self._slow = self._watched_s = 0.0

    def swing(self, value: float, elapsed_s: float, slow_s: float) -> float:
        self._watched_s += elapsed_s
        log, filling = math.log(value), elapsed_s / self._watched_s
        self._quick += max(filling, -math.expm1(-elapsed_s / QUICK_S)) * (log - self._quick)
        if slow_s > SLOW_S:
            filling = 0.0
        self._slow += max(filling, -math.expm1(-elapsed_s / slow_s)) * (log - self._slow)
        return self._quick - self._slow


class Feeding:
    def __init__(self) -> None:
        self._refill_revolutions = 0.0
        self.forget()

    def forget(self) -> None:
        self._speed_rpm = 0.0
        self._pressure, self._current = Level(), Level()
        self._starved = False

    def follow(self, melt: Melt, current: float | None, elapsed_s: float) -> Melt:
        swing = self._watch(melt, current, elapsed_s)
        self._refill_revolutions -= melt.speed_rpm * elapsed_s / 60
        if self._starved:
            self._refill_revolutions = REFILL_REVOLUTIONS
        if self._refill_revolutions > 0 and melt.settled:
            reason = "current and pressure fell together: the screw may be starved"
            return melt.doubted(reason, Footing.CORRECTION, STARVED_UNCERTAINTY)
        if melt.footing is not Footing.RUN:
            return melt
        # Through a die, flow goes as pressure to the power 1/n.
        surge = 1 + SURGE_SHARE * swing / melt.n / (1 + (swing / LARGEST_SURGE) ** 4)
        return melt._replace(cm3_min=melt.cm3_min * surge, kg_h=melt.kg_h * surge)

    def _watch(self, melt: Melt, current: float | None, elapsed_s: float) -> float:
        """The share by which pressure has swung from its level at this speed."""
        same_speed = abs(melt.speed_rpm - self._speed_rpm) <= SPEED_CHANGE * self._speed_rpm
        if not (melt.settled and same_speed and elapsed_s):
            self.forget()
            self._speed_rpm = melt.speed_rpm
            return 0.0
        if melt.relative_pressure <= 0:
            return 0.0
        slow_s = STARVED_SLOW_S if self._starved else SLOW_S
        pressure = self._pressure.swing(melt.relative_pressure, elapsed_s, slow_s)
        load = self._current.swing(current, elapsed_s, slow_s) if current and current > 0 else 0.0
        margin = 0.5 if self._starved else 1.0
        self._starved = load < -margin * STARVED_CURRENT and pressure < -margin * STARVED_PRESSURE
        return pressure
