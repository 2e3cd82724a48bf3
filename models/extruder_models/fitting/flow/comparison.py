"""Scores flow models on runs, compounds and speeds left out, and chooses the one to serve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import ParameterGrid

from extruder_models.arrays import Floats
from extruder_models.fitting.flow.candidates import PER_REVOLUTION, SCREW, Candidate, Settings
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.flow.model import HeldOutErrors

Folds = NDArray[np.intp]
"""The fold of each run."""

FOLDS = 12
# A random draw of so many runs ranks the models well, and the SVR is slow on more.
MOST_RUNS_COMPARED = 200
SPEED_BANDS = 4
# Speeds within this share of each other are one setting.
SAME_SPEED = 0.03
# A rival gives up the screw law's physics, so it must win every test, and by more than luck.
WINNING_RATIO = 0.8
FEWEST_RUNS_TO_WIN = 24
FEWEST_MATERIALS_TO_WIN = 3
LEARNING_SHARES = (0.15, 0.25, 0.4, 0.6, 0.8)
LEARNING_DRAWS = 5


@dataclass(frozen=True)
class Score:
    candidate: Candidate
    settings: Settings
    runs: SteadyRuns
    """Those it was scored on."""
    errors: HeldOutErrors
    by_run: Floats | None
    by_material: Floats | None
    """These two are each run's predicted flow while it, or its material, was left out."""


@dataclass(frozen=True)
class LearningPoint:
    runs: int
    training_rmse: float
    held_out_rmse: float


def rmse(predicted: Floats, runs: SteadyRuns) -> float:
    return float(np.sqrt(np.mean((predicted - runs.flow_cm3_min) ** 2)))


def score(candidate: Candidate, runs: SteadyRuns) -> Score:
    """Settings are picked on the folds that score them, as in the paper. That favours a grid."""
    if len(runs) > MOST_RUNS_COMPARED:
        runs = runs[np.random.default_rng(0).permutation(len(runs))[:MOST_RUNS_COMPARED]]
    shuffled = np.random.default_rng(0).permutation(len(runs)) % FOLDS
    trials = [
        (settings, _left_out(candidate, settings, runs, shuffled))
        for settings in ParameterGrid(dict(candidate.grid))
    ]
    settings, by_run = min(trials, key=lambda t: 0.0 if t[1] is None else rmse(t[1], runs))
    materials = np.searchsorted(runs.materials, runs.material) % FOLDS
    by_material = _left_out(candidate, settings, runs, materials)
    by_speed = _left_out(candidate, settings, runs, _speed_bands(runs.speed_rpm))
    errors = [None if p is None else rmse(p, runs) for p in (by_run, by_material, by_speed)]
    held_out = HeldOutErrors(runs=errors[0], materials=errors[1], speeds=errors[2])
    return Score(candidate, settings, runs, held_out, by_run, by_material)


def choose(scores: Sequence[Score], runs: SteadyRuns) -> Score:
    by_name = {s.candidate.name: s for s in scores}
    ours = by_name.get(SCREW.name)
    if ours is None:
        return by_name[PER_REVOLUTION.name]
    if len(runs) < FEWEST_RUNS_TO_WIN or len(runs.materials) < FEWEST_MATERIALS_TO_WIN:
        return ours
    rivals = [s for s in scores if s.candidate.servable and s.candidate is not PER_REVOLUTION]
    best = min(rivals, key=lambda rival: _worst_ratio(rival, ours))
    return best if _worst_ratio(best, ours) < WINNING_RATIO else ours


def learning_curve(scored: Score) -> list[LearningPoint]:
    """Medians over random draws of training runs, tested on the rest."""
    runs = scored.runs
    sizes = {round(share * len(runs)) for share in LEARNING_SHARES}
    curve = []
    for size in sorted(size for size in sizes if 2 <= size < len(runs)):
        errors = []
        for draw in range(LEARNING_DRAWS):
            order = np.random.default_rng(draw).permutation(len(runs))
            training, rest = runs[order[:size]], runs[order[size:]]
            fitted = scored.candidate.fit(training, scored.settings)
            errors.append([rmse(fitted.predict(part), part) for part in (training, rest)])
        curve.append(LearningPoint(size, *np.median(errors, axis=0).tolist()))
    return curve


def _left_out(
    candidate: Candidate, settings: Settings, runs: SteadyRuns, folds: Folds
) -> Floats | None:
    if np.ptp(folds) == 0:
        return None
    predicted = np.empty(len(runs))
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = candidate.fit(runs[~held], settings).predict(runs[held])
    return predicted


def _speed_bands(speed_rpm: Floats) -> Folds:
    """The slowest and the fastest band are extrapolations. Runs at one speed stay together."""
    edges = np.quantile(speed_rpm, np.arange(1, SPEED_BANDS) / SPEED_BANDS, method="lower")
    return np.searchsorted(edges * (1 + SAME_SPEED), speed_rpm)


def _worst_ratio(rival: Score, ours: Score) -> float:
    pairs = zip(dict(rival.errors).values(), dict(ours.errors).values(), strict=True)
    return float(max((theirs / mine for theirs, mine in pairs if mine), default=1.0))
