import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.frozen import Frozen
from extruder_gateway.core.pressure.estimate import Estimate
from extruder_gateway.core.values import LineState
from tests.gateway.core.pressure.detectors.views import Bench, noisy


def estimate(bar, guessed=False):
    return Estimate(bar, 2.0, bar + 2.0, guessed)


def lively():
    return Bench(Frozen()).run(200, noisy(150))


def whole_numbers(bar, guessed=False):
    bench = Bench(Frozen(), resolution=1.0, estimate=estimate(bar, guessed))
    return bench.run(50, bar - 1).run(50, bar)


def test_a_noisy_reading_that_stands_still_is_frozen_within_a_minute():
    bench = lively()
    assert bench.ever == set()
    assert bench.run(60, 150.3).faults == {Fault.FROZEN}


def test_a_frozen_transducer_returns_only_after_it_has_moved_for_a_minute():
    bench = lively().run(600, 150.3)
    assert bench.run(55, noisy(150)).faults == {Fault.FROZEN}
    assert bench.run(10, noisy(150)).faults == set()


@pytest.mark.parametrize(
    ("reading", "state"),
    [(0.0, LineState.Running), (700.0, LineState.Running), (150.3, LineState.Stopped)],
)
def test_a_tag_may_rest_at_either_end_of_its_range_and_at_standstill(reading, state):
    assert lively().run(300, reading, state=state).ever == set()


def test_a_whole_number_may_rest_for_half_an_hour():
    assert whole_numbers(24.0).run(1800, 24.0).ever == set()


def test_a_whole_number_that_the_other_signals_leave_behind_is_frozen():
    assert whole_numbers(150.0).run(15, 150.0, estimate=estimate(190)).faults == {Fault.FROZEN}


def test_a_move_near_the_resolution_is_no_evidence():
    assert whole_numbers(24.0).run(300, 24.0, estimate=estimate(28.5)).ever == set()


def test_a_guessed_level_is_no_evidence():
    bench = whole_numbers(150.0, guessed=True)
    assert bench.run(300, 150.0, estimate=estimate(190, guessed=True)).ever == set()


def test_a_fine_reading_that_never_moves_is_doubted_until_it_does():
    bench = Bench(Frozen(), resolution=None).run(150, 150.337)
    assert bench.faults == {Fault.NEVER_MOVED}
    assert bench.run(2, noisy(150), resolution=0.01).faults == set()
