import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.beat import Beat
from tests.gateway.core.pressure.detectors.views import Bench, noisy


def beating(**conditions):
    return Bench(Beat(), **conditions).run(600, noisy(150))


def test_a_steady_beat_is_never_doubted():
    assert Bench(Beat()).run(7200, noisy(150)).ever == set()


@pytest.mark.parametrize("beats", [{}, {"p3": 1.0}])
def test_a_reading_that_loses_its_beat_is_doubted_within_two_minutes(beats):
    bench = beating(beats=beats).run(120, noisy(150, 0.3))
    assert bench.faults == {Fault.LOST_BEAT}
    assert "plugged port" in bench.reason


def test_the_doubt_lasts_until_the_beat_is_back():
    bench = beating().run(1200, noisy(150, 0.3))
    assert bench.faults == {Fault.LOST_BEAT}
    assert bench.run(240, noisy(150)).faults == set()


def test_a_beat_that_all_lose_together_is_the_process():
    assert beating().run(600, noisy(150, 0.3), beats={"p3": 0.3, "die": 0.3}).ever == set()


def test_the_beat_is_learned_anew_at_another_speed():
    assert beating().run(600, noisy(150, 0.3), speed_rpm=60.0).ever == set()


@pytest.mark.parametrize("deviation", [0.3, 0.6, 1.0])
def test_a_tag_that_comes_to_rest_on_one_step_of_its_resolution_has_not_lost_its_beat(deviation):
    between_steps = noisy(150.5, deviation)
    bench = Bench(Beat(), others={}, resolution=1.0).run(600, lambda: float(round(between_steps())))
    assert bench.run(600, 150.0).ever == set()
