import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.jumps import Jumps
from extruder_gateway.core.values import LineState
from tests.gateway.core.pressure.detectors.views import Bench

SHUNTED = 100.0 + 0.8 * 700


def calm():
    return Bench(Jumps()).run(10, 100.0)


def test_one_spike_is_unconfirmed_and_then_forgotten():
    bench = calm().run(1, 240.0)
    assert bench.faults == {Fault.UNCONFIRMED}
    assert bench.run(1, 100.0).faults == set()


@pytest.mark.parametrize("spike", [240.0, 10.0])
def test_repeated_spikes_are_a_fault_until_they_have_long_stopped(spike):
    bench = calm()
    for _ in range(3):
        bench.run(1, spike).run(30, 100.0)
    assert bench.faults == {Fault.SPIKES}
    assert bench.run(900, 100.0).faults == set()


def test_jumps_that_another_pressure_shows_are_the_process():
    bench = calm()
    for _ in range(5):
        bench.run(1, 240.0, others={"p3": 260.0}).run(1, 100.0, others={"p3": 160.0})
    assert bench.ever == set()


def test_jumps_during_a_start_are_the_process():
    bench = calm()
    for _ in range(5):
        bench.run(1, 240.0, state=LineState.Starting).run(1, 100.0)
    assert bench.ever == set()


def test_a_lone_step_of_80_percent_of_the_span_is_a_shunt_until_it_is_taken_off():
    bench = calm().run(10, SHUNTED)
    assert "R-cal" in bench.reason
    assert bench.run(300, SHUNTED).faults == {Fault.SHUNT}
    assert bench.run(65, 100.0).faults == set()


def test_a_lasting_step_of_another_size_is_believed():
    assert calm().run(10, 300.0).faults == set()
