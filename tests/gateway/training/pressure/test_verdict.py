from dataclasses import replace

import numpy as np
import pytest

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.values import Status
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.blind_test import blanked_errors
from extruder_gateway.training.pressure.recordings import read_recording
from extruder_gateway.training.pressure.trainer import train_pressure
from extruder_gateway.training.pressure.verdict import verdict
from extruder_models.fitting.runs import Run
from tests.gateway.training.pressure.recorded import SETTINGS, as_recording, healthy, simulate


@pytest.mark.parametrize("minutes", [17, 40])
def test_a_log_too_short_for_a_long_outage_gets_no_grade(minutes):
    recording = healthy(without=["p1", "p2", "p3"]).take(np.s_[: minutes * 60 : 5])
    _, _, grade, _ = verdict(train_pressure(SETTINGS, [recording], quick=True), None)
    assert grade.startswith("Unproven")


def test_one_speed_is_learned_and_any_other_is_untrained():
    table = simulate(steps=[(80, 4.25), (80, 4.25), (0, 4.25)] * 2)
    recording = as_recording(table.drop(columns=["p1", "p2", "p3"])).take(np.s_[::2])
    training = train_pressure(SETTINGS, [recording], quick=True)
    assert "one screw speed, about 80 rpm" in verdict(training, None)[-1].items[0]
    for rpm, status in {80: Status.Good, 72: Status.Uncertain, 120: Status.Uncertain}.items():
        cycle = Cycle(replace(SETTINGS, pressure_model=training.model))
        readings = {name: float(values[200]) for name, values in recording.signals.items()}
        result = cycle.step(Frame(0.0, readings | {"screw_speed": float(rpm)}))
        names = [output.name for output in cycle.outputs]
        assert result.values[names.index("p4.Network")].status is status


@pytest.mark.parametrize("machine", [1, 2])
def test_two_real_hours_at_one_speed_are_trained_and_graded(shared, machine):
    config = load_config(shared / "liveline/line.yaml")
    path = shared / f"liveline/machine-{machine}.csv"
    recording = read_recording(path, config.lines["line"], ReadOptions()).take(np.s_[:7200])
    training = train_pressure(bare_settings(config, "line"), [recording], quick=True)
    _, table, grade, _ = verdict(training, None)
    assert not grade.startswith("Unproven")
    cells = dict(zip(table.header, table.rows[0], strict=True))
    assert float(cells["Network"]) < 0.03 * float(cells["Mean"])
    assert float(cells["Last value\nheld"]) > float(cells["Noise"])


def test_holding_is_scored_from_the_last_reading_before_the_outage():
    model = train_pressure(SETTINGS, [healthy().take(np.s_[::10])], quick=True).model
    recording = healthy().take(np.s_[:390])
    recording.signals["p4"][300:] = recording.signals["p4"][299] + 3
    run = Run("run", recording.time_s, recording.signals, np.ones(390, bool))
    errors = blanked_errors(replace(SETTINGS, pressure_model=model), run, "p4", run.time_s >= 300)
    assert errors.held_rmse_bar == pytest.approx(3)
