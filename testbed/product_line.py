"""Plays a scenario through the whole cycle of a tube line, and gives a row a second."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from extruder_gateway.config.documents import read_json
from extruder_gateway.core.actions import LengthMeasured
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.product.settings import Product, ProductSettings
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_gateway.store.saved_state import STATE_JSON
from extruder_models.flow.model import FlowModel
from extruder_models.materials import Densities, Material, Viscosity
from extruder_sim.scenario import Scenario
from extruder_sim.signals import PRESSURES, SIGNALS
from extruder_sim.simulation import run
from testbed.simulated_line import CONFIGS, frame_of

MATERIALS = {
    "tube-line-45": ("PP", Material(Densities(0.742, 0.906), Viscosity(5500, 0.38, 220, 3.6, 300))),
    "pvc-tube-60": ("PVC-A", Material(Densities(1.178, 1.28))),
}
ENCODER_GAIN = 0.99
RESTART = "restart"


@cache
def demo_flow_model():
    return read_json(CONFIGS.parent / "models" / "demo" / "flow.json", FlowModel)


def line_for(scenario, pressures=("head", "p4"), without=(), tolerances=None, **product):
    """With the scenario's instruments, and no model unless one is given."""
    profile, gauge = scenario.line(), scenario.wall_gauge
    spans = {name: span for name, span in profile.spans.items() if name not in without}
    scales = {name: (name, SIGNALS[name].unit, 0.0, span) for name, span in spans.items()}
    inputs = {name: Signal(*scale) for name, scale in scales.items() if name not in PRESSURES}
    fitted = {
        n: PressureSignal(*scales[n], after_screen=n == "p4") for n in pressures if n in scales
    }
    name, material = MATERIALS[scenario.profile]
    usual = ProductSettings(
        "head" if "head" in fitted else "",
        inputs,
        {name: material},
        products={"tube": Product(name, tolerances=tolerances or {})},
        default_product="tube",
        die_to_laser_m=profile.tube.die_to_laser_m,
        die_to_wall_gauge_m=gauge and gauge.die_to_gauge_m,
        die_pressure="p4" if "p4" in fitted else "",
    )
    return LineSettings("line", inputs, fitted, product=replace(usual, **product))


def play(scenario, events_at=None, *, settings=None, **line):
    """Every output, with `<name>:status`, and `true.<name>`. The encoder is calibrated.

    `events_at` maps a second to an event, or to `RESTART`.
    """
    scenario = Scenario.model_validate(scenario)
    settings = settings or line_for(scenario, **line)
    cycle, rows, true = Cycle(settings), [], []
    if settings.product and settings.product.die_to_laser_m:
        cycle.apply(LengthMeasured(100, 100 * ENCODER_GAIN))
    for step in run(scenario):
        if (event := (events_at or {}).get(step.time_s)) is RESTART:
            cycle = Cycle(settings, STATE_JSON.validate_json(STATE_JSON.dump_json(cycle.state)), 1)
        elif event is not None:
            cycle.apply(event)
        rows.append([part for value in cycle.step(frame_of(step)).values for part in value])
        true.append(step.true)
    names = [output.name + part for output in cycle.outputs for part in ("", ":status")]
    return pd.DataFrame(rows, columns=names).join(pd.DataFrame(true).add_prefix("true."))


def weight_error_percent(table):
    return 100 * (table["tube.WeightPerMetre"].astype(float) / table["true.weight_per_metre"] - 1)


def holds_true_weight(table):
    miss = table["tube.WeightPerMetre"].astype(float) - table["true.weight_per_metre"]
    return miss.abs() <= table["tube.WeightPerMetreUncertainty"].astype(float)


def total_error_percent(table):
    counted_kg = table["flow.TotalMass"].iloc[-1] - table["flow.TotalMass"].iloc[0]
    return 100 * (counted_kg / (table["true.mass_flow"].iloc[1:].sum() / 3600) - 1)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
