"""Holds the estimated flow against the die's pressure and the laser.

The model cannot see a screw wear. But a die passes less melt only at less pressure, and less melt
makes a thinner tube. Neither says how much flows, so each is compared with what it read when this
product was first seen since its last sample.
"""

import math
import operator
from collections.abc import Sequence

from extruder_gateway.core.feed_laser import MANDREL_MOVED_TURNS
from extruder_gateway.core.product.melt import Doubt, Melt, SampleUsability, beyond
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.state import Anchor, Correction
from extruder_gateway.core.signals import MOTOR_CURRENT
from extruder_gateway.core.values import Status, Value
from extruder_models.relations import SPEED_EXPONENT

# Several surges long.
MEAN_S = 120.0
# A reading this far from its mean, as in a screen change, would linger in it.
UPSET = 0.2
# A softer melt lowers the pressure by up to this many times what it takes off the current.
PRESSURE_PER_CURRENT = 1.2
# How far pressure may leave its power law, for each e-fold of speed.
SPEED_MARGIN = 0.15
# A freely drawn tube's diameter goes as the root of its weight at most. A sized one's may not move.
FREE_DRAW, SIZED_DRAW = 0.5, 0.1
# The laser agrees with the pressure from this change of diameter, and this share of the change of
# flow. A cold melt raises the pressure far more than it swells the tube.
AGREED_DIAMETER, LEAST_DRAW = 0.002, 0.05
# Unexplained changes that count alone: of the flow that the pressure implies, and of the diameter.
LONE_FLOW, LONE_DIAMETER = 0.05, 0.025
# Another melt moves the pressure by over the first, and the current by this share of that or more.
OTHER_MELT, LEAST_CURRENT_PER_PRESSURE = 0.05, 0.5
# A doubt is voiced from this share of the interval, and is dropped at this share of all limits.
OF_INTERVAL, STAYS = 0.75, 0.6
# The implied change is itself rough.
WIDENING, WIDEST = 1.25, 0.6
MOST_ANCHORS = 30


class Means:
    """Of the logarithms of signals that are read together."""

    def __init__(self) -> None:
        self.logs: list[float] = []
        self.first: list[float] = []
        """`logs` when they filled, with no break since."""
        self.filled = False
        self._watched_s = self._missing_s = 0.0

    def forget(self) -> None:
        self.logs, self.first, self.filled, self._watched_s = [], [], False, 0.0

    def add(self, values: Sequence[float] | None, elapsed_s: float) -> None:
        if values is None or min(values) <= 0 or not elapsed_s:
            self._missing_s += elapsed_s
            if self._missing_s > MEAN_S / 10:
                self.forget()
            return
        logs = list(map(math.log, values))
        if self.logs and abs(logs[0] - self.logs[0]) > UPSET:
            self.forget()
        self._missing_s, self._watched_s = 0.0, self._watched_s + elapsed_s
        self.filled = self._watched_s >= MEAN_S
        gain = min(elapsed_s / (MEAN_S if self.filled else self._watched_s), 1.0)
        means = self.logs or logs
        self.logs = [mean + gain * (logs[index] - mean) for index, mean in enumerate(means)]
        if not self.first and self.filled:
            self.first = self.logs

    def since(self, anchored: list[float]) -> list[float] | None:
        if not self.filled or len(anchored) != len(self.logs):
            return None
        return list(map(operator.sub, self.logs, anchored))


class SecondOpinion:
    def __init__(self, anchors: dict[str, Anchor], settings: ProductSettings) -> None:
        self._anchors, self._anchor = anchors, Anchor()
        self._anchored_to: tuple[Correction | None, str | None] = None, None
        self._after_screen = bool(settings.die_pressure)
        self._has_current = MOTOR_CURRENT in settings.inputs
        self._pressure, self._laser = Means(), Means()

    def hear_die(
        self, melt: Melt, die: Value | None, current: float | None, elapsed_s: float
    ) -> None:
        values = None
        if die is not None and die.status is Status.Good and isinstance(die.value, float):
            if not self._has_current:
                current = math.pow(melt.speed_rpm, SPEED_EXPONENT)
            values = die.value, melt.kg_h, melt.speed_rpm, melt.consistency, current or 0.0
        self._pressure.add(values, elapsed_s)

    def hear_laser(self, diameter_and_weight: tuple[float, float] | None, elapsed_s: float) -> None:
        self._laser.add(diameter_and_weight, elapsed_s)

    def forget(self) -> None:
        self._pressure.forget()
        self._laser.forget()

    def line_changed(self) -> None:
        self._start_pressure_afresh()
        self._anchor.laser = []
        self._laser.forget()

    def screen_changed(self) -> None:
        if not self._after_screen:
            self._start_pressure_afresh()

    def judge(
        self, job: str | None, correction: Correction, melt: Melt, mandrel_turns: float | None
    ) -> Doubt | None:
        if correction is not self._anchored_to[0] or job != self._anchored_to[1]:
            self._find_anchor(job, correction)
        anchor = self._anchor
        turns = anchor.mandrel_turns if mandrel_turns is None else mandrel_turns
        if abs(turns - anchor.mandrel_turns) > MANDREL_MOVED_TURNS:
            anchor.mandrel_turns = turns
            if anchor.pressure:
                self._start_pressure_afresh()
        if not anchor.pressure and self._pressure.filled:
            anchor.pressure = self._pressure.logs
        if not anchor.laser and self._laser.filled:
            anchor.laser = self._laser.logs

        lenience = STAYS if anchor.doubt > anchor.carried else 1.0
        pressure, laser = self._pressure.since(anchor.pressure), self._laser.since(anchor.laser)
        if pressure or laser:
            least = lenience * OF_INTERVAL * melt.uncertainty
            change, witnesses = self._contradiction(pressure, laser, melt.n, lenience, least)
            if abs(change) > least:
                anchor.doubt = min(anchor.carried + WIDENING * abs(math.expm1(change)), WIDEST)
                anchor.reason = (
                    f"{witnesses} that {'more' if change > 0 else 'less'} is flowing than "
                    "estimated: weigh a sample"
                )
            elif (pressure or not anchor.pressure) and (laser or not anchor.laser):
                anchor.doubt = anchor.carried
        return Doubt(anchor.reason, SampleUsability.RUN, anchor.doubt) if anchor.doubt else None

    def _find_anchor(self, job: str | None, correction: Correction) -> None:
        """A sample begins another anchor, and its undo finds the old one again."""
        key = f"{job}\n{correction.basis} {correction.last_sample} {correction.at_s}"
        anchors, self._anchored_to = self._anchors, (correction, job)
        self._anchor = anchors[key] = anchors.pop(key, Anchor())
        if len(anchors) > MOST_ANCHORS:
            del anchors[next(iter(anchors))]

    def _start_pressure_afresh(self) -> None:
        """A change is no reason to drop a doubt."""
        self._anchor.pressure, self._anchor.carried = [], self._anchor.doubt
        self._pressure.forget()

    def _contradiction(
        self,
        pressure: list[float] | None,
        laser: list[float] | None,
        n: float,
        lenience: float,
        least: float,
    ) -> tuple[float, str]:
        """The logarithm of the true flow over the estimate, and who says so.

        One of `least` or less is of no interest.
        """
        off = abs(pressure[0] - n * pressure[1]) if pressure else 0.0
        quiet = off < n * least and off < lenience * OTHER_MELT
        if quiet and not (laser and abs(laser[0]) > lenience * LONE_DIAMETER):
            return 0.0, ""
        implied = unexplained = diameter = misread = 0.0
        if pressure:
            bar, flow, speed, consistency, current = pressure
            margin = SPEED_MARGIN * abs(speed)
            softer = PRESSURE_PER_CURRENT * (current - SPEED_EXPONENT * speed)
            surplus = beyond(bar - n * flow, -margin, margin)
            implied = beyond(surplus, 0.0, consistency) / n
            # Such a melt misleads the model too, which counts where a laser would show wear.
            misled = softer - n * (flow - speed) if laser else softer
            explained = 0.0, consistency, softer, misled
            unexplained = beyond(surplus, min(explained), max(explained)) / n
            other, load = beyond(surplus, 0.0, consistency), beyond(softer, 0.0, consistency)
            if abs(other) > lenience * OTHER_MELT and load / other > LEAST_CURRENT_PER_PRESSURE:
                # The model reads a stiffer melt's pressure as resistance, which lowers the flow.
                misread = beyond(speed - flow, -margin, margin)
        if laser:
            diameter = beyond(laser[0], 0.0, FREE_DRAW * laser[1])
        where = "the die's pressure" if self._after_screen else "the pressure"
        agreeing = lenience * max(AGREED_DIAMETER, LEAST_DRAW * abs(implied))
        if implied * diameter > 0 and abs(diameter) > agreeing:
            return implied, f"{where} and the laser say"
        # A rise may be the die or the screen.
        if unexplained < -lenience * LONE_FLOW and (
            self._after_screen or not laser or lenience < 1 or self._crept_down(n)
        ):
            return implied, f"{where} says"
        if abs(diameter) > lenience * LONE_DIAMETER:
            return max(min(diameter / SIZED_DRAW, 1.0), -1.0), "the laser says"
        return misread, f"{where} and the current say"

    def _crept_down(self, n: float) -> bool:
        """Before the screen, a fall may be a clean one, but not with no break in production."""
        change = self._pressure.since(self._pressure.first)
        return change is not None and (change[0] - n * change[1]) / n < -LONE_FLOW
