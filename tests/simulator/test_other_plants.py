from statistics import fmean, stdev

import pytest

from extruder_sim.scenario import PlantFactors
from tests.simulator.runs import readings, steps, true_means


@pytest.mark.parametrize(
    ("factor", "rises"),
    [
        ("channel_depth", "mass_flow"),
        ("feed_pressure", "head"),
        ("screen_resistance", "head"),
        ("adapter_resistance", "p4"),
        ("die_resistance", "p4"),
        ("idle_current", "motor_current"),
        ("torque", "motor_current"),
        ("consistency", "head"),
        ("flow_index", "head"),
        ("barrel_pressure", "p1"),
        ("head_share", "p3"),
    ],
)
def test_a_larger_constant_raises_what_it_should(factor, rises):
    usual, other = (true_means(steps(5, plant={factor: size})) for size in (1, 1.25))
    assert other[rises] > 1.005 * usual[rises]


def test_without_surge_noise_and_beat_a_reading_is_still():
    still = steps(60, plant={"surge": 0, "noise": 0, "beat": 0})
    assert stdev(readings(still, "p1")) < 0.01 * stdev(readings(steps(60), "p1"))


def test_a_slower_plant_keeps_its_pressure_longer_after_a_stop():
    stop = [{"at_s": 0, "screw_speed": 0}]
    usual, slow = (steps(70, changes=stop, plant={"response_time": x})[-1] for x in (1, 3))
    assert slow.true["head"] > 2 * usual.true["head"]


@pytest.mark.parametrize("end", ["ge", "le"])
def test_the_most_extreme_plants_survive_a_blocked_die(end):
    plant = {
        name: next(getattr(bound, end) for bound in field.metadata if hasattr(bound, end))
        for name, field in PlantFactors.model_fields.items()
    }
    run = steps(90, plant=plant, events=[{"kind": "blocked_die", "at_s": 5, "size": 100}])
    assert run[0].true["head"] < run[-1].true["head"] < 3000


def test_the_plc_filters_and_rounds_its_tags_and_leaves_the_rest():
    raw = steps(200)
    treated = steps(200, tags={"p1": {"filter_s": 5}, "head": {"whole_numbers": True}})
    assert stdev(readings(treated, "p1")[20:]) < 0.6 * stdev(readings(raw, "p1")[20:])
    assert fmean(readings(treated, "p1")) == pytest.approx(fmean(readings(raw, "p1")), rel=0.01)
    assert readings(treated, "head") == [round(x) for x in readings(raw, "head")]
    assert readings(treated, "p4") == readings(raw, "p4")
    assert [step.true for step in treated] == [step.true for step in raw]


def test_a_filtered_tag_freezes_at_once():
    frozen = [{"kind": "frozen", "signal": "head", "at_s": 10}]
    run = steps(30, tags={"head": {"filter_s": 5}}, faults=frozen)
    assert len(set(readings(run[10:], "head"))) == 1


def test_a_slide_plate_dips_the_pressures_near_the_head_and_leaves_a_clean_screen():
    clog = {"kind": "screen_clog", "at_s": 10, "ramp_s": 20}
    run = steps(90, events=[clog, {"kind": "screen_change", "at_s": 50}])
    clean, clogged, dip, after = (run[second].true for second in (5, 49, 59, 85))
    assert clogged["head"] > 1.3 * clean["head"]
    assert all(dip[name] < 0.55 * clean[name] for name in ("head", "p4", "mass_flow"))
    assert dip["p1"] > 0.85 * clean["p1"]
    assert after["head"] == pytest.approx(clean["head"], rel=0.03)
