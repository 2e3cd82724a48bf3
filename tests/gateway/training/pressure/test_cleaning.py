from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.pressure.cleaning import clean
from extruder_gateway.training.pressure.recordings import Recording, read_recordings
from extruder_gateway.training.pressure.samples import Flaw
from extruder_gateway.training.pressure.training_plan import plan
from tests.gateway.training.pressure.recorded import (
    SETTINGS,
    SIGNALS,
    STEPS,
    as_recording,
    healthy,
    rows_of,
    simulate,
)


def cleaned(recording):
    return clean([recording], SETTINGS)[0]


def test_a_healthy_log_is_left_as_it_is():
    log = cleaned(healthy())
    assert log.repairs == []
    assert log.run.producing.all()


@pytest.mark.parametrize(
    ("value", "flaw"),
    [
        (np.nan, Flaw.MISSING),
        (65535, Flaw.WRAPPED),
        (32767.5, Flaw.WRAPPED),
        (-175, Flaw.OUT_OF_RANGE),
        (1540, Flaw.OUT_OF_RANGE),
    ],
)
def test_short_gaps_are_interpolated_and_long_ones_left_out(value, flaw):
    recording = healthy()
    truth = recording.signals["p3"].copy()
    recording.signals["p3"][100:110] = recording.signals["p3"][200:300] = value
    log = cleaned(recording)
    assert log.run.signals["p3"][100:110] == pytest.approx(truth[100:110], rel=0.1)
    assert np.isnan(log.run.signals["p3"][200:300]).all()
    (repair,) = log.repairs
    assert (repair.signal, repair.flaw) == ("p3", flaw)
    assert repair.in_production - repair.interpolated in (100, 102)


def test_nothing_is_interpolated_across_missing_rows():
    recording = rows_of(healthy(), np.r_[:100, 700:2400])
    recording.signals["p3"][99] = np.nan
    assert np.isnan(cleaned(recording).run.signals["p3"][99])


def test_a_tag_logged_once_a_minute_is_filled_in():
    recording = healthy()
    recording.signals["melt_temperature"][np.arange(2400) % 60 > 0] = np.nan
    assert np.isfinite(cleaned(recording).run.signals["melt_temperature"][:2340]).all()


def test_tags_stamped_milliseconds_apart_make_one_row():
    whole = rows_of(healthy(), np.s_[::5])
    tags = np.tile(np.arange(len(SIGNALS)), len(whole.time_s))
    signals = {
        name: np.where(tags == index, whole.signals[name].repeat(len(SIGNALS)), np.nan)
        for index, name in enumerate(SIGNALS)
    }
    log = cleaned(Recording("log", whole.time_s.repeat(len(SIGNALS)) + tags * 0.004, signals))
    assert (log.production_s, log.repairs) == (2400, [])
    assert (log.run.signals["p3"] == whole.signals["p3"]).all()


def test_small_negative_readings_are_kept():
    recording = healthy()
    for name in ("screw_speed", "motor_current", *SETTINGS.pressures):
        recording.signals[name][:600] = 0
    recording.signals["p1"][500:520] = -3
    assert (cleaned(recording).run.signals["p1"][500:520] == -3).all()


def test_rows_marked_as_suspect_are_never_filled_in():
    marked = np.isin(np.arange(2400), range(100, 105))
    log = cleaned(replace(healthy(), suspect={"p3": marked}))
    assert (np.isnan(log.run.signals["p3"]) == marked).all()


def test_speed_pulses_at_standstill_are_not_production():
    recording = healthy()
    recording.signals["screw_speed"][:600] = 0
    recording.signals["screw_speed"][[0, 1, 2, 300, 301]] = 75
    producing = cleaned(recording).run.producing
    assert not producing[:680].any()
    assert producing[700:].all()


@pytest.mark.parametrize(
    ("signal", "fault"),
    [
        ("p1", "dead_bridge"),
        ("p4", "dead_bridge"),
        ("p3", "ruptured_diaphragm"),
        ("p2", "frozen"),
        ("p3", "shunt_left_on"),
        ("p4", "over_range"),
        ("p4", "under_range"),
        ("motor_current", "frozen"),
        ("motor_current", "zero"),
    ],
)
def test_a_failed_stretch_is_left_out_and_the_rest_kept(signal, fault):
    faults = [{"kind": fault, "signal": signal, "at_s": 500, "duration_s": 500}]
    log = cleaned(as_recording(simulate(faults=faults, duration_s=2100)))
    assert np.isnan(log.run.signals[signal][510:1000]).all()
    # A reading that stands still is distrusted from its last move, at the step before.
    sound_until = 430 if (signal, fault) == ("p2", "frozen") else 480
    assert np.isfinite(log.run.signals[signal][np.r_[:sound_until, 1010:2100]]).all()
    assert {repair.signal for repair in log.repairs} == {signal}


@pytest.mark.parametrize(
    ("signal", "fault"),
    [
        ("p2", "dead_bridge"),
        ("p2", "plugged_port"),
        ("p2", "shunt_left_on"),
        ("p4", "shunt_left_on"),
        ("motor_current", "frozen"),
    ],
)
def test_a_fault_that_a_log_opens_with_is_left_out_and_the_rest_kept(signal, fault):
    faults = [{"kind": fault, "signal": signal, "at_s": 0, "duration_s": 700}]
    values = cleaned(as_recording(simulate(faults=faults))).run.signals[signal]
    assert np.isnan(values[:700]).all()
    assert np.isfinite(values[710:]).all()


@pytest.mark.parametrize("fault", ["dead_bridge", "ruptured_diaphragm"])
def test_other_logs_expose_a_transducer_that_is_dead_for_a_whole_log(fault):
    table = simulate(steps=STEPS[:1], faults=[{"kind": fault, "signal": "p4", "at_s": 0}])
    dead, sound = clean([as_recording(table), healthy(1)], SETTINGS)
    assert np.isnan(dead.run.signals["p4"][10:]).all()
    assert sound.repairs == []


def test_logs_at_one_speed_each_expose_together_a_transducer_that_never_answers():
    logs = [as_recording(simulate(n, [step]), f"{n}.csv") for n, step in enumerate(STEPS[:3])]
    for seed, log in enumerate(logs):
        log.signals["p3"][:] = np.random.default_rng(seed).normal(145, 1, len(log.time_s))
    for log in clean(logs, SETTINGS):
        assert [(r.signal, r.flaw, r.rows) for r in log.repairs] == [("p3", Flaw.UNRESPONSIVE, 400)]


def test_the_real_runs_lose_their_dead_transducer_and_nothing_else(shared, tmp_path):
    document = yaml.safe_load((shared / "recyplast" / "line.yaml").read_text())
    dead = {"column": "mesure_pression_4", "range": [0, 350]}
    document["lines"]["recyplast"]["pressures"]["p4"] = dead
    (tmp_path / "line.yaml").write_text(yaml.safe_dump(document))
    config = load_config(tmp_path / "line.yaml")
    paths = sorted((shared / "recyplast").glob("*.csv"))
    recordings = read_recordings(paths, config.lines["recyplast"], ReadOptions())
    settings = bare_settings(config, "recyplast")
    logs = clean(recordings, settings)
    assert list(plan(logs, settings).dead) == ["p4"]
    lost = [
        (r.signal, r.flaw) for log in logs for r in log.repairs if r.in_production > r.interpolated
    ]
    assert {signal for signal, flaw in lost if flaw is not Flaw.MISSING} == {"p4"}


def test_spikes_are_interpolated():
    table = simulate(faults=[{"kind": "spikes", "signal": "p4", "at_s": 0}])
    assert np.abs(table.p4 - table.true_p4).max() > 100
    mended = cleaned(as_recording(table)).run.signals["p4"]
    assert np.abs(mended - table.true_p4).max() < 25
    assert np.isfinite(mended).mean() > 0.99


@pytest.mark.parametrize("upset", ["screen_clog", "blocked_die", "starvation", "hopper_bridge"])
def test_a_real_upset_is_not_taken_for_a_failed_transducer(upset):
    log = cleaned(as_recording(simulate(events=[{"kind": upset, "at_s": 500}])))
    assert log.repairs == []


def test_hours_that_two_exports_share_are_used_once():
    first, second, other_run = clean(
        [rows_of(healthy(), np.s_[:1500]), rows_of(healthy(), np.s_[1000:]), healthy(1)], SETTINGS
    )
    assert first.run.producing.sum() + second.run.producing.sum() == 2400
    assert other_run.run.producing.all()


@given(st.lists(st.tuples(st.integers(0, 100), st.floats(width=32)), min_size=1, max_size=80))
def test_whatever_is_logged_only_possible_values_remain(samples):
    steps, values = np.array(samples).T
    run = cleaned(Recording("log", steps.cumsum(), dict.fromkeys(SIGNALS, values))).run
    assert (np.diff(run.time_s) > 0).all()
    for name, signal in {**SETTINGS.inputs, **SETTINGS.pressures}.items():
        low, high = signal.possible
        assert not ((run.signals[name] < low) | (run.signals[name] > high)).any()
