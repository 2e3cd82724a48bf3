"""The demo's line with one, two or five transducers, with and without a model."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from extruder_gateway.training.pressure.recordings import Recording
from extruder_gateway.training.pressure.trainer import train_pressure
from extruder_sim.simulation import run
from testbed.simulated_logs import training_scenario
from tests.gateway.core.lines import PRESSURES, pressure_settings

LAYOUTS = {"one": ("head",), "two": ("head", "p4"), "five": PRESSURES}


def layout(name, trained=False):
    bare = pressure_settings(pressure_model=None)
    bare = replace(bare, pressures={each: bare.pressures[each] for each in LAYOUTS[name]})
    return replace(bare, pressure_model=model_of(name)) if trained else bare


@cache
def model_of(name):
    """Trained on two runs of the training scenario."""
    bare, recordings = layout(name), []
    for seed in (1, 2):
        log = _training_log(seed)
        signals = {each: log[each].to_numpy(float) for each in (*bare.inputs, *bare.pressures)}
        time_s = np.arange(len(log), dtype=float)
        recordings.append(Recording(f"run {seed}", time_s, signals, simulated=True))
    return train_pressure(bare, recordings, quick=True).model


@cache
def _training_log(seed):
    return pd.DataFrame([step.readings for step in run(training_scenario("tube-line-45", seed))])
