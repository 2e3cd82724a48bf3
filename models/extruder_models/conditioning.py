"""Each signal's deviation, given the others': Gaussian conditioning under rival hypotheses."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from extruder_models.arrays import Flags, Floats

# On each side of a 95% interval.
TAIL = 0.025
Z_95 = NormalDist().inv_cdf(1 - TAIL)
# A signal with this much noise says nothing, so one formula serves any set of missing ones.
UNKNOWN_VARIANCE = 1e6
# How many deviations of a hypothesis the interval must cover, by that hypothesis's weight. One
# lighter than the tail may lie outside altogether.
_WEIGHTS = np.geomspace(TAIL * 1.02, 1, 24)
_DEVIATIONS = np.array([-1e6, *(NormalDist().inv_cdf(1 - TAIL / w) for w in _WEIGHTS[1:])])


class Answers(NamedTuple):
    """Indexed by case, then by signal. No signal's answer uses its own deviation."""

    estimates: Floats
    gains: Floats
    """What gives the estimates from the deviations."""
    half_widths: Floats
    highest: Floats
    """The top of the interval, which covers every hypothesis that the signals leave open."""
    surprises: Floats
    """Minus the logarithm of the density of the signal's own deviation."""
    weights: Floats
    """By case and hypothesis, going by all the given signals."""
    weights_without: Floats
    """By case, hypothesis and the signal that is left out."""
    calm_precisions: Floats
    """The inverse of the first hypothesis's covariance."""


def condition(
    centres: Floats, covariances: Floats, log_priors: Floats, deviations: Floats, given: Flags
) -> Answers:
    """`centres` are by hypothesis, the next two by case and hypothesis, and the rest by case."""
    eye = np.eye(given.shape[-1])
    unknown = np.where(given, 0.0, UNKNOWN_VARIANCE)[:, None]
    covariances = covariances + unknown[..., None] * eye
    deviations = np.where(given[:, None], deviations[:, None] - centres, 0.0)
    precisions = np.asarray(np.linalg.inv(covariances), float)
    own = precisions.diagonal(0, 2, 3)
    pulls = (precisions @ deviations[..., None])[..., 0]
    misses = pulls / own
    means = centres + deviations - misses
    spreads = np.sqrt(np.maximum(1 / own - unknown, 1e-10))

    misfit = (pulls * deviations).sum(2) + np.linalg.slogdet(covariances)[1]
    with_all = log_priors - 0.5 * misfit
    weights, total = _normalised(with_all)
    without, totals = _normalised(with_all[..., None] + 0.5 * (pulls * misses - np.log(own)))
    # The estimate sides with the likeliest hypothesis, where an average would suit none.
    sides = without * without * without
    sides /= sides.sum(1, keepdims=True)
    estimates = (sides * means).sum(1)
    gains = eye - ((sides / own)[..., None] * precisions).sum(1)
    reach = np.interp(without, _WEIGHTS, _DEVIATIONS) * spreads
    apart, least = means - estimates[:, None], Z_95 * (sides * spreads).sum(1)
    return Answers(
        estimates,
        gains,
        np.maximum((reach + np.abs(apart)).max(1), least),
        estimates + np.maximum((reach + apart).max(1), least),
        totals - total[:, None] + 0.5 * np.log(2 * np.pi),
        weights,
        without,
        precisions[:, 0],
    )


def regress(covariance: Floats, given: Flags) -> tuple[Floats, Floats]:
    """The gains that give each signal from the other given ones, and the variance that is left."""
    unknown = np.where(given, 0.0, UNKNOWN_VARIANCE * covariance.diagonal())
    precision = np.linalg.inv(covariance + np.diag(unknown))
    own = precision.diagonal()
    return np.eye(len(own)) - precision / own[:, None], np.maximum(1 / own - unknown, 0.0)


def completed(moments: Floats, covariance: Floats, given: Flags) -> Floats:
    """Second moments of all signals from those of the given ones.

    How the missing ones relate to the rest stays exactly as `covariance` has it.
    """
    if given.all():
        return moments
    both = np.ix_(given, given)
    gains = np.linalg.solve(covariance[both], covariance[given]).T
    whole: Floats = covariance + gains @ (moments[both] - covariance[both]) @ gains.T
    return (whole + whole.T) / 2


def _normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """Over the hypotheses: the weights, and the logarithm of their sum."""
    top = log_weights.max(1, keepdims=True)
    weights = np.exp(log_weights - top)
    total = weights.sum(1, keepdims=True)
    return weights / total, (top + np.log(total))[:, 0]
