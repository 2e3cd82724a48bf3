from statistics import fmean, pstdev

import pytest
from pydantic import ValidationError

from extruder_sim.scenario import Scenario
from tests.simulator.runs import readings, steps

FEEDER, WALL = "feeder_throughput", "wall_thickness"


def test_a_feeder_and_a_gauge_change_no_other_number():
    for plain, fitted in zip(steps(60), steps(60, feeder={}, wall_gauge={}), strict=True):
        assert plain.readings.items() < fitted.readings.items()
        assert plain.true.items() < fitted.true.items()


def test_the_feeder_is_noisy_and_weighs_what_leaves_the_die():
    run = steps(1500, feeder={})
    values = readings(run, FEEDER)
    assert fmean(values) == pytest.approx(fmean(s.true["mass_flow"] for s in run), rel=0.015)
    assert pstdev(values) / fmean(values) == pytest.approx(0.033, rel=0.2)


def test_the_feeder_feels_a_loss_of_feed_before_the_die():
    last = steps(12, feeder={}, events=[{"kind": "hopper_bridge", "at_s": 10}])[-1]
    assert last.true[FEEDER] < 0.1 * last.true["mass_flow"]


@pytest.mark.parametrize(
    ("in_refill", "shows"),
    [
        ("hold", lambda value, last: value == last),
        ("zero", lambda value, last: value == 0),
        ("spikes", lambda value, last: not 24 < value < 36),
    ],
)
def test_a_refill_spoils_the_reading_for_its_duration(in_refill, shows):
    values = readings(steps(1200, feeder={"in_refill": in_refill, "refill_every_s": 100}), FEEDER)
    assert fmean(map(shows, values[1:], values)) == pytest.approx(20 / 120, rel=0.15)


def test_a_gauge_downstream_sees_a_change_later():
    faster = [{"at_s": 0, "line_speed": 12}]
    run = steps(200, wall_gauge={"die_to_gauge_m": 30}, changes=faster)
    before, after = run[0].true[WALL], run[-1].true[WALL]
    assert run[100].true[WALL] == pytest.approx(after, rel=0.03)
    assert max(readings(run, WALL)[100:103]) == pytest.approx(before, rel=0.04)
    assert max(readings(run, WALL)[-3:]) == pytest.approx(after, rel=0.04) != before


def test_a_gauge_needs_a_tube_and_a_fault_needs_its_instrument():
    with pytest.raises(ValidationError, match="makes no tube"):
        Scenario(profile="extrudex-pp", wall_gauge={})
    with pytest.raises(ValidationError, match="cannot affect"):
        Scenario(faults=[{"kind": "zero", "signal": FEEDER}])
