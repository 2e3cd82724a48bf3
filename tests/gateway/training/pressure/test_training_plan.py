import numpy as np
import pytest
import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.pressure.cleaning import clean
from extruder_gateway.training.pressure.recordings import read_recordings
from extruder_gateway.training.pressure.training_plan import plan
from tests.gateway.training.pressure.recorded import (
    SETTINGS,
    as_recording,
    healthy,
    rows_of,
    simulate,
)


def planned(*recordings):
    return plan(clean(recordings, SETTINGS), SETTINGS)


def test_losing_any_input_but_speed_leaves_a_network():
    sets = planned(healthy()).input_sets
    assert sets[0] == ("motor_current", "screw_speed", "mandrel_turns")
    for lost in ("motor_current", "mandrel_turns", "melt_temperature"):
        assert any(lost not in inputs and len(inputs) > 1 for inputs in sets)


def test_a_mandrel_that_never_moved_is_no_input():
    recording = healthy()
    recording.signals["mandrel_turns"][:] = 4.25
    taught = planned(recording)
    assert "stayed at about 4.25" in taught.unused["mandrel_turns"]
    assert not any("mandrel_turns" in inputs for inputs in taught.input_sets)


def test_an_input_that_few_logs_have_is_not_used():
    taught = planned(healthy(0), *(healthy(seed, ["melt_temperature"]) for seed in (1, 2)))
    assert "33%" in taught.unused["melt_temperature"]


def test_a_pressure_that_no_log_has_is_not_called_dead():
    taught = planned(healthy(without=["p1"]))
    assert (taught.dead, taught.unused) == ({}, {"p1": "no log has its column"})


@pytest.mark.parametrize("fault", ["dead_bridge", "frozen", "open_loop", "over_range"])
def test_a_transducer_that_failed_throughout_is_named(fault):
    taught = planned(as_recording(simulate(faults=[{"kind": fault, "signal": "p2", "at_s": 0}])))
    assert list(taught.dead) == ["p2"]
    assert taught.pressures == ["p1", "p3", "p4"]


def test_a_transducer_dead_in_one_log_is_learned_from_the_other():
    broken = healthy(1)
    broken.signals["p2"][:] = 145
    taught = planned(healthy(0), broken)
    assert "p2" in taught.pressures
    assert np.isnan(taught.runs[1].signals["p2"]).all()


def test_a_speed_that_is_never_held_is_refused():
    recording = healthy()
    recording.signals["screw_speed"][:] = np.where(recording.time_s // 30 % 2, 60, 120)
    with pytest.raises(UserError, match="no screw speed is held"):
        planned(recording)


@pytest.mark.parametrize("rows", [np.s_[:1], np.s_[200:600], np.s_[::60]])
def test_a_few_minutes_or_rows_are_refused(rows):
    with pytest.raises(UserError, match=r"run0\.csv: there .* Record two hours"):
        planned(rows_of(healthy(), rows))


def test_pressures_in_the_wrong_unit_are_refused_with_the_likely_cause():
    recording = healthy(without=["p1", "p2", "p3"])
    recording.signals["p4"][:] *= 14.5
    with pytest.raises(UserError, match=r"(?s)p4: .*out of range.*unit"):
        planned(recording)


def test_the_real_dead_transducer_is_named_in_every_run_and_no_healthy_one(shared, tmp_path):
    document = yaml.safe_load((shared / "recyplast/line.yaml").read_text())
    pressures = document["lines"]["recyplast"]["pressures"]
    pressures["p4"] = {"column": "mesure_pression_4", "range": [0, 350]}
    (tmp_path / "line.yaml").write_text(yaml.safe_dump(document))
    config = load_config(tmp_path / "line.yaml")
    settings = bare_settings(config, "recyplast")
    paths = sorted(shared.glob("recyplast/*.csv"))
    recordings = read_recordings(paths, config.lines["recyplast"], ReadOptions())

    for some in [recordings, *([one] for one in recordings if "p4" in one.signals)]:
        logs = clean(some, settings)
        assert list(plan(logs, settings).dead) == ["p4"]
        repairs = [repair for log in logs for repair in log.repairs if repair.signal != "p4"]
        assert all(repair.in_production == repair.interpolated for repair in repairs)
