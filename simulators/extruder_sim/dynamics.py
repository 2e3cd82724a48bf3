"""How things change from one second to the next."""

import math
from random import Random

STEP_S = 1.0


def approach(value: float, target: float, time_constants: float) -> float:
    """A first-order lag, exact for any step."""
    return target + (value - target) * math.exp(-time_constants)


def progress(elapsed: float, ramp: float) -> float:
    """From 0 to 1 over the ramp."""
    return 1.0 if elapsed >= ramp else max(elapsed, 0.0) / ramp if ramp else 0.0


class Wander:
    """Noise of unit variance that forgets its past over `memory_s` (Ornstein-Uhlenbeck)."""

    def __init__(self, random: Random, memory_s: float) -> None:
        self._random = random
        self._kept = math.exp(-STEP_S / memory_s)
        self._fresh = math.sqrt(1 - self._kept**2)
        self._value = random.gauss()

    def step(self) -> float:
        self._value = self._kept * self._value + self._fresh * self._random.gauss()
        return self._value


class Drive:
    """A speed that ramps to its set point."""

    RAMP_S = 30

    def __init__(self, speed: float) -> None:
        self.speed = self.set_point = float(speed)
        self._origin = speed
        self._elapsed_s = 0.0

    def set(self, set_point: float) -> None:
        self.set_point, self._origin, self._elapsed_s = float(set_point), self.speed, 0.0

    def step(self) -> float:
        self._elapsed_s += STEP_S
        remaining = 1 - progress(self._elapsed_s, self.RAMP_S)
        self.speed = self.set_point + (self._origin - self.set_point) * remaining
        return self.speed
