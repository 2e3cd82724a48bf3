"""Steady runs with a weighed catch, as an engineer would make them to train a flow model."""

import math
from itertools import product
from random import Random
from statistics import fmean

from extruder_sim.profiles import PROFILES, ProfileName
from extruder_sim.resins import RESINS
from extruder_sim.scenario import Scenario, Start
from extruder_sim.simulation import RefusedError, Simulation, run
from extruder_sim.tables import Row

_CATCH_S = 120
# Two cuts by hand against a stopwatch, and a bench scale.
_TIMING_ERROR_S = 0.5
_SCALE_ERROR_G = 1.0
_RECORDED = ("screw_speed", "melt_temperature", "head", "line_speed", "outer_diameter")

_DESIGNS: dict[ProfileName, list[Start]] = {
    # The published factorials give 44 runs; a 20 mm die for the first three compounds makes 56.
    "pvc-tube-60": [
        Start(material=material, die_mm=die_mm, screw_speed=rpm)
        for material, die_mm, rpm in (
            *product(("PVC-A", "PVC-B", "PVC-C"), (17, 18, 19, 20), (10, 20, 30, 40)),
            *product(("PVC-D",), (20, 21), (12, 24, 36, 48)),
        )
    ],
    # The mandrel stands in for a set of dies, and reaches the pressure of a clogged screen.
    "tube-line-45": [
        Start(material="PP", die_mm=20, mandrel_turns=turns, screw_speed=rpm)
        for turns, rpm in product((3.75, 4.08, 4.27, 4.46), range(20, 161, 20))
    ],
}
# The wall's area over the die gap's, for which the operator sets the haul-off.
_DRAW: dict[ProfileName, float] = {"pvc-tube-60": 0.85, "tube-line-45": 0.65}


def steady_runs(profile: ProfileName, seed: int = 0) -> list[Row]:
    """Each run has its own lot of material, and the readings are means over the catch."""
    if profile not in _DESIGNS:
        raise RefusedError(f"{profile} has no head transducer. Use {' or '.join(_DESIGNS)}.")
    random = Random(f"{seed} steady runs")
    return [_steady_run(profile, start, random) for start in _DESIGNS[profile]]


def _steady_run(profile: ProfileName, start: Start, random: Random) -> Row:
    scenario = Scenario(profile=profile, seed=random.getrandbits(48), start=start)
    start = start.model_copy(update={"line_speed": _line_speed_m_min(scenario)})
    steps = list(run(scenario.model_copy(update={"start": start, "duration_s": _CATCH_S})))
    true_kg_h = fmean(step.true["mass_flow"] or 0 for step in steps)
    caught_g = true_kg_h / 3.6 * random.gauss(_CATCH_S, _TIMING_ERROR_S)
    weighed_g = random.gauss(caught_g, _SCALE_ERROR_G)
    mandrel = {"mandrel_turns": start.mandrel_turns} if start.mandrel_turns else {}
    return {
        "material": start.material,
        "die": f"{start.die_mm:g} mm",
        **mandrel,
        **{name: fmean(step.readings[name] or 0 for step in steps) for name in _RECORDED},
        "mass_flow": weighed_g / _CATCH_S * 3.6,
        "true_mass_flow": true_kg_h,
        "simulated": 1,
    }


def _line_speed_m_min(scenario: Scenario) -> float:
    start, tube = scenario.start, PROFILES[scenario.profile].tube
    assert tube and start.die_mm and start.material  # noqa: PT018
    area_mm2 = _DRAW[scenario.profile] * math.pi / 4 * (start.die_mm**2 - tube.pin_mm**2)
    weight_g_m = area_mm2 * RESINS[start.material].solid_density_g_cm3
    mass_flow_kg_h = Simulation(scenario).step().true["mass_flow"] or 0
    return round(mass_flow_kg_h / 0.06 / weight_g_m, 1)
