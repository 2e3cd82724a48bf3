"""Simulated recordings of the EXTRUDEX line, in memory."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.training.pressure.recordings import Recording
from extruder_sim.scenario import Scenario
from extruder_sim.tables import log_rows

CONFIG = Path(__file__).parents[4] / "config" / "extrudex-pp.yaml"
SETTINGS = bare_settings(load_config(CONFIG), "extrudex")
SIGNALS = [*SETTINGS.inputs, *SETTINGS.pressures]
STEP_S = 400
STEPS = [(100, 4.25), (40, 4.08), (160, 4.08), (100, 4.46), (160, 4.46), (40, 4.46)]


def simulate(seed=0, steps=STEPS, **more):
    first, *later = [{"screw_speed": speed, "mandrel_turns": turns} for speed, turns in steps]
    scenario = {
        "profile": "extrudex-pp",
        "seed": seed,
        "duration_s": STEP_S * len(steps),
        "start": first,
        "changes": [step | {"at_s": STEP_S * n} for n, step in enumerate(later, start=1)],
    }
    return pd.DataFrame(log_rows(Scenario.model_validate(scenario | more)))


def as_recording(table, name="run.csv"):
    signals = {name: table[name].to_numpy(float, copy=True) for name in SIGNALS if name in table}
    return Recording(name, np.arange(len(table), dtype=float), signals, simulated=True)


@cache
def _healthy(seed):
    return simulate(seed)


def healthy_table(seed=0):
    return _healthy(seed).copy()


def healthy(seed=0, without=()):
    return as_recording(healthy_table(seed).drop(columns=list(without)), f"run{seed}.csv")


def rows_of(recording, rows):
    signals = {name: values[rows] for name, values in recording.signals.items()}
    return replace(recording, time_s=recording.time_s[rows], signals=signals)
