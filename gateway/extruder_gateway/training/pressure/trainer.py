"""Training a line's pressure model from recordings in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rich.progress import Progress

from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.training.blind_test import PERIOD_S, BlindErrors, blind_test
from extruder_gateway.training.pressure.cleaning import CleanLog, clean
from extruder_gateway.training.pressure.recordings import Recording
from extruder_gateway.training.pressure.samples import mean_period_s
from extruder_gateway.training.pressure.training_plan import (
    OPTIONAL_INPUTS,
    TrainingPlan,
    plan,
    steady_rows,
)
from extruder_gateway.training.pressure.workers import JoblibWorkers
from extruder_gateway.training.provenance import trained_now
from extruder_models.arrays import Flags, Indices
from extruder_models.fitting.relations import fit_relations
from extruder_models.fitting.rows import Stretch
from extruder_models.fitting.runs import Run
from extruder_models.fitting.search import Choice, Search, Trial
from extruder_models.network import Network
from extruder_models.pressure import PressureModel, ScoredNetwork
from extruder_models.record import Provenance, TrainedRange

# The cycle is slow beside the networks, so each fold is blind-tested on so many windows at most,
# with rows at least so far apart.
BLIND_WINDOWS = 2
BLIND_ROW_S = 2.0


@dataclass(frozen=True)
class Training:
    model: PressureModel
    logs: Sequence[CleanLog]
    training_plan: TrainingPlan
    choices: Sequence[Choice]
    """In the order of the model's networks."""
    trials: Sequence[Trial]
    blind: Mapping[str, BlindErrors]
    blanked_s: Mapping[str, float]
    """For each pressure in `blind`, the most that one fold could test."""


def train_pressure(
    settings: LineSettings,
    recordings: Sequence[Recording],
    *,
    quick: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Training:
    """`quick` skips the search and the restarts, and shortens the blind test."""
    workers = JoblibWorkers(parallel=not quick, progress=progress)
    logs = clean(recordings, settings, workers)
    taught = plan(logs, settings)
    search = Search(taught.rows, taught.input_sets, taught.pressures, workers, seed, quick)
    choices, trials = search.run()
    simulated = any(recording.simulated for recording in recordings)
    provenance = trained_now([recording.source for recording in recordings], simulated=simulated)
    assemble = partial(_assemble, taught, choices, provenance, _ranges(settings, taught))
    jobs, periods_s = [], []
    for fold in choices[0].trial.without_fold:
        left_out = [stretch for stretch in taught.stretches if stretch.fold == fold]
        networks = [choice.trial.without_fold[fold] for choice in choices]
        unseen = assemble(networks, _without(taught.runs, left_out))
        run = _blind_run(taught.runs, left_out, PERIOD_S * (1 if quick else BLIND_WINDOWS))
        jobs.append(partial(blind_test, replace(settings, pressure_model=unseen), run))
        periods_s.append(mean_period_s(run.time_s))
    folds = workers("Blind-testing the fallback", jobs)
    pooled = {
        name: sum((errors[name] for errors in folds if name in errors), BlindErrors())
        for name in taught.pressures
    }
    blind = {name: errors for name, errors in pooled.items() if errors.estimated_rows}
    blanked_s = {
        name: max(e[name].rows * s for e, s in zip(folds, periods_s, strict=True) if name in e)
        for name in blind
    }
    model = assemble([choice.network for choice in choices], taught.runs)
    blind_rmse_bar = {name: errors.rmse_bar for name, errors in blind.items()}
    model = model.model_copy(update={"blind_rmse_bar": blind_rmse_bar})
    return Training(model, logs, taught, choices, trials, blind, blanked_s)


def _ranges(settings: LineSettings, taught: TrainingPlan) -> dict[str, TrainedRange]:
    """Also of an input that never varied, so that the service can tell when it does."""
    steady = [(run.signals, steady_rows(run)) for run in taught.runs]
    ranges = {}
    for name, signal in {**settings.inputs, **settings.pressures}.items():
        if name in (*OPTIONAL_INPUTS, SCREW_SPEED, *taught.pressures):
            values = np.concatenate([[], *(s[name][rows] for s, rows in steady if name in s)])
            if np.isfinite(values).any():
                low, high = float(np.nanmin(values)), float(np.nanmax(values))
                ranges[name] = TrainedRange(unit=signal.unit, low=low, high=high)
    return ranges


def _assemble(
    taught: TrainingPlan,
    choices: Sequence[Choice],
    provenance: Provenance,
    ranges: dict[str, TrainedRange],
    networks: Sequence[Network],
    runs: Sequence[Run],
) -> PressureModel:
    return PressureModel(
        provenance=provenance,
        ranges=ranges,
        set_aside=taught.dead,
        networks=[
            ScoredNetwork(
                network=network,
                held_out_rmse_bar={name: s.rmse for name, s in choice.trial.held_out.items()},
            )
            for choice, network in zip(choices, networks, strict=True)
        ],
        relations=fit_relations(runs, taught.pressures),
    )


def _without(runs: Sequence[Run], left_out: Sequence[Stretch]) -> list[Run]:
    kept = [np.ones(len(run.time_s), bool) for run in runs]
    for stretch in left_out:
        kept[stretch.run][stretch.rows] = False
    return [_part(run, rows) for run, rows in zip(runs, kept, strict=True) if rows.any()]


def _blind_run(runs: Sequence[Run], left_out: Sequence[Stretch], duration_s: float) -> Run:
    """The part of a fold with the most pressure readings in production."""
    parts = []
    for stretch in left_out:
        run = runs[stretch.run]
        rows = np.arange(len(run.time_s))[stretch.rows]
        rows = rows[np.diff(run.time_s[rows] // BLIND_ROW_S, prepend=-np.inf) > 0]
        readings = np.isfinite([values[rows] for values in run.signals.values()]).sum(axis=0)
        so_far = np.cumsum([0, *(readings * run.producing[rows])])
        ends = np.searchsorted(run.time_s[rows], run.time_s[rows] + duration_s)
        counts = so_far[ends] - so_far[:-1]
        best = np.flatnonzero(counts == counts.max())
        first = best[len(best) // 2]
        parts.append((counts[first], _part(run, rows[first : ends[first]])))
    return max(parts, key=lambda part: part[0])[1]


def _part(run: Run, rows: Flags | Indices) -> Run:
    signals = {name: values[rows] for name, values in run.signals.items()}
    return Run(run.name, run.time_s[rows], signals, run.producing[rows])
