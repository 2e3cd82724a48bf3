"""What the estimator learns of a line by itself."""

import math
from dataclasses import replace

import numpy as np
import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.values import Source, Status
from extruder_sim.scenario import Event, Fault
from tests.gateway.core.lines import BAD, SAVED, Line, demo_settings
from tests.gateway.core.pressure.layouts import LAYOUTS, layout


def blanked(line, seconds, pressure="head"):
    """The RMS error in bar while the transducer is lost, and the share inside the interval."""
    misses, inside = [], []
    for _ in range(seconds):
        line.run(**{pressure: BAD})
        misses.append(line[f"{pressure}.Best"] - line.true[pressure])
        inside.append(abs(misses[-1]) <= line[f"{pressure}.Uncertainty"])
    return math.sqrt(np.mean(np.square(misses))), np.mean(inside)


def run_slowly(line, seconds, period_s=10):
    """Hours go quickly with a cycle only every few seconds."""
    for _ in range(seconds // period_s):
        for _ in range(period_s - 1):
            line.simulation.step()
        line.run()
    return line


@pytest.mark.parametrize("name", LAYOUTS)
def test_with_no_model_there_is_an_estimate_and_a_rehearsed_error_within_minutes(name):
    line = Line(layout(name), warm_s=300)
    assert line["head.Estimated"] == pytest.approx(line.true["head"], rel=0.05)
    assert line.status("head.RehearsedError") is Status.Good
    assert 0 < line["head.RehearsedError"] < 15


@pytest.mark.parametrize(("name", "within_bar"), [("one", 15), ("two", 8), ("five", 8)])
def test_ten_healthy_minutes_cover_a_failed_head_through_a_change_of_speed(name, within_bar):
    line = Line(layout(name), warm_s=600).run(head=BAD).set(screw_speed=100)
    rms_bar, inside = blanked(line, 300)
    assert (rms_bar < within_bar, inside >= 0.9) == (True, True)


@pytest.mark.parametrize("downtime_s", [5, 7200])
def test_what_was_learned_survives_a_restart(downtime_s):
    line = Line(layout("two"), warm_s=900)
    rehearsed_bar = line["head.RehearsedError"]
    line.restart(downtime_s).run(head=BAD)
    assert (line["head.Source"], line["head.RehearsedError"]) == (Source.Estimated, rehearsed_bar)
    rms_bar, inside = blanked(line, 60)
    assert (rms_bar < 8, inside >= 0.9) == (True, True)


@pytest.mark.parametrize("differs", ["product", "die"])
def test_what_was_learned_is_kept_for_each_product_and_die(differs):
    product = demo_settings().product
    usual = product.products["16x1.2"]
    other = replace(usual, die="another") if differs == "die" else usual
    product = replace(product, products={"16x1.2": usual, "other": other})
    line = Line(replace(layout("one"), product=product), warm_s=600)
    usual_bar = line.true["head"]

    line.cycle.apply(actions.ProductSelected("other"))
    line.run(900, head=lambda bar: 1.4 * bar)
    assert line["head.Estimated"] == pytest.approx(1.4 * usual_bar, rel=0.05)

    line.restart().run(10, head=BAD).cycle.apply(actions.ProductSelected("16x1.2"))
    assert line.run(30, head=BAD).error("head") < 0.05


@pytest.mark.parametrize("trained", [False, True], ids=["no model", "model"])
@pytest.mark.parametrize("kind", ["fill_loss", "gain_drift", "zero_drift"])
def test_a_slow_fault_is_not_learned(kind, trained):
    line = Line(layout("five", trained), warm_s=600)
    line.simulation.apply(Fault(kind=kind, signal="head", ramp_s=1200))
    run_slowly(line, 1500, period_s=2)
    assert abs(line["head.Measured"] / line.true["head"] - 1) > 0.1
    rms_bar, inside = blanked(line, 60)
    assert (rms_bar < 8, inside >= 0.9) == (True, True)


def test_its_own_estimates_are_not_learned():
    line = Line(layout("two"), warm_s=600).run(30, head=BAD)
    rehearsed_bar, width_bar = line["head.RehearsedError"], line["head.Uncertainty"]
    line.run(1200, head=BAD)
    assert line["head.RehearsedError"] == rehearsed_bar
    assert line["head.Uncertainty"] >= width_bar


def test_the_saved_state_stops_growing():
    line = run_slowly(Line(layout("five")), 3600)
    size = len(SAVED.dump_json(line.cycle.state))
    for rpm in (60, 100):
        line.cycle.apply(actions.MaterialChanged())
        run_slowly(line.set(screw_speed=rpm), 1800)
        assert len(SAVED.dump_json(line.cycle.state)) < 1.1 * size


def test_the_network_is_served_where_it_rehearses_clearly_better():
    """A made-up line whose head does just what the network says, as the temperature swings."""
    settings = layout("one", trained=True)
    steady = {name: value.value for name, value in Line(settings).result.inputs.items()}
    steady = {name: value for name, value in steady.items() if value is not None}
    teacher, cycle, random = Cycle(settings), Cycle(settings), np.random.default_rng(1)
    truths, shown = [], []
    for time_s in range(0, 4200, 4):
        swing = 0.15 * steady["motor_current"] * math.sin(time_s / 150)
        inputs = steady | {"motor_current": steady["motor_current"] + swing}
        bar = teacher.step(Frame(time_s, inputs)).pressures["head"].network.value
        head = bar + random.normal(0, 0.05) if time_s < 3600 else BAD
        result = cycle.step(Frame(time_s, inputs | {"head": head}))
        if head is BAD:
            truths.append(bar)
            shown.append(result.pressures["head"].best.value)
    assert np.ptp(truths) > 10
    assert np.std(np.subtract(shown, truths)) < 0.2 * np.std(truths)


def test_a_model_goes_stale_on_a_changed_line():
    line = Line(plant={"die_resistance": 1.5})
    assert not line["PressureModelStale"]
    assert run_slowly(line, 3600)["PressureModelStale"]


def test_a_model_does_not_go_stale_on_a_cold_start():
    line = Line(start={"standstill": True}, events=[{"kind": "cold_start"}])
    assert not any(run_slowly(line, 60)["PressureModelStale"] for _ in range(75))


@pytest.mark.parametrize("trained", [False, True], ids=["no model", "model"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_failure_deep_in_a_clog_carries_on_from_the_last_reading(name, trained):
    line = Line(layout(name, trained), warm_s=300)
    usual_bar = line.true["head"]
    line.simulation.apply(Event(kind="screen_clog", size=4, ramp_s=600))
    last_bar = line.run(550)["head.Measured"]
    assert last_bar > 1.3 * usual_bar
    shown = [line.run(head=BAD)["head.Best"] for _ in range(120)]
    assert shown[0] == pytest.approx(last_bar, rel=0.05)
    assert min(shown) > 0.95 * last_bar


def test_a_spike_just_before_a_loss_is_not_carried_on_from():
    line = Line(layout("five"), warm_s=300).run(head=250.0)
    assert line.run(120, head=BAD).error("head") < 0.05
