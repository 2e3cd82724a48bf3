"""The flow models on simulated steady runs: the paper's ranking, new compounds, and few runs."""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from extruder_models.fitting.flow.candidates import CANDIDATES, SCREW, SVR
from extruder_models.fitting.flow.comparison import choose, score
from testbed.flow_models import few_runs_rmse, simulated_runs
from testbed.random_screws import random_runs


def errors_of(scored, runs, seed):
    held_out = scored.errors
    return [held_out.runs, held_out.materials, held_out.speeds, few_runs_rmse(scored, runs, seed)]


def show(title, errors):
    print(f"\n{title:<46}{'12-fold':>9}{'compound':>10}{'speeds':>9}{'12 runs':>9}")
    for name, rows in errors.items():
        cv, compound, speeds, few = np.mean(rows, axis=0)
        print(f"{name:<46}{cv:9.1f}{compound:10.1f}{speeds:9.1f}{few:9.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=101)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)

    errors, served = {candidate.title: [] for candidate in CANDIDATES.values()}, []
    for seed in seeds:
        runs = simulated_runs("pvc-tube-60", seed)
        scores = [score(candidate, runs) for candidate in CANDIDATES.values()]
        served.append(choose(scores, runs).candidate.name)
        for scored in scores:
            errors[scored.candidate.title].append(errors_of(scored, runs, seed))
    show("Simulated: 56 PVC runs, RMSE in cm³/min", errors)
    worst = np.max(np.divide(errors[SCREW.title], errors[SVR.title]), axis=0)
    print("Ours over SVR, worst seed:", np.round(worst, 2), " Served:", *served)

    errors = {}
    for with_viscosity in (True, False):
        for seed in range(seeds.start, seeds.start + 2 * len(seeds)):
            runs = random_runs(seed, with_viscosity=with_viscosity)
            for candidate in (SCREW, SVR):
                name = candidate.title + ("" if with_viscosity else ", two densities only")
                found = errors_of(score(candidate, runs), runs, seed)
                errors.setdefault(name, []).append(100 * np.array(found) / runs.flow_cm3_min.mean())
    show("Simulated: made-up screws, RMSE in % of flow", errors)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
