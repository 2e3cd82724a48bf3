"""The pressure cases of the reference data, each with its right answer."""

from dataclasses import replace

import pandas as pd
import pytest
import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings, load_settings
from extruder_gateway.core.values import Health, Source
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.pressure.recordings import read_recording
from extruder_sim.scenario import bundled_scenarios
from testbed.real_line import replay
from testbed.simulated_line import (
    OVERPRESSURE_ALARMS,
    alarms_seen,
    first_s,
    has_alarm,
    relative_error,
    unalarmed_s,
    watch,
)
from tests.gateway.core.pressure.layouts import model_of

LIMIT = 260
HEAD_ALARMS = [f"{kind}:head" for kind in OVERPRESSURE_ALARMS]


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "cases" / "line"


@pytest.fixture
def play(folder):
    def table(case, config, trained=True):
        bare = bare_settings(load_config(folder / f"config-{config}.yaml"), "tube")
        settings = replace(bare, pressure_model=model_of(config)) if trained else bare
        path = bundled_scenarios().get(case) or folder / f"{case}.yaml"
        return watch(settings, **yaml.safe_load(path.read_text()))

    return table


def replayed(config_path, log_path):
    config = load_config(config_path)
    name = config.pick_line(None)
    recording = read_recording(log_path, config.lines[name], ReadOptions())
    return replay(load_settings(config, name), recording)


def assert_alarmed_in_time(table):
    """From before the true pressure first passes its limit, and whenever it is over it."""
    over_at_s = first_s(table["true.head"] > LIMIT)
    assert has_alarm(table, *HEAD_ALARMS)[over_at_s - 1]
    assert unalarmed_s(table, "head", LIMIT)[0] == 0


@pytest.mark.parametrize(
    ("case", "config", "trained"),
    [
        ("dies-while-stopped", "two", True),
        ("plugged-at-start", "two", True),
        ("dead-at-a-crawl", "five", True),
        ("plugged-then-clog", "five", False),
    ],
)
def test_a_head_that_hides_a_rise_has_an_alarm_before_the_limit(play, case, config, trained):
    assert_alarmed_in_time(play(case, config, trained))


def test_a_lost_head_on_a_blocked_die_has_its_alarm_and_is_shown_above_the_die(folder):
    log = folder / "blocked-die-head-lost.csv"
    table = replayed(folder / "config-other-plant.yaml", log)
    table["true.head"] = pd.read_csv(log)["true_head"]
    assert (table["head.Best"] >= table["p4.Measured"]).all()
    assert unalarmed_s(table, "head", LIMIT)[0] == 0
    assert_alarmed_in_time(table)


def test_a_clog_is_not_blamed_on_the_head_and_is_named_by_a_rise_of_30_percent(play):
    table = play("screen-clog", "two")
    assert (table["head.Health"] == Health.Normal).all()
    risen_at_s = first_s(table["true.head"] > 1.3 * table["true.head"][:600].mean())
    assert has_alarm(table, "ScreenClogging")[risen_at_s]


def test_the_estimate_carries_on_from_a_reading_lost_late_in_a_slow_clog(play):
    table = play("slow-clog-then-lost", "two")
    assert (table["head.Health"][:8000] == Health.Normal).all()
    assert (table["head.Source"][8000:] == Source.Estimated).all()
    assert table["head.Best"][8000] == pytest.approx(table["head.Best"][7999], rel=0.03)
    assert relative_error(table, "head")[8000:].abs().max() < 0.05


def test_the_dip_of_a_slide_plate_is_measured_throughout(play):
    assert (play("slide-plate", "five").filter(like=".Source") == Source.Measured).all().all()


def test_one_lost_sample_is_one_estimate_and_no_alarm(play):
    table = play("one-lost-sample", "two")
    assert list(table.index[table["head.Source"] != Source.Measured]) == [800]
    assert table["head.Source"][800] == Source.Estimated
    assert alarms_seen(table) == set()


def test_a_wire_that_breaks_high_gives_way_to_the_estimate_within_ten_seconds(play):
    after = play("wire-break-high", "two")[810:]
    assert (after["head.Source"] == Source.Estimated).all()
    assert relative_error(after, "head").abs().max() < 0.05


def test_a_low_fault_current_under_load_is_a_failure_at_once(play):
    after = play("fault-current-low", "two")[800:]
    assert (after["head.Health"] == Health.Failure).all()
    assert (after["head.Source"] == Source.Estimated).all()


def test_quiet_whole_numbers_are_all_normal(shared, folder):
    table = replayed(shared / "recyplast" / "line.yaml", folder / "quiet-whole-numbers.csv")
    assert (table.filter(like=".Health") == Health.Normal).all().all()


def test_after_an_unrecorded_die_change_the_truth_is_inside_the_interval(play):
    after = play("unrecorded-die-change", "one")[1700:]
    miss = (after["head.Best"] - after["true.head"]).abs()
    assert (miss <= after["head.Uncertainty"]).all()
