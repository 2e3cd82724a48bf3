"""Whether a transducer has shown that it would report a rise.

A dead one reads a perfect zero at standstill, and a plugged one whatever it read last.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from extruder_gateway.core.pressure.guard.track import Track

# A plugged port creeps more slowly. A climb is this far above the recent mean, as a share of that
# mean and of the limit.
CLIMB, CLIMB_OF_LIMIT = 0.05, 0.02
# Shares of the limit: what a dead transducer reads, and a rise that nobody watched.
NOTHING, UNWATCHED_RISE = 0.06, 0.15
# A ruptured diaphragm still climbs, to about a twentieth of what is usual at that speed.
RUPTURED, USUAL_SAMPLES = 0.2, 600
# Shares of the recent mean: a fall that took seconds, and one that no loss of feed is as quick as.
SUDDEN_FALL, INSTANT_FALL = 0.3, 0.12
# A signal holds above this share. The load has risen far where speed and current have, by these.
HOLDS, FASTER, HEAVIER = 0.8, 1.7, 1.12


@dataclass(slots=True)
class Proof:
    proven: bool = True
    fell: bool = False
    """It is unproven because it fell by itself, as a screen changer also makes it do."""
    climbs: bool = False
    rose: bool = False
    """In this cycle: quickly, or at any pace."""
    lowest_bar: float = 0.0
    lowest_rpm: float = 0.0
    lowest_current: float = 0.0
    """Those three since the pressure last rose."""
    usual_per_root_rpm: float = 0.0
    usual_samples: int = 0

    def step(
        self,
        own: Track,
        speed: Track,
        current: Track | None,
        others: Iterable[Track],
        limit: float,
        *,
        watched: bool,
    ) -> None:
        """For a turning screw. `watched` says that this reading follows on from the last."""
        amps, root_rpm = current.now if current else 0.0, max(speed.now, 0.0) ** 0.5
        loaded = own.now > min(RUPTURED * self.usual_per_root_rpm * root_rpm, 2 * NOTHING * limit)
        climbs = loaded and own.now - own.recent > max(CLIMB * own.recent, CLIMB_OF_LIMIT * limit)
        if not watched:
            rose = own.now > self.lowest_bar + UNWATCHED_RISE * limit
            self.proven = loaded and own.now > NOTHING * limit and (self.proven or rose)
        elif climbs:
            self.proven, self.fell = True, False
        elif self.proven:
            self.fell = _fell_by_itself(own, speed, current, others, limit)
            heavier = amps >= HEAVIER * self.lowest_current
            self.proven = not (self.fell or (speed.now > FASTER * self.lowest_rpm and heavier))
            if self.proven and loaded and root_rpm and speed.now < FASTER * speed.recent:
                self.usual_samples = min(self.usual_samples + 1, USUAL_SAMPLES)
                change = own.recent / root_rpm - self.usual_per_root_rpm
                self.usual_per_root_rpm += change / self.usual_samples

        self.rose = climbs or (self.proven and own.recent > (1 + CLIMB) * self.lowest_bar)
        if self.rose or not watched:
            self.lowest_bar, self.lowest_rpm, self.lowest_current = own.now, speed.now, amps
        else:
            self.lowest_bar = min(self.lowest_bar, own.now)
            self.lowest_rpm = min(self.lowest_rpm, speed.now)
            self.lowest_current = min(self.lowest_current, amps)
        self.climbs = climbs and watched

    def rest(self, reading: float) -> None:
        self.proven, self.fell, self.lowest_bar = False, False, reading


def _fell_by_itself(
    own: Track, speed: Track, current: Track | None, others: Iterable[Track], limit: float
) -> bool:
    if own.now >= min(SUDDEN_FALL * own.recent, 2 * NOTHING * limit):
        return False
    instant = own.now < INSTANT_FALL * own.recent
    holding = (speed, current) if instant else (speed, current, *others)
    return all(each.now > HOLDS * each.recent for each in holding if each and each is not own)
