"""Restarts, events and the link to flow."""

from dataclasses import replace

import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.values import Health, LineState, Source, Status
from tests.gateway.core.lines import BAD, OFFLINE, UNWIRED, Line, demo_settings, pressure_settings


def offset(bar):
    """A zero error, which only the transducer's own level can know of."""
    return lambda reading: reading + bar


def test_a_restart_in_the_middle_of_a_fault_keeps_level_health_and_alarms():
    line = Line(warm_s=0).run(300, head=offset(12)).run(20, head=0.0)
    raised_s, width = line.result.alarms[0].raised_s, line["head.Uncertainty"]
    line.restart().run(head=0.0)
    assert (line["head.Health"], line["head.Source"]) == (Health.Failure, Source.Estimated)
    assert line["head.Best"] == pytest.approx(line.true["head"] + 12, abs=3)
    assert line["head.Uncertainty"] == pytest.approx(width, rel=0.5)
    assert [(a.name, a.raised_s) for a in line.result.alarms] == [
        ("TransducerFailed:head", raised_s)
    ]


def test_downtime_does_not_count_as_a_minute_of_good_readings():
    line = Line().run(6, p3=BAD).run(5).restart(downtime_s=300).run(5)
    assert line["p3.Health"] == Health.Failure


@pytest.mark.parametrize(
    "event", [actions.ScreenChanged(), actions.DieChanged(), actions.MaterialChanged()]
)
def test_a_change_to_the_line_keeps_the_level_and_widens_the_interval(event):
    lost = dict.fromkeys(("head", "p1", "p2", "p3", "p4"), BAD)
    line = Line(demo_settings(), warm_s=0).run(300, head=offset(12)).run(20, **lost)
    width = line["head.Uncertainty"]
    line.cycle.apply(event)
    assert line.run(**lost)["head.Best"] == pytest.approx(line.true["head"] + 12, abs=5)
    assert line["head.Uncertainty"] > 1.5 * width


def test_after_a_long_stop_the_estimate_rests_on_what_is_usual_and_not_on_the_last_clog():
    clog = {"kind": "screen_clog", "at_s": 300, "size": 3, "ramp_s": 60, "duration_s": 300}
    line = Line(warm_s=500, events=[clog]).run(90, head=BAD)
    assert line["head.Best"] > 200
    line.set(screw_speed=0).run(120, head=BAD).restart(downtime_s=7200).set(screw_speed=80)
    assert line.run(150, head=BAD).error("head") < 0.05


def test_the_interval_widens_as_the_level_ages():
    line = Line(warm_s=300).run(60, head=BAD)
    trusted, widths = line.cycle.state.pressures.estimator.levels.trusted, []
    for hours in (0, 6, 200):
        trusted["head"] = replace(trusted["head"], taken_s=trusted["head"].taken_s - 3600 * hours)
        line.cycle.state.pressures.estimator.changed_s = -1e9
        line.cycle.state.pressures.estimator.faded_s = -1e9
        widths.append(line.run(21, head=BAD)["head.Uncertainty"])
    assert widths[0] < widths[1] < widths[2]


def test_outside_the_training_range_is_a_status_and_alarms_only_while_substituting():
    line = Line().set(screw_speed=10).run(120)
    assert (line["InTrainingRange"], line.alarms) == (False, set())
    assert line.status("p3.Estimated") is Status.Uncertain
    assert "OutsideTrainingRange" in line.run(40, p3=BAD).alarms
    assert abs(line["p3.Best"] - line.true["p3"]) < line["p3.Uncertainty"]


def test_a_replaced_transducer_is_believed_at_once():
    line = Line().run(30, p3=0.0)
    assert line.cycle.apply(actions.TransducerReplaced("p3")).old == "Failure"
    assert (line.run()["p3.Source"], line.alarms) == (Source.Measured, set())


def test_a_rezeroed_neighbour_does_not_shift_a_failed_pressure():
    line = Line(warm_s=0).run(300, p3=offset(10)).run(20, p3=offset(10), head=BAD)
    line.cycle.apply(actions.TransducerRezeroed("p3"))
    assert line.run(60, head=BAD).error("head") < 0.03


def test_flow_and_tube_carry_on_from_the_estimate_marked_uncertain():
    line = Line(demo_settings())
    assert line.status("flow.Mass") is line.status("tube.InnerDiameter") is Status.Good
    line.run(60, head=BAD)
    assert line["flow.Mass"] == pytest.approx(line.true["mass_flow"], rel=0.04)
    for name in ("flow.Mass", "tube.InnerDiameter"):
        assert line.status(name).name.startswith("Uncertain")


def test_losing_the_lasers_source_invalidates_only_what_depends_on_it():
    line = Line(demo_settings()).run(10, outer_diameter=OFFLINE)
    assert (line["State"], line.alarms) == (LineState.Running, {"PlcDisconnected"})
    assert line.status("tube.InnerDiameter").is_bad
    assert line.status("flow.Mass") is line.status("head.Best") is Status.Good


def test_an_operator_enters_the_mandrel_where_the_plc_has_no_tag():
    line = Line(warm_s=0, start={"mandrel_turns": 4.1}).run(30, mandrel_turns=UNWIRED)
    assert line.alarms == set()
    assert line.cycle.apply(actions.MandrelSet(4.1)).new == "4.1"
    line.restart().run(mandrel_turns=UNWIRED)
    assert line["p4.Network"] == pytest.approx(line.true["p4"], rel=0.08)


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (actions.MandrelSet(4.2), "come from the PLC"),
        (actions.TransducerReplaced("p9"), "no pressure"),
        (actions.AlarmAcknowledged("ScreenClogging"), "not active"),
        (actions.AlarmShelved("Nonsense", 60), "no alarm"),
        (actions.AlarmShelved("ScreenClogging", 1e9), "up to 24 hours"),
        (actions.SampleUndone(), "no flow sensor"),
    ],
)
def test_an_event_that_makes_no_sense_is_refused(event, words):
    with pytest.raises(actions.RefusedError, match=words):
        Line(warm_s=1).cycle.apply(event)


def test_a_shelved_alarm_is_quiet_until_its_time_is_up():
    line = Line().run(6, p3=BAD)
    line.cycle.apply(actions.AlarmShelved("TransducerFailed:p3", 30))
    assert (line.run(p3=BAD).alarms, len(line.result.alarms)) == (set(), 1)
    assert line.run(31, p3=BAD).alarms == {"TransducerFailed:p3"}


def test_the_service_can_raise_and_clear_its_own_alarms():
    line = Line(warm_s=1)
    line.cycle.set_service_alarm(AlarmKind.StorageFailed, "The disk is full.")
    assert line.run().message("StorageFailed") == "The disk is full."
    line.cycle.set_service_alarm(AlarmKind.StorageFailed, None)
    assert line.run().alarms == set()


def test_a_reload_without_the_model_or_a_pressure_keeps_what_still_applies():
    line = Line().run(30, p3=0.0, p1=BAD)
    pressures = {name: signal for name, signal in line.settings.pressures.items() if name != "p1"}
    line.restart(0, replace(pressure_settings(), pressures=pressures, pressure_model=None))
    assert line.run(p3=0.0).alarms == {"TransducerFailed:p3"}
