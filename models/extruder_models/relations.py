"""How a line's pressures and current follow its settings, and how they stray together.

A signal's *residual* is its distance from the baseline that screw speed and mandrel imply, as a
share of its typical value. What the settings miss (a new lot, a cold melt, a dirty screen) shows in
the residuals of all signals at once, which is what lets some stand in for another.
"""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from extruder_models.record import Record

# Time constants that fitting and the running estimate must share.
SMOOTHING_S = 6.0
LEVEL_S = 300.0
# Melts thin with shear, so pressure and torque grow about as this power of the speed.
SPEED_EXPONENT = 0.35
# No baseline falls below this share of its typical value.
LOWEST_BASELINE = 0.05
# A baseline is carried this many half-ranges of the mandrel from the middle, and no further.
MANDREL_REACH = 3.0
BASELINE_TERMS = 6
# Real transducers that log whole numbers move in fewer rows than this.
NOISY_SHARE = 0.6

Matrix = list[list[float]]


class Extent(Record):
    low: float
    high: float

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.low < self.high:
            raise ValueError("low must be below high. Train the model again.")
        return self


class Response(Record):
    typical: float = Field(gt=0)
    """In the signal's own unit."""
    coefficients: list[float] = Field(min_length=BASELINE_TERMS, max_length=BASELINE_TERMS)
    """Of the baseline as a share of `typical`, on `baseline_terms`."""
    most_repeats: int = Field(ge=0)
    """The longest run of rows in production that repeated a value."""
    moving_share: float = Field(ge=0, le=1)
    """The share of rows that did not."""

    @property
    def noisy(self) -> bool:
        return self.moving_share > NOISY_SHARE

    @property
    def per_mandrel(self) -> float:
        """Relative change for half the mandrel's trained range."""
        return self.coefficients[3]


class Relations(Record):
    speed_rpm: Extent
    mandrel_turns: Extent | None
    """None where it never moved."""
    responses: dict[str, Response] = Field(min_length=1)
    """The pressures, then the motor current if there is one. The matrices are in this order."""
    ripple: Matrix
    """Covariance of residuals about their smoothed values."""
    change: Matrix
    """Covariance of smoothed residuals about their levels up to half an hour earlier."""
    plain: Matrix
    """Covariance of smoothed residuals about zero, over all runs."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        size = len(self.responses)
        for matrix in (self.ripple, self.change, self.plain):
            square = [len(row) for row in matrix] == [size] * size
            if not square or np.linalg.eigvalsh(matrix)[0] <= 0:
                raise ValueError("the covariances do not fit the signals. Train the model again.")
        if self.speed_rpm.low <= 0:
            raise ValueError("the lowest speed must be above zero. Train the model again.")
        return self

    def baselines(self, speed_rpm: float, mandrel_turns: float | None) -> list[float]:
        terms = baseline_terms(self.speed_rpm, self.mandrel_turns, speed_rpm, mandrel_turns)
        _, t1, t2, t3, t4, t5 = terms
        baselines = []
        for response in self.responses.values():
            c0, c1, c2, c3, c4, c5 = response.coefficients
            share = c0 + c1 * t1 + c2 * t2 + c3 * t3 + c4 * t4 + c5 * t5
            baselines.append(response.typical * max(share, LOWEST_BASELINE))
        return baselines

    def extrapolation(self, speed_rpm: float, mandrel_turns: float | None) -> float:
        """How far the settings lie outside the trained ones: 0 inside, 1 at about a factor e."""
        speed, mandrel = self.speed_rpm, self.mandrel_turns
        distance = math.log(max(speed_rpm / speed.high, speed.low / speed_rpm, 1.0))
        if mandrel is not None and mandrel_turns is not None:
            beyond = max(mandrel_turns - mandrel.high, mandrel.low - mandrel_turns, 0.0)
            distance += min(beyond / (mandrel.high - mandrel.low), MANDREL_REACH)
        return distance


def baseline_terms(
    speed: Extent, mandrel: Extent | None, speed_rpm: float, mandrel_turns: float | None
) -> tuple[float, float, float, float, float, float]:
    """A power law in speed, with bends that stop at the ends of the trained ranges."""
    low, high = speed.low**SPEED_EXPONENT, speed.high**SPEED_EXPONENT
    middle = (low + high) / 2
    shear = math.pow(speed_rpm, SPEED_EXPONENT) / middle
    inner = min(max(shear, low / middle), high / middle) - 1
    m = 0.0
    if mandrel is not None and mandrel_turns is not None:
        m = 2 * (mandrel_turns - mandrel.low) / (mandrel.high - mandrel.low) - 1
        m = min(max(m, -MANDREL_REACH), MANDREL_REACH)
    inner_m = min(max(m, -1.0), 1.0)
    return 1.0, shear - 1, inner * inner, m * shear, inner_m * inner_m * shear, inner * inner_m
