"""Whether the screw has material to pump. It needs no model and no product.

Each signal that shows the screw's load is held against what is usual for it at this speed. Any one
may fall because its sensor failed, so two must fall together.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from extruder_gateway.core.feed_laser import SEES_TUBE, LaserReading, LaserSign, LaserWatch
from extruder_gateway.core.signals import FEEDER_THROUGHPUT, LONGEST_REFILL_S, MOTOR_CURRENT
from extruder_gateway.core.timing import held, lasted
from extruder_models.relations import SPEED_EXPONENT

# Removes the screw's beat.
RECENT_S = 5.0
# Long, so that starvation that creeps in still shows; and short, to learn a new level.
USUAL_S, RELEARN_S = 1800.0, 30.0
# A reading outside these shares, which is no loss of feed, is a new level or a dead sensor.
LOWEST_SAME, HIGHEST_SAME = 0.25, 2.0
# The logarithm of a change of speed that is a new set point.
SPEED_CHANGE = 0.03
# A quarter less feed takes a third off the current and an eighth off the pressure at the die, and
# far more off those in the barrel. A softer melt takes about as much off them all.
STARVED_CURRENT, STARVED_PRESSURE = 0.87, 0.95
CURRENT_LEADS_BY, BARREL_LEADS_BY = 1.35, 0.7
# Through a die, half of the flow needs this share of the pressure.
HALF_FLOW_PRESSURE = 0.77
# A thin tube stands in for the current once the pressure is this far down, which wear is not.
THIN_TUBE_PRESSURE = 0.85
# With no pressure to look at, the current must fall this far.
LONE_CURRENT = 0.6
# A pressure that keeps this share through a loss of feed is plugged.
PLUGGED = 0.9
# Once the feed is short, it takes this power of each threshold to say that it is back.
STAYS = 0.75
FALLEN_PRESSURE = STARVED_PRESSURE**STAYS
# Longer than a slide plate lets the pressure out.
LOST_AFTER_S = 10.0
# A softer melt has washed through by then, so the loss is real until the pressure rises so far.
CERTAIN_AFTER_S, RECOVERY = 180.0, 1.15
# A tube that is still there so long after the only pressure collapsed blames the transducer.
TUBE_CONFIRMS_S = 120.0
# The screw is full again well after the current is back.
REFILL_REVOLUTIONS = 70.0
# Levels are learned in the first of these. A new material takes the second to wash through.
FIRST_REVOLUTIONS, CHANGE_REVOLUTIONS = 70.0, 200.0
# Nobody runs a screw empty for so long after a change. That product needs very little pressure.
LONGEST_EMPTY_AFTER_CHANGE_S = 1800.0


class CollapseLimits(NamedTuple):
    """Shares of the usual, below which only a loss of feed takes the signals."""

    current: float
    pressures: float
    """With the current."""
    pressures_alone: float
    """Some drives draw mostly no-load current, and show nothing."""


USUAL_COLLAPSE = CollapseLimits(0.85, 0.45, 0.3)
# Another die and material may need far less.
COLLAPSE_AFTER_CHANGE = CollapseLimits(0.75, 0.33, 0.1)


@dataclass(slots=True)
class FeedReadings:
    """One cycle's readings, of the sensors that have not failed."""

    speed_rpm: float
    sound: dict[str, float]
    """The motor's current, the pressures, and a feeder that delivers."""
    doubted: dict[str, float]
    """Pressures that may be wrong. They can agree to a loss of feed, but not deny one."""
    feeder_reads_nothing: bool
    laser: LaserReading | None


class Shares(NamedTuple):
    """Of what is usual."""

    current: float | None
    feeder: float | None
    pressures: list[float]
    fallen: float
    """The highest of the pressures that have fallen, which is the one nearest to the die."""
    laser: LaserSign


class FeedState(NamedTuple):
    short: bool = False
    """The screw is starved or empty, or is filling again."""
    lost: bool = False
    pressure_share: float | None = None
    """While it is short: the pressure at the die over the usual, if a transducer shows it."""
    unknown: bool = False
    """The only pressure has collapsed, and nothing tells an empty screw from a dead transducer."""


FED = FeedState()


@dataclass(slots=True)
class FedLevel:
    """Readings are divided by what the speed does to them."""

    usual: float
    log_speed: float
    """At which `usual` was learned."""
    watched_s: float = 0.0
    recent: float | None = None

    @property
    def share(self) -> float:
        recent = self.recent or 0.0
        return (recent if recent > 0 else 0.0) / self.usual if self.usual > 0 else math.inf

    def share_at_most(self, log_speed: float) -> float:
        """Machines differ in how their load follows the speed."""
        return self.share * math.exp(SPEED_EXPONENT * abs(log_speed - self.log_speed))

    def learn(self, log_speed: float, step_s: float) -> None:
        moved, watched_s = log_speed - self.log_speed, self.watched_s
        if abs(moved) > SPEED_CHANGE or not LOWEST_SAME < self.share < HIGHEST_SAME:
            watched_s = min(watched_s, RELEARN_S)
        watched_s += step_s
        self.watched_s = watched_s = watched_s if watched_s < USUAL_S else USUAL_S
        gain = step_s / watched_s if step_s < watched_s else 1.0
        self.usual += gain * ((self.recent or 0.0) - self.usual)
        self.log_speed += gain * moved


@dataclass(slots=True)
class FeedWatch:
    levels: dict[str, FedLevel] = field(default_factory=dict)
    change_revolutions: float = 0.0
    refill_revolutions: float = 0.0
    """Both are still to turn."""
    empty_s: float | None = None
    feeder_idle_s: float | None = None
    starved: bool = False
    laser: LaserWatch = field(default_factory=LaserWatch)
    lowest_share: float = 1.0
    """Of the pressure, since the screw has been empty."""
    lone_collapse_s: float | None = None

    @property
    def lost(self) -> bool:
        return lasted(self.empty_s, LOST_AFTER_S)

    def expect(self, usual: Mapping[str, float], speed_rpm: float) -> None:
        """Sets the signals. Those that are new start from a guess, for a hopper that is empty."""
        scale, log_speed = math.pow(speed_rpm, SPEED_EXPONENT), math.log(speed_rpm)
        if usual.keys() - self.levels.keys():
            self.change_revolutions = FIRST_REVOLUTIONS
        self.levels = {
            name: self.levels.get(name) or FedLevel(guess / scale, log_speed)
            for name, guess in usual.items()
        }

    def line_changed(self) -> None:
        self.change_revolutions, self.laser.watched_s = CHANGE_REVOLUTIONS, 0.0
        for level in self.levels.values():
            level.watched_s = 0.0

    def rest(self) -> None:
        """The screw does not turn, or only crawls."""
        self.empty_s = self.feeder_idle_s = self.lone_collapse_s = None
        self.laser = LaserWatch()
        for level in self.levels.values():
            level.recent = None

    def step(self, readings: FeedReadings, step_s: float, *, running: bool) -> FeedState:
        log_speed, revolutions = math.log(readings.speed_rpm), readings.speed_rpm * step_s / 60
        shares, changed = self._read(readings, log_speed, step_s), self.change_revolutions > 0
        self.starved = not changed and _is_starved(shares, STAYS if self.starved else 1.0)
        dry = readings.feeder_reads_nothing and lasted(self.feeder_idle_s, LONGEST_REFILL_S)
        empty = (dry and _bears_out_dry_feeder(shares)) or self._is_empty(shares, changed=changed)
        self.empty_s = held(self.empty_s, empty, step_s)
        self.lowest_share = min(self.lowest_share, shares.fallen) if empty else 1.0
        if changed and lasted(self.empty_s, LONGEST_EMPTY_AFTER_CHANGE_S):
            empty = dry or shares.fallen < COLLAPSE_AFTER_CHANGE.pressures_alone
        lone = len(shares.pressures) == 1 and self._collapsed(shares, changed=changed)
        self.lone_collapse_s = held(self.lone_collapse_s, lone and not empty, step_s)

        if self.refill_revolutions:
            self.refill_revolutions = max(self.refill_revolutions - revolutions, 0.0)
        lost = self.lost
        if lost or (running and (self.starved or empty)):
            self.refill_revolutions = REFILL_REVOLUTIONS
        if self.lone_collapse_s is not None and not self.refill_revolutions:
            fed = shares.laser is LaserSign.TUBE and self.lone_collapse_s >= TUBE_CONFIRMS_S
            return FeedState(unknown=not fed)
        if running and step_s and not empty and (lost or not self.refill_revolutions):
            if changed:
                self.change_revolutions = max(self.change_revolutions - revolutions, 0.0)
            for name in readings.sound:
                self.levels[name].learn(log_speed, step_s)
            if shares.fallen >= FALLEN_PRESSURE and shares.laser in SEES_TUBE:
                self.laser.learn(step_s)
        if not self.refill_revolutions:
            return FED
        pressures = readings.sound.keys() - {MOTOR_CURRENT, FEEDER_THROUGHPUT}
        left = [s for n in pressures if (s := self.levels[n].share) < PLUGGED or not lost]
        return FeedState(True, lost, min(max(left), 1.0) if left else None)

    def _read(self, readings: FeedReadings, log_speed: float, step_s: float) -> Shares:
        scale, gain = math.exp(SPEED_EXPONENT * log_speed), min(step_s / RECENT_S, 1.0)
        shares = {}
        for name, reading in (readings.sound | readings.doubted).items():
            level, value = self.levels[name], reading / scale
            recent = value if level.recent is None else level.recent
            level.recent = recent + gain * (value - recent)
            shares[name] = level.share_at_most(log_speed)
        current, feeder = shares.pop(MOTOR_CURRENT, None), shares.pop(FEEDER_THROUGHPUT, None)
        if (weighed := self.levels.get(FEEDER_THROUGHPUT)) is not None:
            self.feeder_idle_s = held(self.feeder_idle_s, feeder is None, step_s)
            # What it last said holds through a refill.
            if not (readings.feeder_reads_nothing or lasted(self.feeder_idle_s, LONGEST_REFILL_S)):
                feeder = weighed.share_at_most(log_speed)
        for name in readings.doubted:
            if shares[name] >= HALF_FLOW_PRESSURE:
                del shares[name]
        pressures, fallen = list(shares.values()), 1.0
        if pressures and min(pressures) < FALLEN_PRESSURE:
            fallen = max([share for share in pressures if share < FALLEN_PRESSURE])
        laser = self.laser.read(readings.laser, step_s, STAYS if self.starved else 1.0)
        return Shares(current, feeder, pressures, fallen, laser)

    def _is_empty(self, shares: Shares, *, changed: bool) -> bool:
        current, _, pressures, fallen, laser = shares
        if pressures and fallen >= FALLEN_PRESSURE:
            return False
        power = STAYS if self.lost else 1.0
        limit = COLLAPSE_AFTER_CHANGE if changed else USUAL_COLLAPSE
        if not pressures:
            return not changed and current is not None and current < math.pow(LONE_CURRENT, power)
        certain = not changed and lasted(self.empty_s, CERTAIN_AFTER_S)
        stays = self.starved or (certain and fallen < RECOVERY * self.lowest_share)
        if stays and fallen < HALF_FLOW_PRESSURE**power:
            return True
        if current is not None and current < limit.current**power:
            return fallen < math.pow(limit.pressures, power)
        if self._is_weighed(shares):
            return False
        witnessed = laser is LaserSign.GONE or (current is None and len(pressures) > 1)
        if witnessed and not changed:
            return max(pressures) < math.pow(limit.pressures, power)
        witnessed |= len(pressures) > 1
        return witnessed and max(pressures) < math.pow(limit.pressures_alone, power)

    def _collapsed(self, shares: Shares, *, changed: bool) -> bool:
        limit = COLLAPSE_AFTER_CHANGE if changed else USUAL_COLLAPSE
        return shares.fallen < limit.pressures_alone and not self._is_weighed(shares)

    def _is_weighed(self, shares: Shares) -> bool:
        """Whether a feeder shows most of the usual flow going in."""
        return self.feeder_idle_s is None and (shares.feeder or 0.0) > HALF_FLOW_PRESSURE


def _bears_out_dry_feeder(shares: Shares) -> bool:
    """A feeder at zero may have failed, so any other signal must agree."""
    if shares.pressures or shares.current is not None:
        return min(shares.pressures, default=shares.current or 0.0) < HALF_FLOW_PRESSURE
    return shares.laser is not LaserSign.TUBE


def _is_starved(shares: Shares, power: float) -> bool:
    current, feeder, pressures, fallen, laser = shares
    if fallen >= STARVED_PRESSURE**power:
        return False
    # Flow falls further than the pressure. If it has not, a softer melt is on its way.
    if feeder is not None and feeder > min(fallen**CURRENT_LEADS_BY, STARVED_CURRENT):
        return False
    if laser is LaserSign.THIN and max(pressures) < THIN_TUBE_PRESSURE**power:
        return True
    if current is None or current >= STARVED_CURRENT**power:
        return False
    current_leads = current < math.pow(fallen, 1 + (CURRENT_LEADS_BY - 1) * power)
    return current_leads or min(pressures) < math.pow(BARREL_LEADS_BY, power) * fallen
