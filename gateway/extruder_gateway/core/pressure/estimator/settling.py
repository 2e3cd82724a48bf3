"""When a lost pressure may take a new level from its own estimate.

After a change of speed, or a rise past the screen, the old level can no longer rule out a clog.
But a clog neither comes with the one nor causes the other, and it does not settle.
"""

import math
from dataclasses import dataclass

import numpy as np

from extruder_gateway.core.pressure.estimator.levels import Level, Slots, with_reading
from extruder_models.arrays import Flags, Floats

# The signals have settled once they stay within this share for this long.
STEADY, SETTLED_S = 0.02, 30.0
# The settings have changed, or a pressure has risen, from this share on.
CHANGED = 0.03
# The line must settle this soon after new settings, or too much of a clog could hide in the change.
SOON_S = 180.0
# The new level may be out by this share of the way that the estimate has come.
DOUBT = 0.2


@dataclass(slots=True)
class Settling:
    index: int
    slots: Slots
    watched: Level
    """The last moment at which the other signals ruled out an overpressure, with its estimate."""
    steady_since: Level | None = None

    def new_level(self, now: Level, bar: float, past_the_screen: Flags) -> Level | None:
        """For each weighing since that moment. `bar` is the estimate."""
        since = self.steady_since
        if since is None or self._moved(now, since).max() > STEADY:
            self.steady_since = now
            return None
        if now.taken_s - since.taken_s < SETTLED_S or not self._is_explained(now, past_the_screen):
            return None
        moved_bar = bar - self.watched.vector[self.index]
        within_bar = math.hypot(self.watched.guessed_within_bar, DOUBT * moved_bar)
        return with_reading(now, self.index, bar, within_bar)

    def _moved(self, now: Level, then: Level) -> Floats:
        readings, moved = self.slots.readings, np.abs(now.vector - then.vector)
        shares = moved[readings][now.known] / np.abs(then.vector[readings][now.known]).clip(1.0)
        return np.append(shares, moved[self.slots.settings])

    def _is_explained(self, now: Level, past_the_screen: Flags) -> bool:
        before, slots = self.watched, self.slots
        if np.abs(now.vector - before.vector)[slots.settings].max() > CHANGED:
            return now.taken_s - before.taken_s < SOON_S
        risen = now.vector[slots.readings] > (1 + CHANGED) * before.vector[slots.readings]
        die = past_the_screen & now.known & before.known
        return bool(die.any() and risen[die].all())
