"""Runs the real cycle over simulated scenarios, with a model trained on clean production."""

import math
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.training.pressure.recordings import Recording
from extruder_gateway.training.pressure.trainer import train_pressure
from extruder_gateway.training.replay import MISSING
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run
from testbed.simulated_logs import training_scenario

CONFIGS = Path(__file__).parents[1] / "config"
OVERPRESSURE_ALARMS = ("HighPressure", "HighPressureEstimated", "PressureUnmonitored")


def example_settings(profile="tube-line-45"):
    """The example config's signals, with no model."""
    config = load_config(
        CONFIGS / ("tube-line.yaml" if profile == "tube-line-45" else f"{profile}.yaml")
    )
    return bare_settings(config, config.pick_line(None))


@cache
def trained_model(profile, seeds):
    recordings = []
    for seed in seeds:
        readings = pd.DataFrame([step.readings for step in run(training_scenario(profile, seed))])
        signals = {name: readings[name].to_numpy(float) for name in readings}
        time_s = np.arange(len(readings), dtype=float)
        recordings.append(Recording(f"run {seed}", time_s, signals, simulated=True))
    return train_pressure(example_settings(profile), recordings, quick=True).model


def frame_of(step):
    return Frame(step.time_s, {n: MISSING if x is None else x for n, x in step.readings.items()})


def watch(settings, events_at=None, **scenario):
    """A row a second: every output, and `true.<name>`. `events_at` maps a second to an event."""
    cycle, rows = Cycle(settings), []
    for step in run(Scenario.model_validate(scenario)):
        if events_at and step.time_s in events_at:
            cycle.apply(events_at[step.time_s])
        values = [value for value, _ in cycle.step(frame_of(step)).values]
        rows.append(values + [step.true[name] for name in settings.pressures])
    names = [output.name for output in cycle.outputs]
    return pd.DataFrame(rows, columns=names + [f"true.{name}" for name in settings.pressures])


def fault(kind, signal, at_s, **more):
    return {"kind": kind, "signal": signal, "at_s": at_s, **more}


def first_s(condition, after_s=0):
    """Seconds from `after_s` until the condition first holds."""
    hits = np.flatnonzero(np.asarray(condition)[after_s:])
    return int(hits[0]) if len(hits) else math.inf


def has_alarm(table, *names):
    return table["Alarms"].map(lambda active: not set(names).isdisjoint(active.split()))


def alarms_seen(table):
    return set(" ".join(table["Alarms"].unique()).split())


def relative_error(table, pressure, output="Best"):
    return table[f"{pressure}.{output}"].astype(float) / table[f"true.{pressure}"] - 1


def unalarmed_s(table, pressure, limit_bar):
    """Seconds of true overpressure with none of its three alarms, and seconds of it in all."""
    over = table[f"true.{pressure}"] > limit_bar
    alarmed = has_alarm(table, *(f"{kind}:{pressure}" for kind in OVERPRESSURE_ALARMS))
    return int((over & ~alarmed).sum()), int(over.sum())
