import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.unresponsive import Unresponsive
from extruder_gateway.core.values import LineState
from tests.gateway.core.pressure.detectors.views import Bench, noisy


def steady(**conditions):
    return Bench(Unresponsive(), **conditions).run(60, noisy(150))


@pytest.mark.parametrize("rpm", [30.0, 170.0])
def test_a_reading_that_ignores_a_large_change_of_speed_is_doubted_until_it_moves(rpm):
    bench = steady().run(40, noisy(150), speed_rpm=rpm)
    assert bench.faults == {Fault.UNRESPONSIVE}
    assert bench.run(300, noisy(150), speed_rpm=80.0).faults == {Fault.UNRESPONSIVE}
    assert bench.run(75, noisy(190)).faults == set()


def test_a_reading_that_stays_at_zero_through_a_start_is_doubted():
    bench = Bench(Unresponsive(), state=LineState.Stopped).run(60, noisy(0, 0.2))
    assert bench.run(40, noisy(0, 0.2), state=LineState.Running).faults == {Fault.UNRESPONSIVE}


def test_a_reading_that_answers_the_speed_is_sound():
    assert steady().run(300, noisy(190), speed_rpm=170.0).ever == set()


def test_a_small_change_of_speed_is_no_evidence():
    assert steady().run(300, noisy(150), speed_rpm=100.0).ever == set()


def test_one_step_of_a_coarse_speed_tag_is_no_evidence():
    bench = steady(speed_rpm=1.0, speed_step=1.0)
    assert bench.run(300, noisy(150), speed_rpm=2.0, speed_step=0.5).ever == set()


def test_a_speed_that_no_other_signal_bears_out_is_no_evidence():
    behind = {"others": {"p3": 110.0, "die": 75.0}, "current_share": 0.7}
    assert steady().run(300, noisy(150), speed_rpm=170.0, **behind).ever == set()
