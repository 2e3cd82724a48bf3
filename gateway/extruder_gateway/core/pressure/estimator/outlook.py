"""What each of some past levels implies for the present, given how the signals have moved since."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.pressure.estimator.knowledge import Beliefs
from extruder_gateway.core.pressure.estimator.levels import Level, Slots
from extruder_models.arrays import Flags, Floats
from extruder_models.conditioning import Answers, condition
from extruder_models.upsets import (
    IS_PRODUCTION,
    LOG_PRIORS,
    LOG_PRIORS_AFTER_A_STOP,
    ROUGHNESS,
    die_change,
)

# Changes are learned over up to this long. An older level fades as lots come and go.
LEARNED_AGE_S, FADING_S = 1800.0, 86_400.0
# Of the learned covariance, which is a mean over those ages: the share at once, and at the end.
STRAYED = (0.4, 1.6)
# On a real line a lot adds about the same bars at every speed. So a trained baseline is scaled
# only where readings lie further from it than this share.
LOT = 0.75
# No slope is carried further than this, in the logarithm of a pressure.
FURTHEST = 2.0
# A pressure has left its level by itself at this share, and this many deviations of its noise.
LEFT, LEFT_NOISE = 0.025, 3.0
# A rise is surely seen once it moves the other signals by this many deviations, even where a
# stiff screw shows only this share of the expected drop at the die.
SURELY_SEEN, STIFF_SCREW = 2.5, 0.7


class Case(NamedTuple):
    level: Level
    given: Flags
    age_s: float
    """Infinite for the usual level, which belongs to no one run."""
    after_a_stop: bool = False
    by_prior: bool = False
    """To judge a transducer, which what was learned from it must not excuse."""


class Outlook(NamedTuple):
    """Indexed by case, then by signal."""

    expected: Floats
    """From the level and the settings alone."""
    scales: Floats
    """The units of the answers."""
    deviations: Floats
    settings: Floats
    """Their change since the level."""
    per_baseline: Floats
    """How `expected` moves with the baseline."""
    given: Flags
    answers: Answers
    beliefs: Beliefs
    pressures: int
    """They come first, and then the current."""

    def residual_map(self, row: int, slots: Slots) -> Floats:
        """What turns a move of the vector into each signal's move from its expected reading."""
        residuals = np.eye(slots.readings.stop, slots.size)
        residuals[:, slots.baselines] = np.diag(-self.per_baseline[row])
        residuals[:, slots.settings] = -(self.beliefs.slopes * self.scales[row]).T
        return residuals

    def has_left(self, row: int, index: int) -> bool:
        """Whether the level no longer stands for this signal: an upset, or a move of its own."""
        noise = self.beliefs.ripple[index, index] ** 0.5 / self.scales[row, index]
        own_move = abs(self.deviations[row, index] - self.answers.estimates[row, index])
        upset = self.answers.weights[row] @ IS_PRODUCTION < 0.5
        return bool(upset or own_move > max(LEFT, LEFT_NOISE * noise))

    def would_show(self, row: int, index: int, bar: float) -> bool:
        """Whether the other signals would surely show a rise to that from its interval's top."""
        upsets, scale = self.beliefs.prior.upsets, self.scales[row, index]
        rise = (bar - self.expected[row, index]) / scale - self.answers.highest[row, index]
        moves, clog = (
            [rise / max(upsets.blocked_die[index], 0.05) * upsets.blocked_die],
            upsets.clogged_screen,
        )
        if clog[index] > 0:
            at_head = float(rise / max(clog[index], 0.05))
            at_die = die_change(-STIFF_SCREW * clog.min(), max(at_head, 0.0))
            moves.append(np.where(clog < 0, at_die, at_head * clog))
        precision = self.answers.calm_precisions[row, :-1, :-1]
        # Far up the barrel and at the drive, another screw may show next to nothing.
        sure = self.given[row] * (1 - upsets.upstream)
        sure[self.pressures :] = 0
        seen = (move * sure for move in moves)
        return all(move @ precision @ move > SURELY_SEEN**2 for move in seen)


def faded(age_s: float) -> float:
    """How much of the difference between two runs has come since a level of this age."""
    return min(max(age_s - LEARNED_AGE_S, 0.0) / FADING_S, 1.0)


def outlook_of(
    cases: Sequence[Case], smoothed: Floats, slots: Slots, beliefs: Beliefs, untrained_by: float
) -> Outlook:
    """`untrained_by` is how far the settings lie from any that were trained or measured."""
    prior, count = beliefs.prior, slots.readings.stop
    then = np.array([case.level.vector for case in cases])
    given = np.zeros((len(cases), count + 1), bool)
    given[:, :count] = [case.given & case.level.known for case in cases]
    readings, baselines = then[:, slots.readings], then[:, slots.baselines]
    settings = smoothed[slots.settings] - then[:, slots.settings]
    ratios = np.maximum(readings - prior.zeros, 0.0) / baselines
    ratios -= np.minimum(np.maximum(ratios - 1, -LOT), LOT) * prior.modelled
    sloped = np.exp(np.minimum(np.maximum(settings @ beliefs.slopes, -FURTHEST), FURTHEST))
    expected = readings + ratios * (smoothed[slots.baselines] * sloped - baselines)
    scales = np.maximum(expected - prior.zeros, prior.least)
    deviations = np.zeros(given.shape)
    deviations[:, :count] = (smoothed[slots.readings] - expected) / scales

    calm = np.zeros((len(cases), 1, count + 1, count + 1))
    steady = calm.copy()
    steady[..., count, count] = 1e-6
    for row, (case, (speed, turns)) in enumerate(zip(cases, settings.tolist(), strict=True)):
        source, units = prior if case.by_prior else beliefs, scales[row, :, None] * scales[row]
        strayed = STRAYED[0] + (STRAYED[1] - STRAYED[0]) * min(case.age_s / LEARNED_AGE_S, 1.0)
        calm[row, 0, :count, :count] = strayed * source.change / units
        speed, turns = min(speed**2, FURTHEST**2), min(turns**2, FURTHEST**2)
        added = speed * source.slope_covariances[0] + turns * source.slope_covariances[1]
        if untrained_by:
            added += min(untrained_by**2, speed + turns) * prior.untrained_exponent
        if case.age_s > LEARNED_AGE_S:
            added += faded(case.age_s) * prior.plain / units
        steady[row, 0, :count, :count] = added
    covariances = ROUGHNESS[:, None, None] * calm + steady + prior.upsets.covariances
    priors = [LOG_PRIORS_AFTER_A_STOP if case.after_a_stop else LOG_PRIORS for case in cases]
    answers = condition(prior.upsets.means, covariances, np.array(priors), deviations, given)
    return Outlook(
        expected,
        scales,
        deviations[:, :count],
        settings,
        ratios * sloped,
        given[:, :count],
        answers,
        beliefs,
        slots.pressures,
    )
