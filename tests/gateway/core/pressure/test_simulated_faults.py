"""One seed of each trial in benchmarks/fallback.py, with the demo's model."""

import re

import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.values import Health
from extruder_sim.scenario import Event
from testbed import fallback
from testbed.simulated_line import alarms_seen, fault, first_s, has_alarm, watch
from tests.gateway.core.lines import BAD, PRESSURES, Line, pressure_settings

WITHIN_S = {
    "bad_status": 0,
    "open_loop": 0,
    "over_range": 10,
    "dead_bridge": 10,
    "ruptured_diaphragm": 20,
    "frozen": 60,
}


@pytest.mark.parametrize("pressure", PRESSURES)
@pytest.mark.parametrize("kind", WITHIN_S)
def test_a_failure_is_replaced_soon_by_a_close_estimate(kind, pressure):
    delay_s, rms = fallback.replacement(pressure_settings(), kind, pressure, seed=32)
    assert delay_s <= WITHIN_S[kind]
    assert rms < (0.05 if pressure == "p1" else 0.03)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("shunt_left_on", "R-cal shunt"),
        ("plugged_port", "plugged port"),
        ("fill_loss", "loss of fill"),
        ("zero_drift", "drift"),
        ("gain_drift", "drift"),
    ],
)
def test_a_subtle_fault_is_doubted_in_words_and_never_replaced(kind, words):
    faults = [fault(kind, "p3", 300, ramp_s=0 if kind == "shunt_left_on" else 600)]
    table = watch(pressure_settings(), seed=33, duration_s=1200, faults=faults)
    assert table["p3.Health"].iloc[-1] == Health.OffSpec
    assert words in table["p3.Reason"].iloc[-1]
    assert (table.filter(like=".Source") == 0).all().all()
    assert alarms_seen(table) == {"TransducerSuspect:p3"}


def test_repeated_spikes_are_reported():
    line = Line()
    for _ in range(3):
        line.run(p2=500.0).run(20)
    assert (line["p2.Health"], line["p2.Reason"][:6]) == (Health.OffSpec, "Spikes")


@pytest.mark.parametrize("upset", fallback.UPSETS)
def test_a_process_upset_is_not_blamed_on_a_transducer(upset):
    assert fallback.false_verdicts(pressure_settings(), upset, rpm=70, seed=34) == (0, 0)


@pytest.mark.parametrize("failed_at_s", [0, 600])
@pytest.mark.parametrize("pressure", ["head", "p4"])
def test_the_estimate_follows_a_severe_clog(pressure, failed_at_s):
    assert fallback.clog_error(pressure_settings(), pressure, failed_at_s, seed=35) < 0.2


def test_a_clog_is_announced_with_the_time_left_and_a_new_screen_clears_it():
    line = Line(warm_s=200)
    line.simulation.apply(Event(kind="screen_clog", size=7, ramp_s=1500))
    line.run(1100)
    assert line.alarms == {"ScreenClogging"}
    minutes = int(
        re.search(r"head reaches its limit in about (\d+) min", line.message("ScreenClogging"))[1]
    )
    left_s = next(s for s in range(900) if line.run().true["head"] > 260)
    assert left_s / 2 < 60 * minutes < 3 * left_s
    line.simulation.clear_events()
    line.run(20).cycle.apply(actions.ScreenChanged())
    assert line.run(120).alarms == set()


def test_drift_before_death_does_not_bias_the_estimate():
    line = Line(warm_s=200)
    for percent in range(25):
        line.run(30, head=lambda bar, percent=percent: bar * (1 - percent / 100))
    assert line.run(30, head=BAD).error("head") < 0.05


@pytest.mark.parametrize(
    ("kind", "signal", "more"),
    [
        ("zero", "motor_current", {}),
        ("scaled", "motor_current", {}),
        ("frozen", "motor_current", {}),
        ("offset", "mandrel_turns", {"size": -0.19}),
        ("offset", "melt_temperature", {"size": 40}),
        ("zero", "screw_speed", {}),
        ("bad_status", "screw_speed", {}),
    ],
)
def test_a_failed_input_is_blamed_and_the_estimate_carries_on(kind, signal, more):
    faults = [fault("bad_status", "p3", 200), fault(kind, signal, 300, duration_s=300, **more)]
    table = watch(pressure_settings(), seed=36, duration_s=800, faults=faults)
    blamed = has_alarm(table, f"InputFailed:{signal}")
    assert first_s(blamed, 300) < 150
    assert not blamed.iloc[-1]
    assert table["p3.Best"][590] == pytest.approx(table["true.p3"][590], rel=0.03)
    assert (table[["p1.Health", "p2.Health", "head.Health", "p4.Health"]] == 0).all().all()
    if signal != "screw_speed":
        assert table["head.Network"][590] == pytest.approx(table["true.head"][590], rel=0.15)
