"""What a line's healthy minutes have taught, for one product and die. Its size is constant."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.arrays import Matrices, Matrix, Vector
from extruder_gateway.core.pressure.estimator.levels import Level
from extruder_gateway.core.pressure.estimator.priors import Prior
from extruder_models.arrays import Flags, Floats
from extruder_models.conditioning import completed

# How a line strays is remembered for about a shift, and its usual level for about a day.
MEMORY_S, USUAL_MEMORY_S = 6 * 3600.0, 86_400.0
# Noise is learned from every sample, so it needs this much less time.
RIPPLE_QUICKER = 20.0
# No lesson counts as lying further out than this many deviations for each signal.
LARGEST_LESSON = 4.0
# Lessons this far apart say independent things about a slope.
INDEPENDENT_S = 600.0
# Settings teach a slope once they explain this share of what the line strays by itself.
TELLING_SETTINGS = 0.1
# A slope learned at some settings leaves this share of its variance at others.
BEND = 0.04
# A tag that has rested for hours is still not exact: shares of the prior's variance.
LEAST_OWN = 1e-4


class Beliefs(NamedTuple):
    """The prior and the knowledge together, in the prior's units."""

    prior: Prior
    change: Floats
    ripple: Floats
    slopes: Floats
    slope_covariances: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Knowledge:
    change: Matrix
    """Covariance of changes from a level, less what the settings explain."""
    ripple: Matrix
    """Covariance of readings about their smoothed values."""
    seen_s: Vector
    """How much production of each signal went into those."""
    slopes: Matrix
    """Added to the prior's."""
    slope_information: Matrices
    """Added to the inverse of the prior's covariances."""
    usual: Level | None = None
    usual_s: float = 0.0

    @classmethod
    def empty(cls, signals: int) -> "Knowledge":
        square = np.zeros((signals, signals))
        return cls(
            square, square, np.zeros(signals), np.zeros((2, signals)), np.array([square] * 2)
        )

    def beliefs(self, prior: Prior, given: Flags) -> Beliefs:
        seen_s = float(self.seen_s[given].min(initial=MEMORY_S if given.any() else 0.0))

        def blend(start: Floats, learned: Floats, start_s: float) -> Floats:
            own = LEAST_OWN * np.diag(start.diagonal())
            blended: Floats = (start_s * start + seen_s * learned) / (start_s + seen_s) + own
            return blended

        spreads = np.linalg.inv(np.linalg.inv(prior.slope_covariances) + self.slope_information)
        return Beliefs(
            prior,
            blend(prior.change, self.change, prior.worth_s),
            blend(prior.ripple, self.ripple, prior.worth_s / RIPPLE_QUICKER),
            prior.slopes + self.slopes,
            spreads + BEND * prior.slope_covariances,
        )

    def with_straying(self, lesson: "Lesson", beliefs: Beliefs) -> "Knowledge":
        given = lesson.given
        expected = beliefs.change + lesson.from_settings(beliefs)
        # Of a deviation after a change of settings, only a part is the line's own straying.
        shares = np.linalg.solve(expected[given][:, given], beliefs.change[given]).T
        own = shares @ lesson.deviation[given]
        left = beliefs.change - shares @ beliefs.change[given]
        change = np.outer(own, own) / lesson.outlying(expected) + (left + left.T) / 2
        ripple = completed(lesson.ripple, beliefs.ripple, given)
        gain = lesson.worth_s / (self.seen_s[given].min() + lesson.worth_s)
        return replace(
            self,
            change=self.change + gain * (change - self.change),
            ripple=self.ripple + gain * (ripple - self.ripple),
            seen_s=np.minimum(self.seen_s + lesson.worth_s * given, MEMORY_S),
            slope_information=self.slope_information * (1 - lesson.worth_s / MEMORY_S),
        )

    def with_slopes(self, lesson: "Lesson", beliefs: Beliefs) -> "Knowledge":
        """A step of a Kalman filter."""
        from_settings = lesson.from_settings(beliefs)
        if from_settings.trace() < TELLING_SETTINGS * beliefs.change.trace():
            return self
        given, units = lesson.given, np.outer(lesson.levels, lesson.levels)
        both = np.ix_(given, given)
        noise = (beliefs.change + BEND * from_settings) / units
        noise *= lesson.outlying(beliefs.change + from_settings) * INDEPENDENT_S / lesson.worth_s
        evidence = np.zeros_like(noise)
        evidence[both] = np.linalg.inv(noise[both])
        pull = np.linalg.solve(
            (noise + from_settings / units)[both], (lesson.deviation / lesson.levels)[given]
        )
        moves = beliefs.slope_covariances[:, :, given] @ pull
        return replace(
            self,
            slopes=self.slopes + lesson.settings[:, None] * moves,
            slope_information=self.slope_information
            + lesson.settings[:, None, None] ** 2 * evidence,
        )

    def used_to(self, level: Level, step_s: float) -> "Knowledge":
        """Signals must be averaged over the same time, so all are needed and a new one restarts."""
        usual = self.usual
        if usual is None or (level.known & ~usual.known).any():
            if usual is None or level.known[usual.known].all():
                return replace(self, usual=level, usual_s=step_s)
        elif level.known[usual.known].all():
            usual_s = min(self.usual_s + step_s, USUAL_MEMORY_S)
            vector = usual.vector + step_s / usual_s * (level.vector - usual.vector)
            return replace(self, usual=Level(vector, usual.known, level.taken_s), usual_s=usual_s)
        return self


class Lesson(NamedTuple):
    deviation: Floats
    """Of each smoothed reading from what a past level and the settings imply."""
    settings: Floats
    """Their change since that level."""
    levels: Floats
    ripple: Floats
    given: Flags
    worth_s: float

    def from_settings(self, beliefs: Beliefs) -> Floats:
        """The covariance that the doubt about the slopes adds."""
        (speed, turns), covariances = self.settings**2, beliefs.slope_covariances
        relative = speed * covariances[0] + turns * covariances[1]
        covariance: Floats = relative * self.levels * self.levels[:, None]
        return covariance

    def outlying(self, expected: Floats) -> float:
        """By what factor its square exceeds the largest that counts, or 1."""
        deviation = self.deviation[self.given]
        square = deviation @ np.linalg.solve(expected[self.given][:, self.given], deviation)
        return max(float(square) / len(deviation) / LARGEST_LESSON**2, 1.0)
