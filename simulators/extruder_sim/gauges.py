"""The weighing feeder and the wall gauge, which only some lines have."""

import math
from random import Random

from extruder_sim.dynamics import STEP_S, Wander
from extruder_sim.instruments import Sample
from extruder_sim.scenario import Feeder, Refill, WallGauge

# A rate is the slope of a filtered weight, so its noise lasts for some seconds.
_FEEDER_NOISE_MEMORY_S = 3
# Standard deviations of a load cell's calibration, and of the speed of sound that a gauge assumes.
_FEEDER_GAIN_ERROR, _GAUGE_GAIN_ERROR = 0.0025, 0.004
# The hopper swings and its pellets settle after a refill.
_SETTLING_ERROR, _SETTLING_S = 0.08, 8
# The time between refills varies with the loader.
_REFILL_SPREAD = 0.15
# A bubble in the water loses the echo.
_LOST_ECHOES = 0.005


class WeighingFeeder:
    """A loss-in-weight hopper over the feed throat. It cannot weigh while it is refilled."""

    def __init__(self, feeder: Feeder, span: float, random: Random) -> None:
        self._feeder, self._span, self._random = feeder, span, random
        self._gain = random.gauss(1, _FEEDER_GAIN_ERROR)
        self._noise = Wander(random, _FEEDER_NOISE_MEMORY_S)
        self._until_refill_s = random.uniform(0, feeder.refill_every_s)
        self._unsettled = 0.0
        self._until_update_s = 0.0
        self._shown = Sample(0.0, 0.0, 0.0, 0.0)

    def sample(self, true: float, rpm: float) -> Sample:
        feeder, random = self._feeder, self._random
        error = feeder.noise * self._noise.step() + self._unsettled
        self._unsettled *= math.exp(-STEP_S / _SETTLING_S)
        self._until_update_s -= STEP_S
        if self._until_refill_s <= -feeder.refill_s:
            spread = random.uniform(-_REFILL_SPREAD, _REFILL_SPREAD)
            self._until_refill_s = feeder.refill_every_s * (1 + spread)
            self._unsettled = random.gauss(0, _SETTLING_ERROR)
        refilling = self._until_refill_s <= 0
        self._until_refill_s -= STEP_S * (refilling or rpm > 0)
        if refilling and feeder.in_refill is Refill.ZERO:
            return Sample(0.0, 0.0, 0.0, 0.0)
        if refilling and feeder.in_refill is Refill.SPIKES:
            # Falling pellets add weight, in lumps.
            return Sample(random.uniform(-2, 1) * self._span, 0.0, 0.0, 0.0)
        if not refilling and self._until_update_s <= 0:
            self._until_update_s = feeder.update_s
            self._shown = Sample(true * self._gain, true * error, 0.0, 0.0)
        return self._shown


class UltrasonicGauge:
    """Gives the mean wall around the tube, and zero without an echo."""

    def __init__(self, gauge: WallGauge, random: Random) -> None:
        self._gauge, self._random = gauge, random
        self._gain = random.gauss(1, _GAUGE_GAIN_ERROR)

    def sample(self, true: float, _rpm: float) -> Sample:
        noise = self._random.gauss(0, self._gauge.noise_mm)
        if self._random.random() < _LOST_ECHOES or not true:
            return Sample(0.0, 0.0, 0.0, 0.0)
        return Sample(true * self._gain, 0.0, noise, 0.0)
