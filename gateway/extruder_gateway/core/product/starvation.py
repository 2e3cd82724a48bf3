"""Changes in feed, which a steady-state model reads the wrong way round.

To the model, less pressure means less back flow and so more output. When the feed is what fell,
the die has seen less melt, and that is why the pressure is down.
"""

import math

from extruder_gateway.core.feed import REFILL_REVOLUTIONS, FeedState
from extruder_gateway.core.product.melt import LEAST_BAR, Doubt, Melt, SampleUsability
from extruder_gateway.core.timing import followed
from extruder_gateway.core.values import Status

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
# A fall of both that `FeedWatch` lets pass may be a softer melt, or may still be starvation.
STARVED_CURRENT, STARVED_PRESSURE = 0.1, 0.03
STARVED_UNCERTAINTY = 0.4
# How far the die's law may miss a starved screw's flow: a share of the usual flow, and one of
# what is left, since few melts have quite the index that is assumed.
DIE_LAW_ERROR, INDEX_ERROR = 0.08, 0.25
# A transducer's zero error is this share of a usual pressure, or more.
LEAST_PRESSURE_SHARE = 0.01

LOST = "the screw has little or nothing to pump"
STARVED = "the load has fallen: the screw may be starved"
UNKNOWN = "the only pressure has collapsed: the screw is empty, or the transducer has failed"
MAY_BE_STARVED = Doubt(STARVED, SampleUsability.CORRECTION, STARVED_UNCERTAINTY)


class TwoMeans:
    """A quick and a slow mean of a logarithm. Both are plain means until they have filled."""

    def __init__(self) -> None:
        self._quick = self._slow = self._watched_s = 0.0
        self.drift = 0.0
        """The slow mean of the swing, which is how far a steady trend keeps it from zero."""

    def swing(self, value: float, elapsed_s: float, slow_s: float) -> float:
        self._watched_s += elapsed_s
        log, filling = math.log(value), elapsed_s / self._watched_s
        quick, slow = -math.expm1(-elapsed_s / QUICK_S), -math.expm1(-elapsed_s / slow_s)
        self._quick += (filling if filling > quick else quick) * (log - self._quick)
        self._slow += (filling if filling > slow and slow_s == SLOW_S else slow) * (
            log - self._slow
        )
        swing = self._quick - self._slow
        self.drift = followed(self.drift, swing, elapsed_s, SLOW_S)
        return swing


class Starvation:
    def __init__(self) -> None:
        self._refill_revolutions = 0.0
        self.forget()

    def forget(self) -> None:
        self._speed_rpm = 0.0
        self._pressure, self._current = TwoMeans(), TwoMeans()
        self._starved = False

    def follow(
        self, melt: Melt, feed: FeedState, current: float | None, elapsed_s: float, *, steady: bool
    ) -> tuple[Melt, Doubt | None]:
        if feed.unknown and melt.kg_h:
            self.forget()
            return Melt(Status.BadInvalidState, UNKNOWN, settled=True), None
        if feed.short and melt.kg_h:
            self.forget()
            return _starved(melt._replace(starved=True), feed)
        swing = self._watch(melt, current, elapsed_s if steady else 0.0)
        self._refill_revolutions -= melt.speed_rpm * elapsed_s / 60
        if self._starved:
            self._refill_revolutions = REFILL_REVOLUTIONS
        if self._refill_revolutions > 0 and melt.kg_h:
            return melt, MAY_BE_STARVED
        if melt.usability is not SampleUsability.RUN:
            return melt, None
        surge = 1 + SURGE_SHARE * swing / melt.n / (1 + (swing / LARGEST_SURGE) ** 4)
        return melt.scaled(surge), None

    def _watch(self, melt: Melt, current: float | None, elapsed_s: float) -> float:
        """The share by which pressure has swung from its level at this speed."""
        same_speed = abs(melt.speed_rpm - self._speed_rpm) <= SPEED_CHANGE * self._speed_rpm
        if not (melt.settled and same_speed and elapsed_s):
            self.forget()
            self._speed_rpm = melt.speed_rpm
            return 0.0
        if melt.pressure_bar is None or melt.pressure_bar < LEAST_BAR:
            return 0.0
        slow_s = STARVED_SLOW_S if self._starved else SLOW_S
        # Over the melt's consistency, it follows flow and resistance but not temperature.
        pressure = self._pressure.swing(melt.pressure_bar / melt.consistency, elapsed_s, slow_s)
        load = self._current.swing(current, elapsed_s, slow_s) if current and current > 0 else 0.0
        margin = 0.5 if self._starved else 1.0
        self._starved = load < -margin * STARVED_CURRENT and pressure < -margin * STARVED_PRESSURE
        return pressure - self._pressure.drift


def pressure_share(feed: FeedState) -> float:
    return 1.0 if feed.pressure_share is None else max(feed.pressure_share, LEAST_PRESSURE_SHARE)


def _starved(melt: Melt, feed: FeedState) -> tuple[Melt, Doubt | None]:
    if feed.pressure_share is None and feed.lost:
        return Melt(Status.BadInvalidState, LOST, settled=True), None
    if feed.pressure_share is None:
        return melt, MAY_BE_STARVED
    # Through a die, flow goes as pressure to the power 1/n.
    share = math.pow(pressure_share(feed), 1 / melt.n)
    error = DIE_LAW_ERROR / share + INDEX_ERROR
    if feed.lost:
        return melt.scaled(share), Doubt(LOST, SampleUsability.NOTHING, error)
    # If the melt is only softer after all, the flow has not fallen.
    doubt = max(DIE_LAW_ERROR, 1 - share) / share
    return melt.scaled(share), Doubt(STARVED, SampleUsability.CORRECTION, doubt)
