from statistics import fmean, pstdev

import pytest

from extruder_sim.scenario import FaultKind
from tests.simulator.runs import readings, steps, true_means

SIGNAL = {FaultKind.DIRTY_LASER: "outer_diameter", FaultKind.ENCODER_SLIP: "line_speed"}
STOPPED = {"screw_speed": 0, "line_speed": 0}


def faulty(kind, signal="p3", duration_s=300, fault=None, **scenario):
    faults = [{"kind": kind, "signal": signal, "at_s": 10, **(fault or {})}]
    return readings(steps(duration_s, faults=faults, **scenario), signal)


def test_a_seed_repeats_exactly_and_another_differs():
    assert steps(50, seed=1) == steps(50, seed=1) != steps(50, seed=2)


@pytest.mark.parametrize(
    ("signal", "percent"),
    [("p1", 7), ("p2", 4), ("p3", 1.7), ("head", 0.7), ("p4", 0.6), ("motor_current", 1.4)],
)
def test_healthy_noise_has_the_stated_size(signal, percent):
    values = readings(steps(2000), signal)
    assert 100 * pstdev(values) / fmean(values) == pytest.approx(percent, rel=0.2)


def test_the_encoder_reads_low_and_small_negatives_are_not_clipped():
    assert fmean(readings(steps(100), "line_speed")) == pytest.approx(0.99 * 9.6, rel=0.002)
    assert min(readings(steps(100, start=STOPPED), "p1")) < 0


@pytest.mark.parametrize("kind", FaultKind)
def test_a_fault_touches_only_its_own_reading_and_only_while_it_lasts(kind):
    signal = SIGNAL.get(kind, "p3")
    fault = {"kind": kind, "signal": signal, "at_s": 10, "duration_s": 20}
    for healthy, broken in zip(steps(40), steps(40, faults=[fault]), strict=True):
        assert broken.true == healthy.true
        spared = {signal: 0} if 10 <= broken.time_s < 30 else {}
        assert broken.readings | spared == healthy.readings | spared


@pytest.mark.parametrize(
    ("kind", "value"),
    [("open_loop", -350), ("under_range", -43.75), ("over_range", 1540), ("zero", 0)],
)
def test_loop_faults_pin_the_reading(kind, value):
    assert faulty(kind, duration_s=20)[10:] == pytest.approx([value] * 10)


def test_bad_status_has_no_value_and_a_frozen_tag_has_one():
    assert set(faulty("bad_status")[10:]) == {None}
    assert len(set(faulty("frozen")[10:])) == 1


@pytest.mark.parametrize(
    ("kind", "signal", "gain", "offset"),
    [
        ("dead_bridge", "head", 0, 0),
        ("ruptured_diaphragm", "head", 0.05, 0),
        ("fill_loss", "head", 0.75, 0),
        ("gain_drift", "head", 1.15, 0),
        ("zero_drift", "head", 1, 21),
        ("shunt_left_on", "p3", 1, 1120),
        ("scaled", "motor_current", 1.15, 0),
        ("offset", "melt_temperature", 1, 12),
        ("dirty_laser", "outer_diameter", 1, 0.15),
        ("encoder_slip", "line_speed", 0.95, 0),
    ],
)
def test_a_grown_fault_has_its_usual_size(kind, signal, gain, offset):
    healthy = fmean(readings(steps(300), signal)[100:])
    found = fmean(faulty(kind, signal, fault={"ramp_s": 50})[100:])
    zero_error_bar = 1.3 if signal == "head" else 0
    assert found == pytest.approx(gain * healthy + offset, abs=0.002 * healthy + zero_error_bar)


def test_a_plugged_port_stays_high_after_a_stop_and_keeps_its_electronic_noise():
    values = faulty("plugged_port", changes=[{"at_s": 20, **STOPPED}])
    assert values[-1] > 0.85 * true_means(steps(10))["p3"]
    assert 0.5 < pstdev(values[-30:]) < 1.5


def test_fill_loss_takes_away_the_beat():
    values = faulty("fill_loss", "p2", fault={"size": 0})
    assert pstdev(values[200:]) < 0.5 * pstdev(readings(steps(300), "p2"))


def test_wrapped_negatives_flicker_with_values_near_zero():
    values = faulty("uint16_wrap", "p1", start=STOPPED)[10:]
    assert {round(value / 65535) for value in values} == {0, 1}
    assert all(0 <= value < 10 or 65525 < value < 65536 for value in values)


def test_spikes_hit_a_few_samples_either_way():
    pairs = zip(faulty("spikes", duration_s=1500), readings(steps(1500), "p3"), strict=True)
    jumps = [broken - healthy for broken, healthy in pairs if broken != healthy]
    assert 15 < len(jumps) < 50
    assert min(jumps) < 0 < max(jumps)
    assert all(140 <= abs(jump) <= 840 for jump in jumps)
