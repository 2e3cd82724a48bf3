"""Levels: where every signal stood, for a while, at some time in the past."""

from dataclasses import dataclass, field, replace

import numpy as np

from extruder_gateway.core.arrays import Mask, Vector
from extruder_models.arrays import Flags, Floats

# A level is a mean over about this long, and over less while a pressure moves by itself.
LEVEL_S, SHORTEST_LEVEL_S = 300.0, 10.0
# Past levels are kept this far apart, and for this long.
KEPT_EVERY_S, KEPT_FOR_S = 150.0, 2400.0
# What the level from before an outage is worth after it.
RESUMED_S = 150.0


class Slots:
    """Where each part lies in a level's vector."""

    def __init__(self, signals: int, pressures: int) -> None:
        self.pressures = pressures
        self.readings = slice(0, signals)
        self.baselines = slice(signals, 2 * signals)
        self.settings = slice(2 * signals, 2 * signals + 2)
        """The logarithm of the speed, and the mandrel's turns."""
        self.networks = slice(self.settings.stop, self.settings.stop + pressures)
        self.size = self.networks.stop


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    vector: Vector
    known: Mask
    """Which signals' readings it holds."""
    taken_s: float
    has_network: bool = False
    guessed_within_bar: float = 0.0
    """Where the reading of the pressure that owns it is an estimate."""


@dataclass(slots=True)
class Levels:
    latest: Level | None = None
    latest_over_s: float = 0.0
    trusted: dict[str, Level] = field(default_factory=dict)
    """For each pressure, the last level from before anything was wrong with it."""
    past: list[Level] = field(default_factory=list)
    reference: Level | None = None
    """From early in the run. The others follow a slow drift, and this one shows it."""

    def learn(self, now: Level, step_s: float, longest_s: float) -> Level:
        """Signals are averaged over the same time, so one that returns takes it back to
        where it left off."""
        latest = self.latest
        if latest is None or (now.known & ~latest.known).any():
            resumed = self._resumable(now) if latest else None
            if resumed is None:
                self.latest, self.latest_over_s = now, step_s
                return now
            latest, self.latest_over_s = resumed, RESUMED_S
        self.latest_over_s = min(self.latest_over_s, longest_s) + step_s
        vector = latest.vector + step_s / self.latest_over_s * (now.vector - latest.vector)
        has_network = now.has_network and latest.has_network
        self.latest = replace(now, vector=vector, has_network=has_network)
        if not self.past or now.taken_s - self.past[-1].taken_s >= KEPT_EVERY_S:
            kept = [level for level in self.past if now.taken_s - level.taken_s < KEPT_FOR_S]
            # Rounding halves the saved state.
            self.past = [*kept, replace(self.latest, vector=vector.round(4))]
        return self.latest

    def start_afresh(self) -> None:
        self.latest, self.latest_over_s = None, 0.0

    def _resumable(self, now: Level) -> Level | None:
        """The level from before an outage, if it holds every signal that there is now."""
        whole = (
            level
            for level in self.trusted.values()
            if level.known[now.known].all() and not level.guessed_within_bar
            if now.taken_s - level.taken_s < KEPT_FOR_S
        )
        return next(whole, None)

    def go_back(self, name: str, index: int, fault_began_s: float) -> None:
        """A level must date from before the fault began, not from before it was noticed."""
        trusted = self.trusted.get(name)
        if trusted is None or trusted.taken_s <= fault_began_s or trusted.guessed_within_bar:
            return
        levels = [x for x in (self.reference, *self.past, trusted) if x and x.known[index]]
        earlier = [level for level in levels if level.taken_s <= fault_began_s]
        pick = max if earlier else min
        self.trusted[name] = pick(earlier or levels, key=lambda level: level.taken_s)

    def forget_signal(
        self, name: str, index: int, since_s: float, *, in_reference: bool = False
    ) -> None:
        """Its readings in the levels since then say nothing. Its own level stays.

        Without its place in the reference, a doubted reading could never agree again.
        """

        def without(level: Level) -> Level:
            known: Flags = level.known & (np.arange(len(level.known)) != index)
            return replace(level, known=known) if level.taken_s > since_s else level

        self.past = [without(level) for level in self.past]
        self.trusted = {n: x if n == name else without(x) for n, x in self.trusted.items()}
        self.latest = self.latest and without(self.latest)
        if in_reference and self.reference:
            self.reference = without(self.reference)


def with_reading(level: Level, index: int, reading: float, within_bar: float = 0.0) -> Level:
    vector: Floats = level.vector.copy()
    known = level.known.copy()
    vector[index], known[index] = reading, True
    return replace(level, vector=vector, known=known, guessed_within_bar=within_bar)
