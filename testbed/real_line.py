"""Blind tests on five real runs of a 45 mm extruder, published by the Recyplast project."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.values import Health, Source
from extruder_gateway.logs.log import read_log
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.blind_test import BlindErrors, blanked_errors, blind_rows
from extruder_gateway.training.pressure.recordings import read_recording
from extruder_gateway.training.pressure.trainer import train_pressure
from extruder_gateway.training.replay import frames
from extruder_models.fitting import NetworkRegressor
from extruder_models.fitting.runs import Run

SET_SPEED, PRODUCTION_RPM, PRODUCTION_AFTER_S = "consigne_vitesse_moteur", 5, 120
PAPER_INPUTS = ("screw_speed", "motor_current")


class RealLine:
    def __init__(self, folder):
        config = load_config(folder / "line.yaml")
        name = config.pick_line(None)
        self.bare = bare_settings(config, name)
        self.recordings, self.runs = {}, {}
        for path in sorted(folder.glob("*.csv")):
            recording = read_recording(path, config.lines[name], ReadOptions())
            set_rpm = read_log(path, wanted=[SET_SPEED]).column(SET_SPEED)
            producing = _production(recording.time_s, set_rpm)
            self.recordings[path.name] = recording
            self.runs[path.name] = Run(path.name, recording.time_s, recording.signals, producing)
        pressures = self.bare.pressures.keys()
        self.complete = [n for n, run in self.runs.items() if pressures <= run.signals.keys()]
        self.trained_without = cache(self._train_without)

    def _train_without(self, left_out):
        recordings = [self.recordings[name] for name in self.complete if name != left_out]
        model = train_pressure(self.bare, recordings, quick=True).model
        return replace(self.bare, pressure_model=model)

    def possible(self, run):
        """The run with its impossible readings emptied, so that none is taken for the truth."""
        signals = dict(run.signals)
        for name in self.bare.pressures.keys() & signals.keys():
            low, high = self.bare.pressures[name].possible
            values = signals[name]
            signals[name] = np.where((low <= values) & (values <= high), values, np.nan)
        return replace(run, signals=signals)

    def blind_errors(self, blank=blind_rows, *, trained=True):
        errors = dict.fromkeys(self.bare.pressures, BlindErrors())
        for name in self.complete:
            settings = self.trained_without(name) if trained else self.bare
            run = self.possible(self.runs[name])
            for pressure in errors:
                errors[pressure] += blanked_errors(settings, run, pressure, blank(run))
        return errors

    def errors_alone(self, pressure):
        """With no model and no other transducer."""
        settings = replace(self.bare, pressures={pressure: self.bare.pressures[pressure]})
        runs = [self.possible(self.runs[name]) for name in self.complete]
        return sum(
            (blanked_errors(settings, r, pressure, blind_rows(r)) for r in runs), BlindErrors()
        )

    def paper_rmse(self, seed):
        """The paper's network, fitted to the other runs' production and scored when we are."""
        errors = []
        for left_out in self.complete:
            rows = np.vstack([self._rows(n) for n in self.complete if n != left_out])
            network = NetworkRegressor(hidden_layer_sizes=(10, 8), random_state=seed)
            network.fit(rows[:, :2], rows[:, 2:])
            blind = self._rows(left_out, blind_rows(self.runs[left_out]))
            errors.append(network.predict(blind[:, :2]) - blind[:, 2:])
        return np.sqrt(np.mean(np.vstack(errors) ** 2, axis=0))

    def _rows(self, name, chosen=None):
        run = self.possible(self.runs[name])
        rows = np.column_stack([run.signals[n] for n in (*PAPER_INPUTS, *self.bare.pressures)])
        rows = rows[run.producing if chosen is None else chosen]
        return rows[np.isfinite(rows).all(axis=1)]

    def replayed(self, name):
        return replay(self.trained_without(name), self.runs[name])

    def verdicts(self, name, table):
        """Of the possible readings in production: how many, how many replaced, and doubted."""
        run, counts = self.possible(self.runs[name]), np.zeros(3, int)
        for pressure in self.bare.pressures.keys() & run.signals.keys():
            rows = table[run.producing & np.isfinite(run.signals[pressure])]
            replaced = rows[f"{pressure}.Source"] != Source.Measured
            counts += (
                len(rows),
                replaced.sum(),
                (rows[f"{pressure}.Health"] == Health.OffSpec).sum(),
            )
        return counts


def replay(settings, run):
    cycle = Cycle(settings)
    rows = ([v for v, _ in cycle.step(f).values] for f in frames(run.time_s, run.signals))
    return pd.DataFrame(rows, columns=[output.name for output in cycle.outputs])


def _production(time_s, set_rpm):
    idle_s = np.maximum.accumulate(np.where(set_rpm >= PRODUCTION_RPM, time_s[0], time_s))
    return time_s - idle_s >= PRODUCTION_AFTER_S


def gain(paper_rmse, errors):
    ours = np.array([each.rmse_bar for each in errors.values()])
    return float(np.exp(np.mean(np.log(paper_rmse / ours))))


def show(title, errors):
    print(f"\n{title}")
    for name, each in (errors | {"all": sum(errors.values(), BlindErrors())}).items():
        print(
            f"  {name:5} RMSE {each.rmse_bar:.2f} bar, a value for {each.availability:.1%}, "
            f"interval holds {each.coverage:.1%}; rehearsed {each.rehearsed_bar:.2f}; "
            f"the last value held {each.held_rmse_bar:.2f}"
        )
