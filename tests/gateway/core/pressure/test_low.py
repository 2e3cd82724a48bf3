from dataclasses import replace

import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.values import Source
from tests.gateway.core.lines import BAD, Line, pressure_settings

LOW = "LowPressure:head"


def watched(**scenario):
    pressures = pressure_settings().pressures
    head = replace(pressures["head"], alarm_low=80.0)
    return Line(pressure_settings(pressures=pressures | {"head": head}), **scenario)


def alarms_over(line, seconds, **overrides):
    return set().union(*(line.run(**overrides).alarms for _ in range(seconds)))


def test_a_burst_disc_raises_low_pressure_until_the_pressure_is_back():
    burst = {
        "p3": lambda bar: 0.3 * bar,
        "head": lambda bar: 0.05 * bar,
        "p4": lambda bar: 0.05 * bar,
    }
    line = watched()
    assert LOW in line.run(10, **burst).alarms
    assert LOW in line.run(300, **burst).alarms
    assert line["head.Source"] == line["p4.Source"] == Source.Measured
    assert LOW not in line.run(70).alarms


def test_an_estimate_under_the_limit_alarms_and_says_so():
    line = watched().run(60, head=BAD).set(screw_speed=8).run(90, head=BAD)
    assert "is estimated under" in line.message(LOW)


def test_a_pressure_that_hovers_at_its_limit_is_one_alarm():
    line = watched().run(10, head=lambda bar: 0.5 * bar)
    assert all(LOW in line.run(head=bar).alarms for bar in (79.0, 81.0, 79.5, 82.0))


def test_an_ordinary_stop_and_start_raise_no_low_pressure():
    line = watched()
    assert LOW not in alarms_over(line.set(screw_speed=0), 120)
    assert LOW not in alarms_over(line.set(screw_speed=80), 200)


def test_a_dead_transducer_is_no_low_pressure():
    line = watched(faults=[{"kind": "dead_bridge", "signal": "head", "at_s": 100}])
    assert alarms_over(line, 60) == {"TransducerFailed:head"}


@pytest.mark.parametrize("recorded", [True, False])
def test_a_cleaned_screen_is_not_forecast_to_reach_the_limit(recorded):
    upsets = [
        {"kind": "screen_clog", "at_s": 400, "size": 4, "ramp_s": 500},
        {"kind": "screen_change", "at_s": 850, "size": 0.1, "duration_s": 2},
    ]
    line = Line(events=upsets, warm_s=850)
    assert "reaches its limit" in line.message("ScreenClogging")
    if recorded:
        line.cycle.apply(actions.ScreenChanged())
    line.run(1 if recorded else 15)
    assert not any("reaches its limit" in alarm.message for alarm in line.result.alarms)
