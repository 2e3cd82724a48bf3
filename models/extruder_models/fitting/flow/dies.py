"""Learns each die's resistance, and how the melt warms with speed."""

import numpy as np

from extruder_models.arrays import Floats
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.flow.dies import Die, Resistance
from extruder_models.record import TrainedRange

# Standard deviations of ln(pressure): of one run, and of what each term may add.
SCATTER = 0.03
DIE_LEVEL = 3.0
MATERIAL_WITH_VISCOSITY = 0.1
MATERIAL_WITHOUT_VISCOSITY = 0.7
# Per e-fold of flow; per unit of n, which is the logarithm of the die's shear rate; per kelvin;
# and per turn of the mandrel.
SLOPES = (0.1, 3.0, 0.01, 3.0)
USUAL_N_SLOPE = 5.0


def covered(values: Floats, unit: str) -> TrainedRange:
    return TrainedRange(unit=unit, low=np.nanmin(values), high=np.nanmax(values))


def fit_resistance(runs: SteadyRuns) -> Resistance:
    points, dies = runs.points(), sorted(set(runs.die.tolist()))
    log_flow = np.log(runs.flow_cm3_min)
    noted = np.isfinite(runs.mandrel_turns)
    mandrel_turns = runs.mandrel_turns[noted].mean() if noted.any() else 0.0
    flow, n = log_flow - log_flow.mean(), points.n - points.n.mean()
    terms = np.column_stack(
        [
            runs.die[:, None] == np.array(dies),
            runs.material[:, None] == np.array(runs.materials),
            flow,
            n,
            points.temperature_c - points.temperature_c.mean(),
            np.where(noted, runs.mandrel_turns - mandrel_turns, 0.0),
        ]
    )
    own = [
        MATERIAL_WITH_VISCOSITY if runs.properties[name].viscosity else MATERIAL_WITHOUT_VISCOSITY
        for name in runs.materials
    ]
    spreads = np.array([*[DIE_LEVEL] * len(dies), *own, *SLOPES])
    target = np.log(runs.pressure_bar / points.consistency) - points.n * flow - USUAL_N_SLOPE * n
    level = target.mean()
    curvature = terms.T @ terms + np.diag((SCATTER / spreads) ** 2)
    fit = np.linalg.solve(curvature, terms.T @ (target - level))
    die_levels, material_levels, slopes = np.split(fit, [len(dies), -len(SLOPES)])

    return Resistance(
        dies={
            name: Die(
                level=level + offset,
                materials=runs[runs.die == name].materials,
                speed=covered(runs.speed_rpm[runs.die == name], "rpm"),
            )
            for name, offset in zip(dies, die_levels, strict=True)
        },
        material_levels=dict(zip(runs.materials, material_levels, strict=True)),
        flow_cm3_min=np.exp(log_flow.mean()),
        n=points.n.mean(),
        temperature_c=points.temperature_c.mean(),
        mandrel_turns=mandrel_turns,
        flow_slope=slopes[0],
        n_slope=USUAL_N_SLOPE + slopes[1],
        temperature_slope=slopes[2],
        mandrel_slope=slopes[3],
        warming_k_per_rpm=_warming_k_per_rpm(runs),
        scatter=np.sqrt(np.mean((terms @ fit + level - target) ** 2)),
    )


def _warming_k_per_rpm(runs: SteadyRuns) -> float:
    """The slope within each material, since each has its own barrel settings."""
    faster = runs.speed_rpm.copy()
    for name in runs.materials:
        faster[runs.material == name] -= faster[runs.material == name].mean()
    # Runs at nearly one speed give no slope.
    return float(
        faster @ runs.temperature_c / (faster @ faster + (0.1 * runs.speed_rpm.mean()) ** 2)
    )
