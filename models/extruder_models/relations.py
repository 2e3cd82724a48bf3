"""How a line's pressures and current follow its settings, and how they stray together.

A signal's *residual* is its distance from the baseline that screw speed and mandrel imply, as a
share of that baseline. What the settings miss (a new lot, a cold melt, a dirty screen) shows in
the residuals of all signals at once, which is what lets some stand in for another.
"""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from extruder_models.record import Record

# Time constants that fitting and the running estimate must share.
SMOOTHING_S = 6.0
LEVEL_S = 150.0
# Added to the baseline, as a share of its typical value, before dividing by it. Zero errors and
# rounding do not shrink with the pressure, and would swamp the residuals at low speed.
SOFTENING = 0.5
# A baseline is carried this many half-ranges of the mandrel from the middle, and no further.
MANDREL_REACH = 3.0
BASELINE_TERMS = 6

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
    coefficients: list[float] = Field(min_length=BASELINE_TERMS, max_length=BASELINE_TERMS)
    """Of the baseline's logarithm, on `baseline_terms`."""
    noisy: bool
    """Whether it hardly ever repeated a value in production."""

    @property
    def typical(self) -> float:
        return math.exp(self.coefficients[0])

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
        rows = (response.coefficients for response in self.responses.values())
        return [
            math.exp(c0 + c1 * t1 + c2 * t2 + c3 * t3 + c4 * t4 + c5 * t5)
            for c0, c1, c2, c3, c4, c5 in rows
        ]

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
    """A power law in speed, as melts have, with a bend that stops at the trained range's ends."""
    half_range = math.log(speed.high / speed.low) / 2
    u = math.log(speed_rpm / speed.low) - half_range
    inner_u = min(max(u, -half_range), half_range)
    m = 0.0
    if mandrel is not None and mandrel_turns is not None:
        m = 2 * (mandrel_turns - mandrel.low) / (mandrel.high - mandrel.low) - 1
        m = min(max(m, -MANDREL_REACH), MANDREL_REACH)
    inner_m = min(max(m, -1.0), 1.0)
    return 1.0, u, inner_u * inner_u, m, inner_m * inner_m, inner_u * inner_m
