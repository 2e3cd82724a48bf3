"""Weight at the laser on the simulated line, through the whole cycle: speed steps and samples."""

import argparse
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from threadpoolctl import threadpool_limits

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.product_settings import bare_product_settings
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.actions import LengthMeasured, LengthWeighed, UnconfirmedError
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_models.fitting.flow.candidates import SCREW
from extruder_models.fitting.flow.comparison import score
from extruder_models.fitting.flow.model import build_model
from extruder_models.record import Provenance
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run
from testbed.flow_models import simulated_runs
from testbed.product_line import rms
from testbed.simulated_line import CONFIGS

LINES = {
    "tube-line-45": ("tube-line.yaml", {"screw_speed": 80, "line_speed": 9.6}),
    "pvc-tube-60": (
        "pvc-tube-60.yaml",
        {"screw_speed": 28, "line_speed": 9, "material": "PVC-A", "die_mm": 18},
    ),
}
# Screw and line speed, as shares of those at the start, for ten minutes each.
STEPS = ((1, 1), (1, 1.15), (1, 0.85), (1.25, 0.85), (1.25, 1.3), (0.7, 0.7), (0.85, 0.7), (1, 1))
STEP_S = 600
SETTLED_S = 240
CALIBRATED_AT_S = 120
SAMPLE_EVERY_S = 300


def line_settings(profile, seed):
    config = load_config(CONFIGS / LINES[profile][0])
    name = config.pick_line(None)
    product = bare_product_settings(config, name)
    runs = replace(simulated_runs(profile, seed), properties=product.materials)
    provenance = Provenance(trained_at=datetime.now(UTC), simulated=True, sources=[])
    model = build_model(
        runs, score(SCREW, runs), "head", provenance, has_pressure=True, has_temperature=True
    )
    return replace(bare_settings(config, name), product=replace(product, model=model))


def follow(cycle, scenario):
    """Yields each second's time, outputs and true values. The encoder is calibrated early on."""
    names, true_m, counted_m = [output.name for output in cycle.outputs], 0.0, 0.0
    for step in run(Scenario.model_validate(scenario)):
        result = cycle.step(Frame(step.time_s, step.readings))
        true_m += step.true["line_speed"] / 60
        counted_m += step.readings["line_speed"] / 60
        if step.time_s == CALIBRATED_AT_S:
            cycle.apply(LengthMeasured(round(true_m, 2), round(counted_m, 2)))
        if step.time_s >= CALIBRATED_AT_S:
            values = {name: v.value for name, v in zip(names, result.values, strict=True)}
            yield step.time_s, values, step.true


def speed_steps(settings, profile, seed):
    start = LINES[profile][1]
    changes = [
        {
            "at_s": index * STEP_S,
            "screw_speed": screw * start["screw_speed"],
            "line_speed": line * start["line_speed"],
        }
        for index, (screw, line) in enumerate(STEPS[1:], start=1)
    ]
    scenario = {"profile": profile, "seed": seed, "start": start, "changes": changes}
    rows = []
    for time_s, values, true in follow(
        Cycle(settings), scenario | {"duration_s": len(STEPS) * STEP_S}
    ):
        error = values["tube.WeightPerMetre"] - true["weight_per_metre"]
        rows.append(
            (
                100 * error / true["weight_per_metre"],
                time_s % STEP_S >= SETTLED_S,
                abs(error) <= values["tube.WeightPerMetreUncertainty"],
                values["tube.InnerDiameter"] - true["inner_diameter"],
            )
        )
    return np.array(rows)


def worn_screw(settings, profile, seed):
    """Mean weight error in % before and after five samples, and whether a typo changed anything."""
    wear = {"kind": "screw_wear", "at_s": 0, "size": 2, "ramp_s": 0}
    scenario = {"profile": profile, "seed": seed, "start": LINES[profile][1], "events": [wear]}
    cycle, rng, errors, weights = Cycle(settings), np.random.default_rng(seed), {}, {}
    last_sample_s, typo_ignored = 6 * SAMPLE_EVERY_S, False
    for time_s, values, true in follow(cycle, scenario | {"duration_s": last_sample_s + 900}):
        weights[time_s] = true["weight_per_metre"]
        errors[time_s] = 100 * (values["tube.WeightPerMetre"] / weights[time_s] - 1)
        if time_s % SAMPLE_EVERY_S or not 2 * SAMPLE_EVERY_S <= time_s <= last_sample_s:
            continue
        # Two metres that passed the laser a minute ago, cut and weighed to 0.2%.
        grams = 2 * np.mean([weights[time_s - age] for age in range(60, 73)]) * rng.normal(1, 0.002)
        before = cycle.state.product.calibration
        try:
            cycle.apply(LengthWeighed(2, 10 * grams, 60))
        except UnconfirmedError:
            typo_ignored = cycle.state.product.calibration == before
        cycle.apply(LengthWeighed(2, grams, 60, confirmed=True))
    first = [error for time_s, error in errors.items() if time_s < 2 * SAMPLE_EVERY_S]
    last = [error for time_s, error in errors.items() if time_s > last_sample_s]
    return np.mean(first), np.mean(last), rms(last), typo_ignored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=201)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for profile in LINES:
        print(f"\nSimulated {profile}. Errors of weight in %, of the bore in mm.")
        print(
            "seed  within 4%  steady RMS  steady mean  in interval  bore RMS | worn  5 samples  RMS"
        )
        pooled, worn = [], []
        for seed in seeds:
            settings = line_settings(profile, seed)
            pooled.append(speed_steps(settings, profile, seed + 1000))
            worn.append(worn_screw(settings, profile, seed + 2000))
            print(f"{seed:4}", step_figures(pooled[-1]), "|", *(f"{x:7.2f}" for x in worn[-1][:3]))
        sizes = np.mean(np.abs(worn), axis=0)
        print(" all", step_figures(np.vstack(pooled)), "|", *(f"{x:7.2f}" for x in sizes[:3]))
        scatter = rms([np.std(rows[rows[:, 1] == 1, 0]) for rows in pooled])
        print(f"Steady RMS about each lot's own mean: {scatter:.2f}.")
        print(f"A tenfold typo changed nothing on {sizes[3]:.0%} of the seeds.")


def step_figures(rows):
    error, steady, covered, bore = rows.T
    settled = error[steady == 1]
    return (
        f"{np.mean(np.abs(error) <= 4):10.2%}{rms(settled):12.2f}{settled.mean():13.2f}"
        f"{covered.mean():13.1%}{rms(bore):10.3f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
