"""Levenberg-Marquardt, for networks and for small curve fits alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from extruder_models.arrays import Floats

# The schedule of the pressure paper.
FIRST_DAMPING = 1e-3
DAMPING_FACTOR = 10.0
LAST_DAMPING = 1e10
# Below this the damping is lost in rounding, and would take long to climb back.
LEAST_DAMPING = 1e-15
# The relative step at which a central difference errs least.
DIFFERENCE_STEP = float(np.finfo(float).eps) ** (1 / 3)


class Problem(Protocol):
    def cost(self, parameters: Floats) -> float:
        """The sum of squared residuals."""

    def normal_equations(self, parameters: Floats) -> tuple[Floats, Floats]:
        """JᵀJ and Jᵀr."""


@dataclass(frozen=True)
class Solution:
    parameters: Floats
    cost: float


def descend(problem: Problem, start: Floats, *, scaled: bool = False) -> Iterator[Solution]:
    """Yields each better point, until no step helps. The caller may stop sooner.

    `scaled` damps each parameter by its own curvature, which parameters in unlike units need.
    """
    point = Solution(start, problem.cost(start))
    damping = FIRST_DAMPING
    scale = np.full(start.size, np.finfo(float).tiny if scaled else 1.0)
    while True:
        curvature, gradient = problem.normal_equations(point.parameters)
        if scaled:
            scale = np.maximum(scale, curvature.diagonal())
        while True:
            trial = point.parameters - _step(curvature + np.diag(damping * scale), gradient)
            cost = problem.cost(trial)
            if cost < point.cost:
                break
            damping *= DAMPING_FACTOR
            if damping > LAST_DAMPING:
                return
        damping = max(damping / DAMPING_FACTOR, LEAST_DAMPING)
        point = Solution(trial, cost)
        yield point


def _step(damped_curvature: Floats, gradient: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.solve(damped_curvature, gradient), dtype=float)
    except np.linalg.LinAlgError:
        # No better than standing still, so the damping rises.
        return np.zeros_like(gradient)


@dataclass(frozen=True)
class _CurveFit:
    residuals: Callable[[Floats], Floats]

    def cost(self, parameters: Floats) -> float:
        residuals = self.residuals(parameters)
        return float(residuals @ residuals)

    def normal_equations(self, parameters: Floats) -> tuple[Floats, Floats]:
        steps = DIFFERENCE_STEP * np.where(parameters == 0, 1.0, np.abs(parameters))
        rises = [
            self.residuals(parameters + step) - self.residuals(parameters - step)
            for step in np.diag(steps)
        ]
        slopes = np.array(rises) / (2 * steps[:, None])
        return slopes @ slopes.T, slopes @ self.residuals(parameters)


def least_squares(
    residuals: Callable[[Floats], Floats], start: ArrayLike, max_iter: int = 1000
) -> Solution:
    """Minimises the sum of squared residuals. A step to where they are not finite is refused."""
    problem = _CurveFit(residuals)
    parameters = np.array(start, dtype=float)
    with np.errstate(all="ignore"):
        first = Solution(parameters, problem.cost(parameters))
        if not np.isfinite(first.cost):
            raise ValueError("the residuals are not finite at the starting point")
        return [first, *islice(descend(problem, parameters, scaled=True), max_iter)][-1]
