"""Puts a chosen law, its errors and its ranges into a flow model."""

import math

import numpy as np
from scipy.stats import t as student

from extruder_models.arrays import Floats
from extruder_models.fitting.flow.candidates import PER_REVOLUTION, SCREW
from extruder_models.fitting.flow.comparison import Score
from extruder_models.fitting.flow.dies import covered, fit_resistance
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.flow.model import FlowModel, FlowRanges, TrainedMaterial
from extruder_models.record import Provenance

# Relative standard errors to expect before any test, each counting as two results.
EXPECTED_ERROR = 0.015
EXPECTED_PER_REVOLUTION_ERROR = 0.05
EXPECTED_NEW_MATERIAL_ERROR = 0.04
EXPECTED_WEIGHT = 2
# Surging moves a running line by this much, and a catch of minutes averages it away.
RUNNING_ERROR = 0.006
# No catch errs by a fifth: such a run is a slip of the pen.
MISTAKE_SHARE = 0.2
FEWEST_RUNS_TO_JUDGE = 8


def mistaken_runs(runs: SteadyRuns) -> dict[int, float]:
    """Runs that the others contradict, with the ratio of each one's flow to theirs."""
    if len(runs) < FEWEST_RUNS_TO_JUDGE:
        return {}
    ratio = runs.flow_cm3_min / SCREW.fit(runs, {}).predict(runs)
    misses = np.abs(np.log(ratio))
    limit = max(math.log1p(MISTAKE_SHARE), 10 * float(np.median(misses)))
    return {int(row): float(ratio[row]) for row in np.flatnonzero(misses > limit)}


def build_model(
    runs: SteadyRuns,
    chosen: Score,
    pressure: str,
    provenance: Provenance,
    *,
    has_pressure: bool,
    has_temperature: bool,
) -> FlowModel:
    law = chosen.candidate.fit(runs, chosen.settings).law
    assert law is not None
    plain = chosen.candidate is PER_REVOLUTION
    expected = EXPECTED_PER_REVOLUTION_ERROR if plain else EXPECTED_ERROR
    tested = chosen.runs
    uncertainty = _half_width(chosen.by_run, tested, len(tested), expected)
    new_material = _half_width(
        chosen.by_material, tested, len(tested.materials), EXPECTED_NEW_MATERIAL_ERROR
    )
    noted = np.isfinite(runs.mandrel_turns).any()
    return FlowModel(
        provenance=provenance,
        pressure=pressure,
        ranges=FlowRanges(
            speed=covered(runs.speed_rpm, "rpm"),
            pressure=covered(runs.pressure_bar, "bar") if has_pressure else None,
            temperature=covered(runs.temperature_c, "°C") if has_temperature else None,
            mandrel=covered(runs.mandrel_turns, "turns") if noted else None,
        ),
        materials={name: _trained(name, runs[runs.material == name]) for name in runs.materials},
        typical_viscosity=runs.typical_viscosity,
        law=law,
        held_out_rmse_cm3_min=chosen.errors,
        uncertainty=uncertainty,
        new_material_uncertainty=max(new_material, 1.5 * uncertainty),
        resistance=fit_resistance(runs) if has_pressure else None,
    )


def _trained(name: str, own: SteadyRuns) -> TrainedMaterial:
    return TrainedMaterial(
        properties=own.properties[name],
        runs=len(own),
        speed_rpm=own.speed_rpm.mean(),
        flow_cm3_min=own.flow_cm3_min.mean(),
        temperature_c=own.temperature_c.mean(),
    )


def _half_width(predicted: Floats | None, runs: SteadyRuns, results: int, expected: float) -> float:
    """Of a 95% interval, as a share of the flow. `results` counts the independent tests."""
    if predicted is None:
        results, mean_square = 0, 0.0
    else:
        mean_square = float(np.mean((predicted / runs.flow_cm3_min - 1) ** 2))
    degrees = results + EXPECTED_WEIGHT
    variance = (results * mean_square + EXPECTED_WEIGHT * expected**2) / degrees
    return math.hypot(student.ppf(0.975, degrees) * math.sqrt(variance), 1.96 * RUNNING_ERROR)
