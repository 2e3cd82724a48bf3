"""The bundled training schedules, on any seed."""

import yaml

from extruder_sim.scenario import Scenario, bundled_scenarios


def training_scenario(profile, seed, **changes):
    schedule = yaml.safe_load(bundled_scenarios()[f"training-{profile}"].read_text())
    return Scenario.model_validate(schedule | {"seed": seed} | changes)
