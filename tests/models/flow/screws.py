"""A small, exactly known screw for tests of the flow sensor."""

from datetime import UTC, datetime
from functools import cache
from itertools import product

import numpy as np

from extruder_models.fitting.flow.candidates import SCREW
from extruder_models.fitting.flow.comparison import score
from extruder_models.fitting.flow.model import build_model
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.materials import Densities, Material, Viscosity
from extruder_models.record import Provenance

MATERIALS = {
    "PP": Material(Densities(0.75, 0.9), Viscosity(5500, 0.4, 220, 3.6, 300)),
    "PE": Material(Densities(0.78, 0.95), Viscosity(5500, 0.4, 220, 3.6, 300)),
    "bare": Material(Densities(0.8, 1.0)),
}
DIES = {"wide": 0.7, "usual": 1.0, "narrow": 1.3}


def steady(rpm, die="usual", material="PP"):
    """Pressure and kg/h. With PP in the usual die, 80 rpm gives 150 bar and 28.8 kg/h."""
    cm3_per_turn = 9 - DIES[die]
    bar = 150 * DIES[die] * (cm3_per_turn * rpm / 640) ** 0.4
    return bar, cm3_per_turn * rpm * MATERIALS[material].density.melt * 0.06


def known_runs(materials=("PP", "PE"), speeds=(40, 70, 100, 130)):
    rows = [
        (name, die, float(rpm), steady(rpm, die)[0], 220.0, np.nan, steady(rpm, die, name)[1])
        for name, die, rpm in product(materials, DIES, speeds)
    ]
    return SteadyRuns(MATERIALS, *map(np.array, zip(*rows, strict=True)))


def model_of(runs, candidate=SCREW):
    provenance = Provenance(trained_at=datetime(2026, 1, 1, tzinfo=UTC), simulated=True, sources=[])
    scored = score(candidate, runs)
    return build_model(runs, scored, "head", provenance, has_pressure=True, has_temperature=True)


@cache
def known_model():
    return model_of(known_runs())
