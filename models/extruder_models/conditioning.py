"""One signal's residual, given the others': Gaussian conditioning under each hypothesis."""

from collections.abc import Collection
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from extruder_models.network import Floats
from extruder_models.relations import Relations
from extruder_models.upsets import hypotheses

# On each side of a 95% interval.
TAIL = 0.025
Z_95 = NormalDist().inv_cdf(1 - TAIL)
# How many deviations of a hypothesis the interval must cover, by that hypothesis's weight. One
# lighter than the tail may lie outside altogether.
_WEIGHTS = np.geomspace(TAIL * 1.02, 1, 24)
_DEVIATIONS = np.array([-1e6, *(NormalDist().inv_cdf(1 - TAIL / w) for w in _WEIGHTS[1:])])


class Question(NamedTuple):
    target: int
    """A signal's index, or one past the last for the screen's share in head pressure."""
    given: tuple[bool, ...]
    """The signals to go by. The target is never one of them."""
    memory: float
    """How much of the level that deviations are taken from still holds: 1 all, 0 none."""


class Answers(NamedTuple):
    """A row for each question and a column for each hypothesis."""

    weights: Floats
    means: Floats
    deviations: Floats
    gains: Floats
    """What gives the means from the signals' deviations."""

    def sides(self) -> Floats:
        """The estimate sides with the likeliest hypothesis, where an average would suit none."""
        cubed = self.weights * self.weights * self.weights
        shares: Floats = cubed / cubed.sum(1, keepdims=True)
        return shares

    def estimates(self) -> Floats:
        estimates: Floats = (self.sides() * self.means).sum(1)
        return estimates

    def linearised(self) -> tuple[Floats, Floats]:
        """The estimates' gains, and the half-widths of their 95% intervals.

        An interval covers every hypothesis that the signals leave open.
        """
        sides = self.sides()
        reach = np.interp(self.weights, _WEIGHTS, _DEVIATIONS) * self.deviations
        reach += np.abs(self.means - (sides * self.means).sum(1, keepdims=True))
        half_widths = np.maximum(reach.max(1), Z_95 * (sides * self.deviations).sum(1))
        return (sides[:, None] @ self.gains)[:, 0], half_widths

    def surprise(self, observed: Floats) -> Floats:
        """Minus the logarithm of the density of each observed deviation."""
        distance = (observed[:, None] - self.means) / self.deviations
        density = self.weights * np.exp(-0.5 * distance**2) / self.deviations
        surprise: Floats = -np.log(density.sum(1) / np.sqrt(2 * np.pi) + 1e-300)
        return surprise


class Conditioner:
    """The matrices depend only on which signals are healthy, so they are worked out once."""

    def __init__(self, relations: Relations, after_screen: Collection[str]) -> None:
        self._ripple, self._change, self._plain = (
            np.array(matrix) for matrix in (relations.ripple, relations.change, relations.plain)
        )
        self._hypotheses = hypotheses(relations, after_screen)
        self._tables = lru_cache(maxsize=8)(self._stack_tables)
        self.ripple_gains = lru_cache(maxsize=4)(self._solve_ripple)

    def answer(self, questions: tuple[Question, ...], deviations: Floats) -> Answers:
        """`deviations` has a row for each question: smoothed residuals less their levels."""
        maps, log_priors, spreads = self._tables(questions)
        mapped = (maps @ deviations[:, :, None]).reshape(len(questions), -1, len(self._hypotheses))
        whitened = mapped[:, 1:]
        log_weights = log_priors - 0.5 * (whitened * whitened).sum(1)
        weights = np.exp(log_weights - log_weights.max(1, keepdims=True))
        weights /= weights.sum(1, keepdims=True)
        return Answers(weights, mapped[:, 0], spreads, maps[:, : len(self._hypotheses)])

    def _solve_ripple(self, given: tuple[bool, ...]) -> tuple[Floats, Floats]:
        """What gives each signal's ripple from the others', and its 95% half-width."""
        solved = [_condition(self._ripple[None], target, given) for target in range(len(given))]
        gains = np.array([maps[0, 0] for maps, _, _ in solved])
        return gains, Z_95 * np.array([spread[0] for _, _, spread in solved])

    def _stack_tables(self, questions: tuple[Question, ...]) -> tuple[Floats, Floats, Floats]:
        log_priors = np.log([hypothesis.prior for hypothesis in self._hypotheses])
        solved = [_condition(self._covariances(q.memory), q.target, q.given) for q in questions]
        maps, log_scales, spreads = (np.array(part) for part in zip(*solved, strict=True))
        return maps.reshape(len(questions), -1, maps.shape[-1]), log_priors + log_scales, spreads

    def _covariances(self, memory: float) -> Floats:
        trained = np.pad(memory**2 * self._change + (1 - memory**2) * self._plain, (0, 1))
        trained[-1, -1] = 1e-6
        # A rough hour makes the signals stray further, and leaves the lots as they are.
        rough = np.pad(self._change, (0, 1))
        return np.array(
            [trained + (h.trained_scale - 1) * rough + h.added for h in self._hypotheses]
        )


def _condition(
    covariances: Floats, target: int, given: tuple[bool, ...]
) -> tuple[Floats, Floats, Floats]:
    """For each covariance: a linear map, the log of the density's scale, and the target's spread.

    The map's first row gives the target's mean, and the others whiten the given signals.
    """
    known = [index for index, use in enumerate(given) if use and index != target]
    whiten = np.linalg.inv(np.linalg.cholesky(covariances[:, known][:, :, known]))
    loading = whiten @ covariances[:, known, target, None]
    maps = np.zeros((len(given) + 1, len(covariances), len(given)))
    maps[0][:, known] = (loading * whiten).sum(1)
    maps[1 : len(known) + 1, :, known] = whiten.transpose(1, 0, 2)
    variance = covariances[:, target, target] - (loading**2).sum((1, 2))
    log_scale = np.log(np.diagonal(whiten, axis1=1, axis2=2)).sum(1)
    return maps, log_scale, np.sqrt(np.maximum(variance, 1e-10))
