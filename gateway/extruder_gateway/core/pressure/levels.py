"""Trusted levels: where every signal stood while a given one could still be believed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from extruder_models.relations import LEVEL_S

# A level counts in full for as long as the changes that the model learned from, then fades as
# lots come and go. In steps, so that the matrices behind it are seldom worked out again.
FRESH_S = 2700.0
FADING_S = 86_400.0
MEMORY_STEPS = (1.0, 0.99, 0.96, 0.9, 0.8, 0.6, 0.3, 0.0)
FADED = 0.5
# A signal belongs to a level only if it was healthy for nearly all of it.
COVERAGE = 0.8


@dataclass(slots=True)
class Level:
    residuals: list[float]
    known: list[bool]
    taken_s: float
    guessed_within: float | None = None
    """Where its own residual was never read: the half-width of the guess."""

    def memory(self, now_s: float) -> float:
        age_s = now_s - self.taken_s
        if age_s <= FRESH_S:
            return 1.0
        kept = math.exp(-age_s / FADING_S)
        return min(MEMORY_STEPS[1:], key=lambda step: abs(step - kept))


@dataclass(slots=True)
class LevelKeeper:
    """The trusted level lags by one lesson, so that it dates from before a fault began."""

    trusted: Level | None = None
    candidate: Level | None = None
    sums: list[float] | None = None
    weights: list[float] | None = None

    def learn(
        self,
        now_s: float,
        step_s: float,
        residuals: Sequence[float],
        healthy: Sequence[bool],
        *,
        alive: bool,
    ) -> None:
        """`alive` says that the reading has moved since the last lesson."""
        if self.candidate is not None and (alive or self.trusted is None):
            self.trusted = self.candidate
        kept = math.exp(-step_s / LEVEL_S)
        nothing = [0.0] * len(residuals)
        terms = zip(self.sums or nothing, residuals, healthy, strict=True)
        self.sums = [kept * total + residual * use for total, residual, use in terms]
        counts = zip(self.weights or nothing, healthy, strict=True)
        self.weights = [kept * weight + use for weight, use in counts]
        enough = COVERAGE * max(self.weights)
        known = [weight > enough for weight in self.weights]
        means = zip(self.sums, self.weights, known, strict=True)
        self.candidate = Level([s / w if use else 0.0 for s, w, use in means], known, now_s)

    def has_lapsed(self, now_s: float) -> bool:
        level = self.trusted
        if level is None:
            return True
        return level.memory(now_s) < (FADED if level.guessed_within is None else 1.0)

    def interrupt(self) -> None:
        """What was learned since the trusted level may hold the start of a fault."""
        self.candidate = self.sums = self.weights = None

    def drop(self) -> None:
        self.interrupt()
        self.trusted = None
