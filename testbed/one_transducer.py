"""Blind tests on two real machines that have one transducer each."""

import numpy as np

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.values import Health
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.blind_test import PERIOD_S, SIGHTED_S, BlindErrors, blanked_errors
from extruder_gateway.training.pressure.recordings import read_recording
from extruder_models.fitting.runs import Run
from testbed.real_line import replay

# The blanks start half an hour in, on three schedules.
FIRST_BLANKS_S = (1800, 2520, 3240)


class Machine:
    def __init__(self, path):
        config = load_config(path.with_name("line.yaml"))
        name = config.pick_line(None)
        recording = read_recording(path, config.lines[name], ReadOptions())
        producing = np.ones(len(recording.time_s), bool)
        self.settings = bare_settings(config, name)
        self.run = Run(path.name, recording.time_s, recording.signals, producing)

    def blind_errors(self):
        errors = BlindErrors()
        for first_s in FIRST_BLANKS_S:
            since_s = self.run.time_s - self.run.time_s[0] - first_s
            blind = (since_s >= 0) & (since_s % PERIOD_S < PERIOD_S - SIGHTED_S)
            errors += blanked_errors(self.settings, self.run, "head", blind)
        return errors

    def unblanked(self):
        """The share of readings that are doubted, and every alarm that is raised."""
        table = replay(self.settings, self.run)
        alarms = set(" ".join(table["Alarms"].unique()).split())
        return float((table["head.Health"] != Health.Normal).mean()), alarms
