import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.standstill import Standstill
from extruder_gateway.core.values import LineState
from tests.gateway.core.pressure.detectors.views import Bench


def stopped():
    return Bench(Standstill(), state=LineState.Stopped)


@pytest.mark.parametrize("zero", [-12.0, 0.0, 17.0])
def test_a_small_offset_is_learned_as_the_zero(zero):
    bench = stopped().ramp(60, 150, zero).run(600, zero)
    assert (bench.ever, bench.detector.zero_bar) == (set(), pytest.approx(zero, abs=0.1))


def test_pressure_is_given_minutes_to_bleed_off():
    assert stopped().ramp(240, 150, 0).ever == set()


def test_a_reading_that_stays_up_is_doubted_with_a_warning_of_trapped_pressure():
    bench = stopped().run(320, 60.0)
    assert (bench.faults, bench.detector.zero_bar) == ({Fault.HIGH_AT_STANDSTILL}, 0)
    assert "trapped" in bench.reason


def test_a_start_clears_the_doubt_only_once_the_reading_answers_the_load():
    bench = stopped().run(320, 60.0)
    assert bench.run(300, 61.0, state=LineState.Running).faults == {Fault.HIGH_AT_STANDSTILL}
    assert bench.run(65, 200.0).faults == set()


@pytest.mark.parametrize("state", [LineState.Starting, LineState.Running, LineState.Disconnected])
def test_only_a_line_that_is_known_to_stand_shows_a_zero(state):
    assert Bench(Standstill(), state=state).run(600, 150.0).ever == set()
