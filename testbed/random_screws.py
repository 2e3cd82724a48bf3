"""Made-up extruders for testing flow models: other screws, and other slip and back-flow laws.

They share no formula with the simulator or with our model, and each seed draws another.
"""

import math
from itertools import product

import numpy as np
from scipy.optimize import brentq

from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.materials import Densities, Material, Viscosity, consistency
from extruder_models.tube import mass_flow_kg_h

SLIP_LAWS = {
    "none": lambda stress, speed, filler: 0.0,
    "navier": lambda stress, speed, filler: 0.04 * (1 + filler / 12) * stress**2.5 / speed**0.6,
    "threshold": lambda stress, speed, filler: 0.2 * max(stress - 0.8, 0) * (0.5 + filler / 25),
    "speed": lambda stress, speed, filler: (0.04 + 0.00015 * filler**2) * speed**0.5,
}
BACK_FLOW_LAWS = {
    "linear": lambda pressure, n: pressure * 1.7 / (1 + 2 * n),
    "power": lambda pressure, n: 0.4 * pressure + 0.6 * pressure ** (1 / n),
    "saturating": lambda pressure, n: 1.5 * math.tanh(0.8 * pressure) / (3 * n),
}


def random_runs(seed, *, with_viscosity=True):
    """Four compounds in three dies at five speeds, with 0.5% noise on each weighing."""
    rng = np.random.default_rng(seed)
    slip, back = (laws[rng.choice(list(laws))] for laws in (SLIP_LAWS, BACK_FLOW_LAWS))
    middle_rpm, cm3_per_turn = rng.uniform(20, 100), rng.uniform(4, 80)
    back_share, leak_share = rng.uniform(0.02, 0.2), rng.uniform(0, 0.03)
    melt_c, usual_bar = rng.uniform(165, 230), rng.uniform(80, 250)
    usual_stress = 15_000 * (0.5 * middle_rpm) ** 0.36
    materials = {}
    for name in "ABCD":
        law = Viscosity(15_000 * rng.lognormal(0, 0.25), rng.uniform(0.3, 0.42), melt_c, 7, 260)
        materials[name] = Material(Densities(1.2, 1.3), law, rng.uniform(0, 35))
    feeding = {name: rng.normal(1, 0.007) for name in materials}

    rows = []
    for name, die, speed in product(materials, (0.7, 1.0, 1.35), (0.4, 0.7, 1.0, 1.3, 1.6)):
        material, rpm = materials[name], speed * middle_rpm
        n, temperature_c = material.viscosity.n, melt_c + 7 * (speed - 1) + rng.normal(0, 0.7)
        m = consistency(material.viscosity, temperature_c) * rng.lognormal(0, 0.02)
        stress = m * (0.5 * rpm) ** n / usual_stress
        drag = feeding[name] * (1 - min(slip(stress, speed, material.filler_percent), 0.5))

        def surplus(share, drag=drag, die=die, n=n):
            pressure = die * (share / 0.8) ** n
            return drag - back_share * back(pressure, n) - leak_share * pressure**2 - share

        share = brentq(surplus, 1e-6, 1.5)
        bar = usual_bar * stress * die * (share / 0.8) ** n * rng.normal(1, 0.004)
        kg_h = mass_flow_kg_h(share * cm3_per_turn * rpm, 1.2) * rng.normal(1, 0.005)
        rows.append((name, str(die), rpm, bar, temperature_c, math.nan, kg_h))
    if not with_viscosity:
        materials = {name: Material(material.density) for name, material in materials.items()}
    return SteadyRuns(materials, *map(np.array, zip(*rows, strict=True)))
