"""Simulated steady runs, and how well a flow model does on few of them."""

import numpy as np

from extruder_models.fitting.flow.comparison import rmse
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.materials import Material
from extruder_sim.resins import RESINS
from extruder_sim.steady_runs import steady_runs

FEW_RUNS = 12
DRAWS = 10


def simulated_runs(profile, seed):
    rows = steady_runs(profile, seed)
    materials = {n: Material(r.tait, r.viscosity, r.filler_percent) for n, r in RESINS.items()}
    names = ("material", "die", "screw_speed", "head", "melt_temperature")
    given = [np.array([row[name] for row in rows]) for name in (*names, "mass_flow")]
    return SteadyRuns(materials, *given[:-1], np.full(len(rows), np.nan), given[-1])


def few_runs_rmse(scored, runs, seed):
    """Trained on 12 runs and tested on the rest, with the settings that all the runs chose."""
    rng, errors = np.random.default_rng(seed), []
    for _ in range(DRAWS):
        order = rng.permutation(len(runs))
        training, rest = runs[order[:FEW_RUNS]], runs[order[FEW_RUNS:]]
        errors.append(rmse(scored.candidate.fit(training, scored.settings).predict(rest), rest))
    return np.mean(errors)
