"""Choosing a network for each set of inputs, by its error on the folds left out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats, Indices
from extruder_models.fitting.networks import Recipe, fit_network
from extruder_models.fitting.rows import Rows, evenly
from extruder_models.fitting.scores import Score, overall_rmse, scores
from extruder_models.network import Network

Result = TypeVar("Result")
InputSet = tuple[str, ...]

PAPER_SHAPE = (10, 8)
OTHER_SHAPES = ((4,), (10,), (14, 10))
DECAYS = (1e-3, 1e-4, 1e-5)
QUICK_DECAY = 1e-4
RESTARTS = 3
# Smaller gains than this come and go with the seed.
CLEARLY_BETTER = 0.95
# A stronger decay bends less between the speeds that were run, which is worth this much error.
AS_GOOD = 1.02
# Enough rows to rank candidates. The final networks see them all.
TRIAL_ROWS = 3500
# The paper's shares for early stopping and for its test.
VALIDATION_SHARE = TEST_SHARE = 0.15
# Early stopping holds back blocks, since a single row has near twins on both sides.
VALIDATION_BLOCK_S = 60.0
ONE_ROW_S = 0.001


class Workers(Protocol):
    def __call__(self, stage: str, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        """Runs the jobs, and returns their results in order."""


@dataclass(frozen=True)
class Trial:
    inputs: InputSet
    recipe: Recipe
    without_fold: Mapping[int, Network]
    held_out: Mapping[str, Score]
    error: float
    """Over the rows that have every input, so that all trials compare alike."""


@dataclass(frozen=True)
class Choice:
    trial: Trial
    network: Network
    """Fitted to every fold."""
    random_split: Mapping[str, Score]


@dataclass(frozen=True)
class Search:
    rows: Rows
    input_sets: Sequence[InputSet]
    """The first is preferred, unless another is clearly better."""
    pressures: Sequence[str]
    workers: Workers
    seed: int
    quick: bool

    def run(self) -> tuple[list[Choice], list[Trial]]:
        """A choice for each input set, best first, and all that was tried."""
        decays = (QUICK_DECAY,) if self.quick else DECAYS
        recipes = [Recipe(PAPER_SHAPE, decay, seed=self.seed) for decay in decays]
        tried = self._try("Trying input sets", [(s, r) for s in self.input_sets for r in recipes])
        best = [_smoothest(t for t in tried if t.inputs == inputs) for inputs in self.input_sets]
        if not self.quick:
            shapes = [(t.inputs, replace(t.recipe, hidden=h)) for t in best for h in OTHER_SHAPES]
            others = self._try("Trying other shapes", shapes)
            best = [_unless_beaten(t, (o for o in others if o.inputs == t.inputs)) for t in best]
            tried += others
        first = _unless_beaten(best[0], best)
        return self._finish(sorted(best, key=lambda t: (t is not first, t.error))), tried

    def _try(self, stage: str, candidates: Sequence[tuple[InputSet, Recipe]]) -> list[Trial]:
        folds = np.unique(self.rows.fold).tolist()
        samples = {
            (inputs, fold): self._sample(inputs, self.rows.fold != fold)
            for inputs in self.input_sets
            for fold in folds
        }
        jobs = [
            partial(_fit, samples[inputs, fold], inputs, self.pressures, recipe)
            for inputs, recipe in candidates
            for fold in folds
        ]
        networks = iter(self.workers(stage, jobs))
        shared = self.rows.known(sorted({name for names in self.input_sets for name in names}))
        alike = {name: np.where(shared, self.rows.signals[name], np.nan) for name in self.pressures}
        trials = []
        for inputs, recipe in candidates:
            without_fold = {fold: next(networks) for fold in folds}
            predicted = held_out_predictions(self.rows, without_fold)
            error = overall_rmse(scores(predicted, alike).values())
            held_out = scores(predicted, self.rows.signals)
            trials.append(Trial(inputs, recipe, without_fold, held_out, error))
        return trials

    def _sample(self, inputs: InputSet, allowed: NDArray[np.bool_]) -> Rows:
        """Spread evenly, with a fair share for a pressure that few rows have."""
        usable = allowed & self.rows.known(inputs)
        each: list[Indices] = [
            evenly(np.flatnonzero(usable & self.rows.known([name])), TRIAL_ROWS // 10)
            for name in self.pressures
        ]
        everywhere = evenly(np.flatnonzero(usable), TRIAL_ROWS)
        return self.rows.take(np.unique(np.concatenate([everywhere, *each])))

    def _finish(self, trials: Sequence[Trial]) -> list[Choice]:
        restarts = 1 if self.quick else RESTARTS
        tested = np.random.default_rng(self.seed).random(len(self.rows)) < TEST_SHARE
        jobs = []
        for trial in trials:
            recipe = replace(trial.recipe, restarts=restarts)
            sample = self._sample(trial.inputs, ~tested)
            jobs.append(partial(_fit, self.rows, trial.inputs, self.pressures, recipe))
            jobs.append(
                partial(_fit, sample, trial.inputs, self.pressures, trial.recipe, ONE_ROW_S)
            )
        networks = self.workers("Training the chosen networks", jobs)
        test = self.rows.take(tested)
        return [
            Choice(trial, final, scores(test.predict(leaky), test.signals))
            for trial, final, leaky in zip(trials, networks[::2], networks[1::2], strict=True)
        ]


def held_out_predictions(rows: Rows, without_fold: Mapping[int, Network]) -> dict[str, Floats]:
    """Each row by the network that never saw its fold."""
    predicted: dict[str, Floats] = {}
    for fold, network in without_fold.items():
        inside = rows.fold == fold
        for name, values in rows.take(inside).predict(network).items():
            predicted.setdefault(name, np.full(len(rows), np.nan))[inside] = values
    return predicted


def _fit(
    rows: Rows,
    inputs: InputSet,
    pressures: Sequence[str],
    recipe: Recipe,
    block_s: float = VALIDATION_BLOCK_S,
) -> Network:
    starts_block = np.diff(rows.time_s // block_s, prepend=np.inf) != 0
    validation = np.cumsum(starts_block) % round(1 / VALIDATION_SHARE) == 0
    return fit_network(rows.columns(inputs), rows.columns(pressures), recipe, validation).network


def _smoothest(trials: Iterable[Trial]) -> Trial:
    ranked = sorted(trials, key=lambda trial: trial.error)
    good = (trial for trial in ranked if trial.error <= AS_GOOD * ranked[0].error)
    return max(good, key=lambda trial: trial.recipe.decay)


def _unless_beaten(preferred: Trial, others: Iterable[Trial]) -> Trial:
    rival = min(others, key=lambda trial: trial.error)
    return rival if rival.error < CLEARLY_BETTER * preferred.error else preferred
