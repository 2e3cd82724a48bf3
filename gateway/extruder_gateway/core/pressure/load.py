"""How hard each signal says the screw is working, against what is usual for it at this speed.

This is the coarse view that proves a gross fault. It needs no model.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from extruder_gateway.core.signals import MOTOR_CURRENT

# Slow, so that a loss of feed over minutes still shows as a sag.
USUAL_S = 600.0
# What the model's baseline, or the first reading, is worth against readings.
FIRST_GUESS_S = 30.0
# A signal holds above this share of its usual value. Real pressures wander by a fifth, and a loss
# of feed that empties the first zone takes more than an eighth off the current.
PRESSURE_HOLDS, CURRENT_HOLDS = 0.75, 0.86
# Under this share a reading is a loss of feed or a fault, and must not become usual.
# After a recorded change, only under the second.
EMPTY, DEAD = 0.3, 0.1


class Load(NamedTuple):
    expected: Mapping[str, float]
    """What each signal usually reads at these settings."""
    shares: Mapping[str, float]
    """Each sound pressure's reading, as a share of that."""
    current_share: float | None

    @property
    def current_holds(self) -> bool | None:
        return None if self.current_share is None else self.current_share > CURRENT_HOLDS


NO_LOAD = Load({}, {}, None)


@dataclass(slots=True)
class UsualReadings:
    ratios: dict[str, float] = field(default_factory=dict)
    """Of each signal to its baseline."""
    watched_s: dict[str, float] = field(default_factory=dict)

    def load(self, baselines: Mapping[str, float], readings: Mapping[str, float]) -> Load:
        expected = {name: ratio * baselines[name] for name, ratio in self.ratios.items()}
        shares = {n: value / expected[n] for n, value in readings.items() if expected.get(n, 0) > 0}
        return Load(expected, shares, shares.pop(MOTOR_CURRENT, None))

    def learn(
        self, baselines: Mapping[str, float], readings: Mapping[str, float], step_s: float
    ) -> None:
        ratios = self.ratios
        for name, value in readings.items():
            ratio = value / baselines[name]
            usual = ratios.setdefault(name, ratio)
            watched_s = self.watched_s.get(name, FIRST_GUESS_S)
            settled = watched_s >= 3 * FIRST_GUESS_S
            if ratio > (EMPTY if settled else DEAD) * usual or usual <= 0:
                # A plain mean at first, so that a new lot is learned in a minute.
                if watched_s < USUAL_S:
                    watched_s = self.watched_s[name] = watched_s + step_s
                ratios[name] += step_s / (watched_s + step_s) * (ratio - usual)
