"""How hard each signal says the screw is working, against what is usual for it at this speed.

This is the coarse view that proves a gross fault. It needs no model.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from extruder_gateway.core.signals import MOTOR_CURRENT
from extruder_models.relations import SPEED_EXPONENT

# Slow, so that a loss of feed over minutes still shows as a sag.
USUAL_S = 600.0
# What the model's baseline, or the first reading, is worth against readings.
FIRST_GUESS_S = 30.0
# A signal holds within these shares of its usual value. Real pressures wander by a fifth, and a
# loss of feed that empties the first zone takes more than an eighth off the current.
PRESSURE_HOLDS = (0.75, 1.3)
CURRENT_HOLDS = 0.86


@dataclass(slots=True)
class Usual:
    """A signal's recent ratio to its baseline."""

    ratio: float
    watched_s: float = 0.0


@dataclass(slots=True)
class Load:
    expected: dict[str, float]
    """What each signal usually reads at these settings."""
    witnesses: dict[str, float]
    """Each healthy pressure's reading, as a share of that."""
    current_holds: bool | None
    """None without a healthy current."""


def unmodelled_baseline(speed_rpm: float) -> float:
    return float(speed_rpm**SPEED_EXPONENT)


def load_of(
    usual: Mapping[str, Usual], baselines: Mapping[str, float], healthy: Mapping[str, float]
) -> Load:
    expected = {name: level.ratio * baselines[name] for name, level in usual.items()}
    shares = {n: value / expected[n] for n, value in healthy.items() if expected.get(n, 0) > 0}
    current = shares.pop(MOTOR_CURRENT, None)
    return Load(expected, shares, None if current is None else current > CURRENT_HOLDS)


def learn_usual(
    usual: dict[str, Usual],
    baselines: Mapping[str, float],
    healthy: Mapping[str, float],
    step_s: float,
) -> None:
    for name, value in healthy.items():
        ratio = value / baselines[name]
        level = usual.get(name) or usual.setdefault(name, Usual(ratio))
        # A plain mean at first, so that a new lot is learned in a minute.
        if level.watched_s < USUAL_S:
            level.watched_s += step_s
        level.ratio += step_s / (level.watched_s + step_s + FIRST_GUESS_S) * (ratio - level.ratio)
