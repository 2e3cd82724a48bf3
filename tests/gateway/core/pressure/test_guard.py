"""The guard's rules on the guard alone, and then through the cycle."""

import pytest
from pydantic import TypeAdapter

from extruder_gateway.core import actions
from extruder_gateway.core.alarms import AlarmList
from extruder_gateway.core.pressure.guard.guard import AddedCauses, Guard, GuardState
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_gateway.core.values import LineState
from extruder_sim.scenario import Event, Fault
from tests.gateway.core.lines import BAD, OFFLINE, Line
from tests.gateway.core.pressure.layouts import LAYOUTS, layout

HIGH, ESTIMATED = "HighPressure:head", "HighPressureEstimated:head"
UNMONITORED = "PressureUnmonitored:head"
ANY = {HIGH, ESTIMATED, UNMONITORED}
SIGNALS = {
    "p3": PressureSignal("p3", "bar", 0, 1400),
    "head": PressureSignal("head", "bar", 0, 700, alarm_high=260),
    "die": PressureSignal("die", "bar", 0, 500, alarm_high=220, after_screen=True),
}
INPUTS = {
    "screw_speed": Signal("screw_speed", "rpm", 0, 200),
    "motor_current": Signal("motor_current", "A", 0, 80),
}
USUAL = {"screw_speed": 80.0, "motor_current": 30.0, "p3": 160.0, "head": 150.0, "die": 110.0}
AT_REST = dict.fromkeys(USUAL, 0.0)
SAVED = TypeAdapter(tuple[GuardState, AlarmList])


class Guarded:
    """A guard with no model, detector or estimator beside it, on a line that has been calm."""

    def __init__(self, *pressures, state=LineState.Running, **readings):
        self.signals = {name: SIGNALS[name] for name in pressures or SIGNALS}
        self.memory, self.list, self.now_s = GuardState(), AlarmList(), 0.0
        self.readings, self.state, self.added, self.ever = dict(USUAL), state, {}, set()
        self.restart().run(60, **readings)

    def restart(self):
        self.memory, self.list = SAVED.validate_json(SAVED.dump_json((self.memory, self.list)))
        self.guard = Guard(self.signals, INPUTS, self.memory, self.list)
        return self

    def run(self, seconds=1, state=None, **readings):
        """The state and the readings hold until they are changed. None is a lost reading."""
        self.readings |= readings
        self.state = self.state if state is None else state
        names = {*self.signals, *INPUTS}
        given = {n: x for n, x in self.readings.items() if n in names and x is not None}
        for _ in range(seconds):
            self.now_s += 1
            self.guard.watch(self.now_s, 1.0, self.state, given)
            self.guard.report(self.now_s, 1.0, self.added)
            self.alarms = {alarm.name for alarm in self.list.settle(self.now_s)}
            self.ever |= self.alarms
        return self

    def ramp(self, seconds, state=None, **ends):
        starts = dict(self.readings)
        for second in range(1, seconds + 1):
            now = {n: starts[n] + (end - starts[n]) * second / seconds for n, end in ends.items()}
            self.run(1, state, **now)
        return self

    def lose_the_plc(self, seconds):
        state, readings = self.state, dict(self.readings)
        self.run(seconds, LineState.Disconnected, **dict.fromkeys(USUAL))
        self.state, self.readings = state, readings
        return self


def hidden_rise():
    """The head reads what it always did, while the barrel has risen by 150 bar."""
    return Guarded().ramp(60, p3=310.0).run(10)


@pytest.mark.parametrize("distrusted", [False, True])
@pytest.mark.parametrize("state", LineState)
def test_a_high_reading_counts_at_once_in_every_state_and_from_any_transducer(state, distrusted):
    line = Guarded(state=state)
    line.added = {"head": AddedCauses(distrusted=distrusted)}
    assert HIGH in line.run(head=261.0).alarms


@pytest.mark.parametrize("seconds", [10, 300, 3000])
@pytest.mark.parametrize("head", [150.0, 120.0, None], ids=["plugged", "sagging", "lost"])
def test_a_pressure_that_has_not_followed_its_neighbour_is_not_vouched_for(head, seconds):
    assert ESTIMATED in Guarded().run(head=head).ramp(seconds, p3=290.0).run(10).alarms


def test_a_lone_pressure_that_has_not_followed_the_motors_load_is_not_vouched_for():
    assert ANY & Guarded("head").ramp(120, motor_current=56.0).run(60).alarms


def test_a_pressure_that_follows_is_vouched_for():
    risen = {"p3": 255.0, "head": 245.0, "die": 180.0, "motor_current": 45.0}
    assert Guarded().ramp(120, **risen).run(120).ever == set()


def test_a_spike_in_a_neighbour_is_no_rise():
    assert Guarded().run(2, p3=500.0).run(60, p3=160.0).ever == set()


@pytest.mark.parametrize("head", [150.0, None])
def test_a_die_over_the_heads_limit_exposes_the_head_even_at_first_contact(head):
    assert ESTIMATED in Guarded("head", "die", head=head, die=300.0).alarms


@pytest.mark.parametrize("rpm", [3.0, 80.0])
@pytest.mark.parametrize("stuck_at", [0.0, 150.0], ids=["dead", "plugged"])
@pytest.mark.parametrize("pressures", [("head",), ()], ids=["alone", "with others"])
def test_after_a_stop_a_transducer_that_does_not_move_is_unmonitored(pressures, stuck_at, rpm):
    line = Guarded(*pressures).run(300, LineState.Stopped, **AT_REST | {"head": stuck_at})
    assert line.ever == set()
    line.ramp(10, LineState.Starting, **USUAL | {"head": stuck_at, "screw_speed": rpm})
    assert UNMONITORED in line.alarms


@pytest.mark.parametrize(
    "then", [{"motor_current": 24.0}, {"motor_current": 36.0}, {"die": 125.0}], ids=str
)
def test_only_a_fall_clears_a_die_that_stood_still_while_the_head_soared(then):
    line = Guarded("head", "die").ramp(60, head=300.0).run(10)
    assert "HighPressureEstimated:die" in line.ramp(200, **then).run(120).alarms
    assert "HighPressureEstimated:die" not in line.ramp(60, die=80.0).run(60).alarms


def test_a_die_that_stands_still_under_a_lighter_load_is_not_excused_by_a_clog():
    line = Guarded("head", "die").ramp(60, head=300.0, motor_current=24.0).run(10)
    assert "HighPressureEstimated:die" in line.alarms


@pytest.mark.parametrize(("head", "exposed"), [(250.0, False), (270.0, True)])
def test_a_failed_die_is_unmonitored_while_the_head_is_over_its_limit(head, exposed):
    line = Guarded("head", "die")
    line.added = {"die": AddedCauses(distrusted=True)}
    assert ("PressureUnmonitored:die" in line.ramp(60, head=head, die=60.0).alarms) == exposed


def test_a_transducer_that_moves_under_load_is_proven():
    line = Guarded().run(300, LineState.Stopped, **AT_REST).ramp(20, LineState.Starting, **USUAL)
    assert (line.run(60).ever, line.guard.unproven) == (set(), set())


def test_at_first_contact_a_lone_zero_under_load_is_unmonitored():
    assert Guarded("head", head=0.0).alarms == {UNMONITORED}


@pytest.mark.parametrize("gap_s", [1, 10, 600])
def test_a_climb_off_the_scale_cannot_be_acknowledged_away_after_a_gap(gap_s):
    line = Guarded().ramp(10, head=400.0).run(gap_s, head=None).run(10, head=770.0)
    assert not line.guard.acknowledge("head", known_broken=False)
    assert HIGH in line.run(300).alarms


@pytest.mark.parametrize("gap_s", [1, 10, 600])
def test_a_rise_that_falls_in_a_gap_is_judged_against_the_readings_before_it(gap_s):
    assert ESTIMATED in Guarded().lose_the_plc(gap_s).run(10, p3=310.0).alarms


def test_a_reading_lost_while_high_leaves_an_alarm_that_waits_for_an_operator():
    line = Guarded().ramp(10, head=400.0).run(600, head=None)
    assert HIGH in line.alarms
    assert line.guard.acknowledge("head", known_broken=False)
    assert HIGH not in line.run().alarms


NO_EVIDENCE = {
    "acknowledged": lambda line: line.guard.acknowledge("head", known_broken=True),
    "line changed": lambda line: [line.guard.line_changed() for _ in range(20)],
    "head zeroed": lambda line: line.guard.recalibrated("head"),
    "head replaced": lambda line: line.guard.replaced("head"),
    "witness zeroed": lambda line: line.guard.recalibrated("p3"),
    "witness replaced": lambda line: line.guard.replaced("p3"),
    "restart": Guarded.restart,
    "lost PLC": lambda line: line.lose_the_plc(600),
}
CAUSES = {
    HIGH: lambda: Guarded().ramp(20, head=300.0),
    ESTIMATED: hidden_rise,
    UNMONITORED: lambda: Guarded("p3", "head", p3=0.0, head=0.0),
}


@pytest.mark.parametrize("action", NO_EVIDENCE)
@pytest.mark.parametrize("alarm", CAUSES)
def test_no_action_restart_or_outage_is_evidence_that_pressure_fell(alarm, action):
    line = CAUSES[alarm]()
    assert alarm in line.alarms
    NO_EVIDENCE[action](line)
    assert all(alarm in line.run().alarms for _ in range(120))


def test_a_rename_is_no_evidence_that_pressure_fell():
    line, names = hidden_rise(), {"p3": "barrel", "head": "head", "die": "die"}
    line.memory.rename(names)
    line.signals["barrel"] = PressureSignal("barrel", "bar", 0, 1400)
    del line.signals["p3"]
    assert ESTIMATED in line.restart().run(120, barrel=310.0).alarms


def test_a_fall_that_is_seen_ends_the_alarm():
    assert hidden_rise().ramp(10, p3=160.0).run(45).alarms == set()


def test_the_estimate_can_add_an_alarm():
    line = Guarded()
    line.added = {"head": AddedCauses(estimated="head may be over its limit.")}
    assert line.run().alarms == {ESTIMATED}


def clog_behind_a_plugged_port(name):
    line = Line(layout(name), warm_s=200)
    line.simulation.apply(Fault(kind="plugged_port", signal="head"))
    line.run(20).simulation.apply(Event(kind="screen_clog", size=7, ramp_s=200))
    return line


def lone_head_lost():
    return Line(layout("one")).run(20, head=BAD)


@pytest.mark.parametrize("downtime_s", [None, 5, 3600])
@pytest.mark.parametrize("alarm", [ESTIMATED, UNMONITORED])
def test_an_alarm_outlasts_a_lost_plc_and_a_restart(alarm, downtime_s):
    line = clog_behind_a_plugged_port("five").run(240) if alarm == ESTIMATED else lone_head_lost()
    assert alarm in line.alarms
    offline = dict.fromkeys((*line.settings.inputs, *line.settings.pressures), OFFLINE)
    assert alarm in line.run(120, **offline).alarms
    if downtime_s:
        assert alarm in line.restart(downtime_s).run(120, **offline).alarms
    still_lost = {"head": BAD} if alarm == UNMONITORED else {}
    assert all(alarm in line.run(**still_lost).alarms for _ in range(120))


@pytest.mark.parametrize("recorded_s", [0, 60, 300])
@pytest.mark.parametrize("name", ["two", "five"])
def test_a_material_change_recorded_over_a_plugged_port_does_not_silence_the_alarm(
    name, recorded_s
):
    line, silent_s = clog_behind_a_plugged_port(name), 0
    for second in range(800):
        if second == recorded_s:
            line.cycle.apply(actions.MaterialChanged())
        silent_s += line.run().true["head"] > 1.05 * 260 and not ANY & line.alarms
    assert line.true["head"] > 1.05 * 260
    assert silent_s < 10


@pytest.mark.parametrize("speeds", [[0], [40, 3, 1, 0]], ids=["at once", "through a crawl"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_stopping_a_line_never_shows_starting(name, speeds):
    line, states, alarms = Line(layout(name)), set(), set()
    for rpm in speeds:
        line.set(screw_speed=rpm)
        for _ in range(60):
            states.add(line.run()["State"])
            alarms |= line.alarms
    assert (states, alarms) == ({LineState.Running, LineState.Stopped}, set())
