import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.collapse import Collapse
from extruder_gateway.core.values import LineState
from tests.gateway.core.pressure.detectors.views import Bench

EMPTY = {"p3": 10.0, "die": 5.0}


def loaded(**conditions):
    return Bench(Collapse(), **conditions).run(30, 150.0)


@pytest.mark.parametrize("left", [0.0, 8.0])
def test_a_fall_to_nothing_while_the_rest_hold_is_a_collapse_within_ten_seconds(left):
    assert loaded().run(10, left).faults == {Fault.COLLAPSED}


def test_without_a_current_it_takes_longer():
    bench = loaded(current_share=None)
    assert Fault.COLLAPSED not in bench.run(10, 0.0).faults
    assert bench.run(10, 0.0).faults == {Fault.COLLAPSED}


def test_a_collapsed_transducer_returns_after_its_probation():
    bench = loaded().run(10, 0.0)
    assert bench.run(55, 150.0).faults == {Fault.COLLAPSED}
    assert bench.run(10, 150.0).faults == set()


def test_a_stop_does_not_clear_a_collapse():
    bench = loaded().run(10, 0.0).run(600, 0.0, state=LineState.Stopped, others=EMPTY)
    assert bench.faults == {Fault.COLLAPSED}


@pytest.mark.parametrize(
    "conditions",
    [{"others": EMPTY}, {"current_share": 0.5}, {"state": LineState.Stopped}],
    ids=["all fall", "the load falls", "stopped"],
)
def test_a_fall_that_other_signals_share_is_the_process(conditions):
    assert loaded().run(300, 5.0, **conditions).ever == set()


def test_the_dip_of_a_slide_plate_is_no_collapse():
    bench = loaded().run(12, 20.0, others={"p3": 160.0, "die": 15.0})
    assert Fault.COLLAPSED not in bench.ever


def test_a_slow_fall_is_given_a_minute_to_show_elsewhere():
    bench = loaded().ramp(120, 150, 30)
    assert Fault.COLLAPSED not in bench.run(45, 30.0).faults
    assert bench.run(30, 30.0).faults == {Fault.COLLAPSED}


def test_a_lone_transducer_is_doubted_and_never_condemned():
    bench = loaded(others={}).run(300, 0.0)
    assert bench.faults == {Fault.UNEXPLAINED_COLLAPSE}
    assert "hopper" in bench.reason
