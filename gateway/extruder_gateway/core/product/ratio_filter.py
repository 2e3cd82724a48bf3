"""An instrument's flow over the model's, in blocks of some seconds, and the trend of those."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

from extruder_gateway.core.product.melt import Melt
from extruder_gateway.core.timing import followed

# A block ends at the first new reading after the first time, and at the second in any case.
BLOCK_S, LONGEST_BLOCK_S = 10.0, 60.0
# The logarithm of how far a spike lies from its block's median.
SPIKE = 0.15
# A block's noise until it has been seen, and the least that is believed.
FIRST_NOISE, LEAST_NOISE, NOISE_MEMORY_S = 0.02, 0.004, 900.0
# How far the ratio, and its slope for each hour, wander in an hour.
LEVEL_WANDER, SLOPE_WANDER = 0.002, 0.05
FIRST_SLOPE = 0.1
# The surging that the model misses, as the noise of a block that would do as much harm.
SURGE_NOISE = 0.02
# Misses whose running mean is this many standard deviations from zero are a step.
MISS_GAIN, STEP = 0.2, 3.5
# Or they are a ramp, as from a clogging screen, that has built up over this long.
STEP_OR_RAMP_H = 0.1


class RatioBlock(NamedTuple):
    log_ratio: float
    melt: Melt
    """With the means of its flow and pressure."""


class Blocks:
    def __init__(self) -> None:
        self.variance = FIRST_NOISE**2
        self._latest: deque[RatioBlock] = deque(maxlen=3)
        self._rows: list[tuple[float, float, float | None]] = []
        self._reading = self._gathered_s = self._watched_s = 0.0

    def forget(self) -> None:
        self._latest.clear()
        self._rows, self._gathered_s = [], 0.0

    def add(self, reading: float, kg_h: float, melt: Melt, elapsed_s: float) -> bool:
        """Whether a block has ended."""
        due_s = LONGEST_BLOCK_S if reading == self._reading and self._latest else BLOCK_S
        ended = self._gathered_s >= due_s
        if ended:
            self._end(melt)
        self._rows.append((kg_h / melt.kg_h, melt.kg_h, melt.pressure_bar))
        self._reading, self._gathered_s = reading, self._gathered_s + elapsed_s
        return ended

    @property
    def voted(self) -> RatioBlock:
        """One wild block is outvoted by its neighbours, and a step is not."""
        return RatioBlock(median(each.log_ratio for each in self._latest), self._latest[-1].melt)

    @property
    def middle(self) -> RatioBlock:
        """The block before the last, kept within its noise of the vote."""
        block, reach = self._latest[len(self._latest) // 2], 2 * math.sqrt(self.variance)
        vote = self.voted.log_ratio
        return block._replace(log_ratio=min(max(block.log_ratio, vote - reach), vote + reach))

    def _end(self, melt: Melt) -> None:
        ratios, flows, pressures = zip(*self._rows, strict=True)
        usual = sorted(ratios)[len(ratios) // 2]
        log_ratio = math.log(fmean(r for r in ratios if abs(math.log(r / usual)) < SPIKE))
        if self._latest:
            # A step is no noise.
            scatter = min((log_ratio - self._latest[-1].log_ratio) ** 2 / 2, 9 * self.variance)
            self._watched_s = min(self._watched_s + BLOCK_S, NOISE_MEMORY_S)
            mean = followed(self.variance, scatter, BLOCK_S, self._watched_s + 3 * BLOCK_S)
            self.variance = max(mean, LEAST_NOISE**2)
        pressure_bar = None if None in pressures else fmean(pressures)
        mean_melt = melt._replace(kg_h=fmean(flows), pressure_bar=pressure_bar)
        self._latest.append(RatioBlock(log_ratio, mean_melt))
        self._rows, self._gathered_s = [], 0.0


@dataclass(slots=True)
class RatioTrend:
    """A Kalman filter for a level and its slope. Time is in hours."""

    level: float
    variance: float
    slope: float = 0.0
    covariance: float = 0.0
    slope_variance: float = FIRST_SLOPE**2
    recent_miss: float = 0.0

    def advance(self, hours: float) -> None:
        self.level += self.slope * hours
        self.variance += hours * (2 * self.covariance + hours * self.slope_variance)
        self.variance += hours * LEVEL_WANDER**2
        self.covariance += hours * self.slope_variance
        self.slope_variance += hours * SLOPE_WANDER**2

    def correct(self, seen: float, noise_variance: float) -> None:
        miss, noise_variance = seen - self.level, noise_variance + SURGE_NOISE**2
        self.recent_miss += MISS_GAIN * (miss - self.recent_miss)
        by_chance = (self.variance + noise_variance) * MISS_GAIN / (2 - MISS_GAIN)
        if self.recent_miss**2 > STEP**2 * by_chance:
            self.variance += self.recent_miss**2
            self.slope_variance += (self.recent_miss / STEP_OR_RAMP_H) ** 2
            self.recent_miss = 0.0
        total = self.variance + noise_variance
        self.level += self.variance / total * miss
        self.slope += self.covariance / total * miss
        self.slope_variance -= self.covariance**2 / total
        self.covariance *= noise_variance / total
        self.variance *= noise_variance / total
