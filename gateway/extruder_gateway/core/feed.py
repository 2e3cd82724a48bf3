"""Whether the screw has material to pump. It needs no model and no product.

Each signal that shows the screw's load is held against what is usual for it at this speed. Any one
may fall because its sensor failed, so two must fall together.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from extruder_gateway.core.signals import LONGEST_REFILL_S, MOTOR_CURRENT
from extruder_gateway.core.timing import followed, held, lasted
from extruder_models.relations import SPEED_EXPONENT

# Removes the screw's beat.
RECENT_S = 5.0
# Long, so that starvation that creeps in still shows; and short, to learn a new level.
USUAL_S, RELEARN_S = 1800.0, 30.0
# A reading outside these shares, which is no loss of feed, is a new level or a dead sensor.
SAME_LEVEL = (0.25, 2.0)
# The logarithm of a change of speed that is a new set point.
SPEED_CHANGE = 0.03
# A quarter less feed takes a third off the current and an eighth off the pressure at the die, and
# far more off those in the barrel. A softer melt takes about as much off them all.
STARVED_CURRENT, STARVED_PRESSURE = 0.87, 0.95
CURRENT_LEADS_BY, BARREL_LEADS_BY = 1.35, 0.7
# Through a die, half of the flow needs this share of the pressure.
HALF_FLOW_PRESSURE = 0.77
# With no pressure to look at, the current must fall this far.
LONE_CURRENT = 0.6
# A signal has not fallen while it holds this share.
HOLDS = 0.9
# Once the feed is short, it takes this power of each threshold to say that it is back.
STAYS = 0.75
# Longer than a slide plate lets the pressure out.
LOST_AFTER_S = 10.0
# The screw is full again well after the current is back.
REFILL_REVOLUTIONS = 70.0
# A change is over once its levels have been learned for this long. Nobody runs a screw empty for
# half an hour after one, so that is a product that needs very little pressure.
CHANGE_LEARNED_S, LONGEST_EMPTY_AFTER_CHANGE_S = 60.0, 1800.0


class Collapse(NamedTuple):
    """Shares of the usual, below which only a loss of feed takes the signals."""

    current: float
    pressures: float
    """With the current."""
    pressures_alone: float
    """Some drives draw mostly no-load current, and show nothing."""


USUAL_COLLAPSE = Collapse(0.85, 0.45, 0.3)
# Another die and material may need far less.
COLLAPSE_AFTER_CHANGE = Collapse(0.75, 0.33, 0.1)


class Load(NamedTuple):
    """One cycle's readings, of the sensors that have not failed."""

    speed_rpm: float
    sound: Mapping[str, float]
    """The motor's current and the pressures."""
    doubted: Mapping[str, float]
    """Pressures that may be wrong. They can agree to a loss of feed, but not deny one."""
    feeder_runs: bool | None


class Feed(NamedTuple):
    short: bool = False
    """The screw is starved or empty, or is filling again."""
    lost: bool = False
    pressure_share: float | None = None
    """While it is short: the pressure at the die over the usual, if a transducer shows it."""


FED = Feed()


@dataclass(slots=True)
class Level:
    """Readings are divided by what the speed does to them."""

    usual: float
    log_speed: float
    """At which `usual` was learned."""
    watched_s: float = 0.0
    recent: float | None = None

    def share(self, log_speed: float = math.nan) -> float:
        """Given the speed, it is the most that the share can be: machines differ in how their
        load follows the speed."""
        share = max(self.recent or 0.0, 0.0) / self.usual if self.usual > 0 else math.inf
        if math.isnan(log_speed):
            return share
        return share * math.exp(SPEED_EXPONENT * abs(log_speed - self.log_speed))

    def learn(self, log_speed: float, step_s: float) -> None:
        moved = abs(log_speed - self.log_speed) > SPEED_CHANGE
        if moved or not SAME_LEVEL[0] < self.share() < SAME_LEVEL[1]:
            self.watched_s = min(self.watched_s, RELEARN_S)
        self.watched_s = min(self.watched_s + step_s, USUAL_S)
        self.usual = followed(self.usual, self.recent or 0.0, step_s, self.watched_s)
        self.log_speed = followed(self.log_speed, log_speed, step_s, self.watched_s)


@dataclass(slots=True)
class FeedWatch:
    levels: dict[str, Level] = field(default_factory=dict)
    learned_s: float = 0.0
    """Since the last change."""
    empty_s: float | None = None
    feeder_dry_s: float | None = None
    starved: bool = False
    refill_revolutions: float = 0.0

    @property
    def lost(self) -> bool:
        return lasted(self.empty_s, LOST_AFTER_S)

    def expect(self, usual: Mapping[str, float], speed_rpm: float) -> None:
        """Sets the signals. Those that are new start from a guess, for a hopper that is empty."""
        scale, log_speed = math.pow(speed_rpm, SPEED_EXPONENT), math.log(speed_rpm)
        if usual.keys() - self.levels.keys():
            self.line_changed()
        self.levels = {
            name: self.levels.get(name) or Level(guess / scale, log_speed)
            for name, guess in usual.items()
        }

    def line_changed(self) -> None:
        self.learned_s = 0.0
        for level in self.levels.values():
            level.watched_s = 0.0

    def rest(self) -> None:
        """The screw does not turn, or only crawls."""
        self.empty_s = self.feeder_dry_s = None
        for level in self.levels.values():
            level.recent = None

    def step(self, load: Load, step_s: float, *, running: bool) -> Feed:
        log_speed, levels = math.log(load.speed_rpm), self.levels
        scale, sound = math.exp(SPEED_EXPONENT * log_speed), load.sound
        shares = {}
        for name, reading in (*sound.items(), *load.doubted.items()):
            level, value = levels[name], reading / scale
            recent = value if level.recent is None else level.recent
            level.recent = followed(recent, value, step_s, RECENT_S)
            shares[name] = level.share(log_speed)
        current = shares.pop(MOTOR_CURRENT, None)
        # A doubted pressure counts only where it has fallen.
        pressures = [s for name, s in shares.items() if name in sound or s < HALF_FLOW_PRESSURE]

        if load.feeder_runs is not None:
            self.feeder_dry_s = held(self.feeder_dry_s, not load.feeder_runs, step_s)
        dry = load.feeder_runs is not None and lasted(self.feeder_dry_s, LONGEST_REFILL_S)
        changed = self.learned_s < CHANGE_LEARNED_S
        fallen = max((s for s in pressures if s < STARVED_PRESSURE**STAYS), default=1.0)
        self.starved = not changed and self._is_starved(current, pressures, fallen)
        # With any other signal, a feeder at zero may have failed.
        empty = dry and min(pressures, default=current or 0.0) < HALF_FLOW_PRESSURE
        empty |= self._is_empty(current, pressures, fallen, load.feeder_runs, changed=changed)
        self.empty_s = held(self.empty_s, empty, step_s)
        if changed and lasted(self.empty_s, LONGEST_EMPTY_AFTER_CHANGE_S):
            empty = dry or fallen < COLLAPSE_AFTER_CHANGE.pressures_alone

        self.refill_revolutions = max(self.refill_revolutions - load.speed_rpm * step_s / 60, 0.0)
        if self.lost or (running and (self.starved or empty)):
            self.refill_revolutions = REFILL_REVOLUTIONS
        # A screw that a feeder keeps short may be meant to run so.
        usual = self.lost or load.feeder_runs or not self.refill_revolutions
        if running and step_s and usual and not empty:
            self.learned_s += step_s
            for name in sound:
                levels[name].learn(log_speed, step_s)
        if not self.refill_revolutions:
            return FED
        # One that holds through a loss of feed is plugged.
        ceiling = HOLDS if self.lost else math.inf
        at_die = [levels[n].share() for n, s in shares.items() if n in sound and s < ceiling]
        return Feed(True, self.lost, min(max(at_die), 1.0) if at_die else None)

    def _is_starved(self, current: float | None, pressures: list[float], fallen: float) -> bool:
        power = STAYS if self.starved else 1.0
        if current is None or current >= STARVED_CURRENT**power:
            return False
        current_leads = current < math.pow(fallen, 1 + (CURRENT_LEADS_BY - 1) * power)
        barrel_leads = min(pressures, default=1.0) < BARREL_LEADS_BY**power * fallen
        return fallen < math.pow(STARVED_PRESSURE, power) and (current_leads or barrel_leads)

    def _is_empty(
        self,
        current: float | None,
        pressures: list[float],
        fallen: float,
        feeder_runs: bool | None,
        *,
        changed: bool,
    ) -> bool:
        power = STAYS if self.lost else 1.0
        limit = COLLAPSE_AFTER_CHANGE if changed else USUAL_COLLAPSE
        if not pressures:
            return not changed and current is not None and current < LONE_CURRENT**power
        if self.starved and fallen < HALF_FLOW_PRESSURE**power:
            return True
        if current is not None and current < limit.current**power:
            return fallen < math.pow(limit.pressures, power)
        alone = limit.pressures if current is None and not changed else limit.pressures_alone
        return len(pressures) > 1 and not feeder_runs and max(pressures) < math.pow(alone, power)
