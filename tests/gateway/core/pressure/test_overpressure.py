import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.values import LineState
from testbed import fallback
from testbed.simulated_line import fault, has_alarm, watch
from tests.gateway.core.lines import BAD, OFFLINE, PRESSURES, Line, pressure_settings
from tests.gateway.core.pressure.layouts import layout

HIGH = "HighPressure:head"


@pytest.mark.parametrize("case", fallback.OVERPRESSURES)
def test_no_overpressure_passes_without_an_alarm(case):
    missed_s, over_s = fallback.missed_overpressure(pressure_settings(), case, seed=31)
    assert (missed_s, over_s > 100) == (0, True)


def test_high_pressure_is_raised_at_once_at_standstill():
    assert HIGH in Line(start={"standstill": True, "screw_speed": 0}).run(head=261.0).alarms


def test_high_pressure_clears_after_a_minute_of_believable_readings():
    line = Line().run(head=261.0).run(59)
    line.cycle.apply(actions.AlarmAcknowledged(HIGH))
    assert HIGH in line.run().alarms
    assert HIGH not in line.run(3).alarms


def test_only_an_operator_clears_high_pressure_once_the_transducer_has_failed():
    line = Line().run(head=770.0)
    line.cycle.apply(actions.AlarmAcknowledged(HIGH))
    line.run(10, head=770.0).run(600)
    assert line.alarms == {HIGH}
    assert not line.result.alarms[0].acknowledged
    line.cycle.apply(actions.AlarmAcknowledged(HIGH))
    assert line.run().alarms == set()


def test_acknowledging_does_not_clear_a_pressure_that_is_still_high():
    line = Line().run(head=BAD).run(head=300.0)
    line.cycle.apply(actions.AlarmAcknowledged(HIGH))
    assert HIGH in line.run(head=300.0).alarms


def test_high_pressure_outlasts_a_lost_connection_and_a_restart():
    everything = dict.fromkeys((*pressure_settings().inputs, *PRESSURES), OFFLINE)
    line = Line().run(head=300.0).run(300, **everything).restart(3600).run(**everything)
    assert HIGH in line.alarms
    assert line["head.Best"] is None


def test_a_transducer_out_of_service_still_raises_high_pressure():
    line = Line()
    line.cycle.apply(actions.TransducerServiceSet("head", in_service=False))
    assert HIGH in line.run(head=300.0).alarms


def test_an_estimate_over_the_limit_alarms_while_best_is_measured():
    line = Line().run(30, p3=300.0, p2=175.0, p4=90.0)
    assert "HighPressureEstimated:head" in line.alarms
    assert line["head.Best"] == line["head.Measured"] < 200


def test_a_failed_pressure_is_unmonitored_while_starting_and_not_once_running():
    line = Line(warm_s=0, start={"standstill": True, "screw_speed": 0}).run(30, head=BAD)
    assert line.alarms == {"TransducerFailed:head"}
    line.set(screw_speed=80).run(30, head=BAD)
    assert (line["State"], "PressureUnmonitored:head" in line.alarms) == (LineState.Starting, True)
    assert line.run(90, head=BAD).alarms == {"TransducerFailed:head"}


def test_a_pressure_far_up_the_barrel_does_not_monitor_the_head():
    assert "PressureUnmonitored:head" in Line().run(6, head=BAD, p3=BAD, p2=BAD, p4=BAD).alarms


def test_overpressure_alarms_cannot_be_shelved():
    with pytest.raises(actions.RefusedError, match="cannot be shelved"):
        Line().run(head=300.0).cycle.apply(actions.AlarmShelved(HIGH, 60))


def test_a_port_that_plugs_as_the_die_blocks_gets_its_alarm_or_the_heads():
    table = watch(
        pressure_settings(),
        duration_s=900,
        events=[{"kind": "blocked_die", "at_s": 300, "ramp_s": 300}],
        faults=[fault("plugged_port", "p4", 420)],
    )
    over = table["true.p4"] > 1.05 * 220
    assert over.sum() > 100
    assert has_alarm(table, "HighPressureEstimated:p4", "HighPressure:head")[over].all()


def dead_head_beside_the_die(**scenario):
    return Line(layout("two"), seed=81, warm_s=800, **scenario).run(60, head=BAD)


@pytest.mark.parametrize("set_points", [{"screw_speed": 45}, {"screw_speed": 115}])
def test_a_dead_head_is_watched_again_once_a_new_speed_has_settled(set_points):
    line = dead_head_beside_the_die().set(**set_points).run(240, head=BAD)
    assert line.alarms == {"TransducerFailed:head"}
    assert line.error("head") < 0.05


@pytest.mark.parametrize("clog_s", [700, 860, 1200])
def test_a_new_speed_does_not_hide_a_clog_behind_a_dead_head(clog_s):
    clog = {"kind": "screen_clog", "at_s": clog_s, "size": 8, "ramp_s": 900}
    line, over_s = dead_head_beside_the_die(events=[clog]).set(screw_speed=100), 0
    for _ in range(1400):
        if line.run(head=BAD).true["head"] > 1.05 * 260:
            over_s += 1
            assert line.alarms & {"HighPressureEstimated:head", "PressureUnmonitored:head"}
    assert over_s > 100


def test_a_level_learned_from_a_stuck_reading_gives_way_to_the_die():
    line = Line(layout("two"), warm_s=0).run(300, head=lambda bar: 0.5 * bar).run(60, head=BAD)
    assert line["head.Best"] >= line["p4.Best"]
    assert "lower than the pressure past the screen" in line.message("PressureUnmonitored:head")
