import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.range import Range, Zone
from extruder_gateway.core.values import LineState
from tests.gateway.core.pressure.detectors.views import Bench


def calm(**conditions):
    return Bench(Range(), **conditions).run(30, 150.0)


def test_a_reading_over_its_limit_is_high_and_no_fault():
    bench = calm().run(60, 300.0)
    assert (bench.detector.zone, bench.ever) == (Zone.HIGH, set())
    assert bench.run(15, 150.0).detector.zone is Zone.IN_RANGE


def test_a_jump_off_the_scale_that_nothing_else_feels_is_pinned_within_ten_seconds():
    bench = calm().run(10, 770.0)
    assert (bench.faults, bench.detector.held_peak) == ({Fault.PINNED}, None)
    assert "broken wire" in bench.reason


def test_a_pinned_transducer_returns_after_its_probation():
    bench = calm().run(10, 770.0)
    assert bench.run(55, 150.0).faults == {Fault.PINNED}
    assert bench.run(10, 150.0).faults == set()


@pytest.mark.parametrize("top", [700.0, 770.0])
def test_a_climb_off_the_scale_is_real_whatever_the_others_do(top):
    bench = calm().ramp(20, 150, top).run(120, top)
    assert (bench.ever, bench.detector.held_peak) == ({Fault.OFF_SCALE}, top)


@pytest.mark.parametrize("lost", [1, 4, 100])
@pytest.mark.parametrize("last", [250.0, 400.0])
def test_lost_samples_do_not_turn_a_climb_into_a_broken_wire(last, lost):
    bench = calm().ramp(3, 150, last).run(lost, None).run(60, 770.0)
    assert bench.ever == {Fault.OFF_SCALE}


@pytest.mark.parametrize(
    "conditions",
    [
        {"others": {"p3": 600.0, "die": 110.0}},
        {"others": {"p3": 160.0, "die": 40.0}},
        {"others": {"p1": 50.0}},
        {"others": {}},
        {"state": LineState.Starting},
        {"step_s": 10.0},
    ],
    ids=["barrel rises", "die falls", "far witness", "alone", "cold start", "slow log"],
)
def test_a_jump_that_nothing_contradicts_is_real(conditions):
    assert calm().run(60, 770.0, **conditions).ever == {Fault.OFF_SCALE}


def test_a_reading_lost_while_high_keeps_its_peak_until_an_operator_has_seen_it():
    bench = calm().ramp(10, 150, 400).run(600, None)
    assert (bench.detector.zone, bench.detector.held_peak) == (Zone.LOST_WHILE_HIGH, 400)
    bench.detector.release_peak()
    assert bench.run(1, None).detector.held_peak is None


def test_a_peak_cannot_be_released_while_the_reading_is_off_the_scale():
    bench = calm().ramp(20, 150, 770)
    bench.detector.release_peak()
    assert bench.detector.held_peak == 770
