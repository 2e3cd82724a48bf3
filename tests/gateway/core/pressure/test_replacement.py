"""When a reading is replaced, case by case."""

import math

import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.values import Health, LineState, Source, Status
from tests.gateway.core.lines import BAD, OFFLINE, PRESSURES, UNWIRED, WAITING, Line
from tests.gateway.core.lines import pressure_settings as settings


def verdict(line, pressure):
    return line[f"{pressure}.Health"], line[f"{pressure}.Source"]


NORMAL = (Health.Normal, Source.Measured)
REPLACED = (Health.Failure, Source.Estimated)
BRIDGED = (Health.Normal, Source.Estimated)
DOUBTED = (Health.OffSpec, Source.Measured)


def test_a_healthy_line_shows_its_measurements_beside_close_estimates():
    line = Line()
    for name in PRESSURES:
        assert verdict(line, name) == NORMAL
        assert line.output(f"{name}.Best") == line.output(f"{name}.Measured")
        assert line.status(f"{name}.Best") is Status.Good
        assert abs(line[f"{name}.Estimated"] - line.true[name]) < line[f"{name}.Uncertainty"]
        assert line[f"{name}.Network"] == pytest.approx(line.true[name], rel=0.15)
    assert (line["State"], line["InTrainingRange"], line.alarms) == (LineState.Running, True, set())


@pytest.mark.parametrize("reading", [BAD, -22.0, 876.0, 65535.0, 32767.5, math.nan, math.inf])
def test_an_impossible_reading_is_replaced_in_the_same_cycle_and_alarms_if_it_lasts(reading):
    line = Line().run(head=reading)
    assert verdict(line, "head") == (BRIDGED if reading is BAD else REPLACED)
    assert line.status("head.Best") is Status.UncertainSubstituteValue
    assert line.output("head.Measured") == (None, Status.BadSensorFailure)
    assert line.error("head") < 0.03
    assert line.alarms == ({"TransducerFailed:head"} if reading == -22 else set())
    line.run(5, head=reading)
    assert (verdict(line, "head"), line.alarms) == (REPLACED, {"TransducerFailed:head"})


@pytest.mark.parametrize("reading", [BAD, 65535.0])
def test_the_reading_after_a_few_lost_samples_is_believed_at_once(reading):
    line = Line().run(3 if reading is BAD else 1, head=reading).run()
    assert (verdict(line, "head"), line.alarms) == (NORMAL, set())


def test_a_loop_that_signals_a_fault_does_not_heal_at_standstill():
    line = Line().run(10, head=-22.0).set(screw_speed=0).run(200, head=-22.0)
    assert verdict(line, "head") == (Health.Failure, Source.Unavailable)


def test_a_wrapped_integer_is_named_as_one():
    assert "wrapped" in Line().run(p1=65533.0)["p1.Reason"]


def test_a_small_negative_reading_at_standstill_is_normal():
    line = Line(start={"standstill": True, "screw_speed": 0}).run(p1=-4.0)
    assert (verdict(line, "p1"), line["p1.Best"]) == (NORMAL, -4.0)


def test_a_transducer_returns_after_a_minute_of_good_readings():
    line = Line().run(6, p3=BAD).run(59)
    assert verdict(line, "p3") == REPLACED
    assert line["p3.Reason"].startswith("Seems to work again")
    assert line.status("p3.Measured") is Status.UncertainSensorNotAccurate
    assert (verdict(line.run(3), "p3"), line.alarms) == (NORMAL, set())


def test_out_of_service_gives_the_estimate_without_an_alarm():
    line = Line()
    line.cycle.apply(actions.TransducerServiceSet("p3", in_service=False))
    assert verdict(line.run(100), "p3") == (Health.CheckFunction, Source.Estimated)
    assert line.alarms == set()
    line.cycle.apply(actions.TransducerServiceSet("p3", in_service=True))
    assert verdict(line.run(), "p3") == NORMAL


def test_a_reading_over_the_limit_is_shown_whatever_was_thought_of_the_transducer():
    line = Line().run(20, head=0.0).run(head=300.0)
    assert verdict(line, "head") == (Health.Failure, Source.Measured)
    assert line.output("head.Best") == (300.0, Status.Good)
    assert "HighPressure:head" in line.alarms


def test_a_climb_off_the_scale_holds_its_highest_reading_though_the_others_stay_put():
    line = Line()
    for reading in (*range(200, 800, 50), 720):
        line.run(head=float(reading))
    line.run(120, head=720.0)
    assert line.output("head.Best") == (750.0, Status.UncertainEngineeringUnitsExceeded)
    assert line["head.Health"] == Health.OffSpec
    assert line.run(120, head=65535.0)["head.Best"] == 750.0


def test_a_climb_that_ends_in_bad_status_is_held_until_an_operator_acts():
    line = Line().run(head=255.0).run(head=270.0).run(head=259.0).run(600, head=BAD)
    assert line.output("head.Best") == (270.0, Status.UncertainLastUsableValue)
    assert verdict(line, "head") == (Health.OffSpec, Source.Estimated)
    line.cycle.apply(actions.AlarmAcknowledged("HighPressure:head"))
    assert verdict(line.run(head=BAD), "head") == REPLACED
    assert line["head.Best"] > 255
    assert "HighPressure:head" not in line.alarms
    assert {"TransducerFailed:head", "HighPressureEstimated:head"} <= line.alarms


def test_a_jump_above_the_range_counts_as_real_until_the_others_contradict_it():
    line = Line().run(head=770.0)
    assert (line["head.Best"], line.alarms) == (770.0, {"HighPressure:head"})
    assert verdict(line.run(6, head=770.0), "head") == REPLACED


def test_a_jump_above_the_range_stays_real_where_the_others_rise_too():
    line = Line().run(60, head=770.0, p3=600.0, p2=300.0)
    assert (line["head.Health"], line["head.Best"]) == (Health.OffSpec, 770.0)


def test_a_jump_above_the_range_stays_real_with_no_pressure_to_contradict_it():
    line = Line().run(60, head=770.0, p3=BAD, p2=BAD, p4=BAD)
    assert (line["head.Health"], line["head.Best"]) == (Health.OffSpec, 770.0)


def test_a_cold_start_above_the_range_is_never_called_a_broken_wire():
    line = Line(start={"standstill": True, "screw_speed": 0}).set(screw_speed=2).run(60)
    line.run(60, head=770.0)
    assert (line["State"], line["head.Best"]) == (LineState.Starting, 770.0)


def test_a_collapse_that_no_other_pressure_contradicts_is_only_doubted():
    others = dict.fromkeys(("p1", "p2", "p3", "p4"), UNWIRED)
    line = Line(warm_s=0).run(90, **others).run(60, head=0.0, **others)
    assert (verdict(line, "head"), line["head.Best"]) == (DOUBTED, 0.0)
    assert "cannot be told" in line["head.Reason"]


def test_a_blocked_screen_may_empty_the_die():
    risen = {name: lambda bar: 2.8 * bar for name in ("head", "p3", "p2")}
    line = Line().run(120, p4=lambda bar: bar / 20, **risen)
    assert line["p4.Source"] == Source.Measured


def test_a_dead_transducer_stays_failed_through_a_stop_and_a_restart_of_the_line():
    line = Line().run(30, p3=0.2).set(screw_speed=0).run(400, p3=0.2)
    assert verdict(line, "p3") == (Health.Failure, Source.Unavailable)
    assert line.output("p3.Best") == (None, Status.BadSensorFailure)
    line.set(screw_speed=80).run(60, p3=0.2)
    assert (line["State"], line["p3.Best"]) == (LineState.Starting, None)
    assert verdict(line.run(120, p3=0.2), "p3") == REPLACED
    assert line.error("p3") < 0.05
    assert verdict(line.run(70), "p3") == NORMAL


def test_a_transducer_dead_from_the_start_is_estimated_with_a_wider_interval():
    dead, anchored = Line(warm_s=0).run(120, head=0.1), Line().run(30, head=0.1)
    assert verdict(dead, "head") == REPLACED
    assert dead.error("head") < 0.05
    assert dead["head.Uncertainty"] > 1.5 * anchored["head.Uncertainty"]


def test_a_borrowed_transducer_is_estimated_all_the_time_without_an_alarm():
    line = Line(warm_s=0).run(60, p2=UNWIRED)
    assert (verdict(line, "p2"), line.alarms) == ((Health.Normal, Source.Estimated), set())
    assert line.status("p2.Measured") is Status.BadNotConnected
    assert line.error("p2") < 0.08


def test_a_tag_of_whole_tens_may_stand_still_until_the_others_move():
    def coarse(reading):
        return round(reading / 10) * 10.0

    line = Line(warm_s=0).run(30, p4=coarse).set(screw_speed=60).run(200, p4=coarse)
    held = line["p4.Measured"]
    assert verdict(line.run(900, p4=held), "p4") == NORMAL
    assert verdict(line.set(screw_speed=160, mandrel_turns=4.1).run(90, p4=held), "p4") == REPLACED


@pytest.mark.parametrize("absence", [OFFLINE, WAITING])
def test_a_lost_connection_is_not_a_transducer_failure(absence):
    everything = dict.fromkeys((*settings().inputs, *PRESSURES), absence)
    line = Line().run(30, **everything)
    assert line["State"] == LineState.Disconnected
    assert verdict(line, "head") == (Health.Normal, Source.Unavailable)
    assert line.status("head.Best").is_bad
    assert line.alarms == ({"PlcDisconnected"} if absence is OFFLINE else set())
    assert (verdict(line.run(), "head"), line["State"]) == (NORMAL, LineState.Running)


def test_with_no_model_faults_are_found_and_an_estimate_stands_in():
    line = Line(settings(pressure_model=None)).run(10, p3=0.0)
    assert (verdict(line, "head"), verdict(line, "p3")) == (NORMAL, REPLACED)
    assert line.error("p3") < 0.03
    assert line.status("head.Network") is Status.BadConfigurationError
    assert line["InTrainingRange"] is False


def test_with_no_model_nothing_stands_in_for_a_transducer_that_never_worked():
    line = Line(settings(pressure_model=None), warm_s=0).run(120, head=BAD)
    assert verdict(line, "head") == (Health.Failure, Source.Unavailable)
    assert "PressureUnmonitored:head" in line.alarms


def test_a_zero_that_has_drifted_shows_at_standstill():
    line = Line(start={"standstill": True, "screw_speed": 0}).run(310, p4=16.0)
    assert verdict(line, "p4") == DOUBTED
    line.cycle.apply(actions.TransducerRezeroed("p4"))
    assert verdict(line.run(), "p4") == NORMAL


def test_a_broken_wire_that_the_plc_then_flags_is_replaced():
    line = Line().run(3, head=770.0).run(10, head=BAD)
    assert verdict(line, "head") == REPLACED
    assert line.alarms == {"HighPressure:head", "TransducerFailed:head"}


def test_a_climb_that_the_plc_clamps_at_the_top_is_not_called_frozen():
    line = Line()
    for reading in range(200, 1400, 100):
        line.run(p3=float(reading))
    line.run(120, p3=1400.0)
    assert (line["p3.Health"], line["p3.Best"]) == (Health.OffSpec, 1400.0)


def test_a_transducer_that_fades_to_nothing_is_replaced_in_the_end():
    line = Line(warm_s=200)
    for percent in range(100):
        line.run(head=lambda bar, percent=percent: bar * (1 - percent / 100))
    assert verdict(line.run(90, head=0.3), "head") == REPLACED


def test_a_transducer_that_dies_in_a_severe_clog_is_replaced():
    clog = {"kind": "screen_clog", "at_s": 100, "size": 6, "ramp_s": 100}
    assert verdict(Line(warm_s=250, events=[clog]).run(90, p4=0.1), "p4") == REPLACED


def test_a_noisy_tag_of_whole_numbers_is_found_frozen():
    def whole(reading):
        return float(round(reading))

    line = Line(warm_s=0).run(200, head=whole)
    assert verdict(line, "head") == NORMAL
    assert verdict(line.run(45, head=line["head.Measured"]), "head") == REPLACED
