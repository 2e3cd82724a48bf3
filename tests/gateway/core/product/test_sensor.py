import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from extruder_gateway.core.product.melt import Melt, shaft_power_kw
from extruder_gateway.core.product.sensor import ProductState
from extruder_gateway.core.product.settings import Motor
from extruder_gateway.core.product.transit import PIECES, Transit
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import LineState, Status, Value
from tests.gateway.core.product.line import FAILED, INPUTS, STEADY, Line

WEIGHT, INNER, WALL = "tube.WeightPerMetre", "tube.InnerDiameter", "tube.WallThickness"


def near(value, status=Status.Good):
    return Value(pytest.approx(value, rel=0.004), status)


def test_a_steady_line_gives_the_worked_tube():
    values = Line().run(60)
    assert values["flow.Volumetric"] == near(640)
    assert values["flow.Mass"] == near(28.8)
    assert values[WEIGHT] == near(50)
    # √(16² − 4/π · 50/0.9)
    assert values[INNER] == near(13.611)
    assert values[WALL] == near(1.1944)
    assert values["flow.Reason"] == values["tube.Reason"] == Value("")
    assert 1 < values[f"{WEIGHT}Uncertainty"].value < 2
    assert values[f"{INNER}Uncertainty"].value > values[f"{WALL}Uncertainty"].value > 0


def test_joining_gives_a_value_at_once_that_is_uncertain_until_seen_tube_arrives():
    line = Line()
    assert line.run(1)[WEIGHT] == near(50, Status.Uncertain)
    assert "before the gateway" in line.run(36)["tube.Reason"].value
    assert line.run(3)[WEIGHT].status is Status.Good


@pytest.mark.parametrize(("line_speed", "transit_s"), [(4.8, 75), (19.2, 19)])
def test_a_change_reaches_the_laser_by_length_and_not_by_time(line_speed, transit_s):
    line = Line()
    line.run(60)
    assert line.run(transit_s - 2, line_speed=line_speed)[WEIGHT] == near(50)
    assert line.run(5)[WEIGHT] == near(480 / line_speed)


def test_the_tube_keeps_its_weight_through_a_stop_of_the_haul_off():
    line = Line()
    line.run(60)
    stopped = line.run(600, line_speed=0.02, screw_speed=120)
    assert stopped[WEIGHT] == Value(None, Status.BadInvalidState)
    assert stopped["tube.Reason"].value == "the haul-off stands still"
    assert stopped["flow.Mass"] == near(43.2)
    assert line.run(30, line_speed=9.6)[WEIGHT] == near(50)
    assert line.run(15)[WEIGHT] == near(75)


def test_a_creeping_haul_off_costs_bounded_memory():
    transit = Transit(6)
    for _ in range(20_000):
        transit.advance(2e-4, 0.01, 1, Melt(Status.Good, ""))
    assert len(transit) <= PIECES


@pytest.mark.parametrize("period_s", [0.2, 10, 60])
def test_any_sample_period_works(period_s):
    values = Line().run(300, period_s)
    assert values[WEIGHT] == near(50)
    assert values["tube.TotalLength"] == near(9.6 * (300 - period_s) / 60)
    assert values["flow.TotalMass"] == near(28.8 * (300 - period_s) / 3600)


def test_a_hole_in_the_readings_loses_the_pairing_and_adds_nothing_to_the_totals():
    line = Line()
    before = line.run(60)
    line.now_s += 3600
    after = line.run(1)
    assert after[WEIGHT].status is Status.Uncertain
    assert after["flow.TotalMass"] == before["flow.TotalMass"]


def test_one_lost_line_speed_is_bridged():
    line = Line()
    line.run(60)
    assert line.run(1, line_speed=FAILED)[WEIGHT] == FAILED
    assert line.run(1, line_speed=9.6)[WEIGHT] == near(50)


@pytest.mark.parametrize(
    ("readings", "status", "words"),
    [
        ({"outer_diameter": 0}, Status.BadInvalidState, "no product"),
        ({"outer_diameter": FAILED}, Status.BadSensorFailure, "no reading"),
        ({"head": FAILED}, Status.BadSensorFailure, "no head pressure"),
        ({"screw_speed": FAILED}, Status.BadSensorFailure, "no screw speed"),
        ({"screw_speed": 0}, Status.BadInvalidState, "nothing left the die"),
    ],
)
def test_no_tube_value_comes_without_its_reason(readings, status, words):
    values = Line().run(60, **readings)
    assert values[WEIGHT] == values[INNER] == values[WALL] == Value(None, status)
    assert words in values["tube.Reason"].value


@pytest.mark.parametrize("outer_mm", [8.35, 8.41])
def test_a_solid_rod_has_a_weight_and_no_bore(outer_mm):
    # 50 g/m at 0.9 g/cm³ fill 8.41 mm.
    values = Line().run(60, outer_diameter=outer_mm)
    assert values[WEIGHT] == near(50)
    assert values[INNER].value <= values[f"{INNER}Uncertainty"].value < 3
    assert values[WALL].value == pytest.approx(outer_mm / 2, abs=0.3)


def test_a_weight_that_no_rod_of_that_diameter_could_have_is_doubted():
    values = Line().run(60, outer_diameter=8)
    assert values[WEIGHT] == near(50, Status.Uncertain)
    assert 50 - values[f"{WEIGHT}Uncertainty"].value < 45.6
    assert values[INNER] == values[WALL] == Value(None, Status.BadOutOfRange)
    assert "impossible geometry" in values["tube.Reason"].value


def test_a_line_without_a_laser_still_has_a_weight():
    values = Line().run(60, outer_diameter=Value(None, Status.BadNotConnected))
    assert values[WEIGHT] == near(50)
    assert values[INNER] == Value(None, Status.BadNotConnected)


def test_two_axes_are_averaged_and_one_is_uncertain():
    line = Line(inputs=INPUTS | {"outer_diameter_y": Signal("outer_diameter_y", "mm", 0, 30)})
    values = line.run(60, outer_diameter=15.9, outer_diameter_y=16.1)
    assert values[INNER] == near(13.611)
    assert values["tube.Ovality"] == near(0.2)
    assert line.run(1, outer_diameter_y=FAILED)[INNER].status is Status.Uncertain


def test_an_estimated_pressure_makes_that_piece_uncertain_with_a_wider_interval():
    line = Line()
    good = line.run(60)
    values = line.run(5, head=Value(150.0, Status.UncertainSubstituteValue))
    assert values["flow.Mass"] == near(28.8, Status.Uncertain)
    assert values["flow.MassUncertainty"].value > 1.2 * good["flow.MassUncertainty"].value
    assert values[WEIGHT].status is Status.Good
    assert line.run(35, head=150)[WEIGHT].status is Status.Uncertain
    assert line.run(5)[WEIGHT].status is Status.Good


def test_a_failed_thermocouple_leaves_an_uncertain_flow():
    assert Line().run(5, melt_temperature=FAILED)["flow.Mass"] == near(28.8, Status.Uncertain)


def test_a_stopped_screw_delivers_nothing_and_a_starting_one_is_uncertain():
    line = Line()
    line.line_state = LineState.Stopped
    assert line.run(1, screw_speed=0.3)["flow.Mass"] == Value(0.0)
    line.line_state = LineState.Starting
    assert line.run(1, screw_speed=80)["flow.Mass"].status is Status.Uncertain


def test_with_no_model_the_values_are_bad_and_say_why():
    values = Line(model=None).run(60)
    assert values["flow.Mass"] == values[WEIGHT] == Value(None, Status.BadConfigurationError)
    assert "no flow model" in values["flow.Reason"].value


def test_a_small_swing_in_pressure_is_a_surge_and_a_lasting_rise_is_resistance():
    line = Line()
    usual = line.run(600)["flow.Mass"].value
    assert line.run(30, head=150.6)["flow.Mass"].value > 1.003 * usual
    assert line.run(1500)["flow.Mass"].value < usual
    assert line.run(10, head=180)["flow.Mass"].value < 0.985 * usual


def test_a_starved_screw_is_not_passed_off_as_more_output():
    line = Line()
    line.run(300)
    starved = line.run(900, head=130, motor_current=21)
    assert starved["flow.Mass"].status is starved[WEIGHT].status is Status.Uncertain
    assert "starved" in starved["flow.Reason"].value
    assert line.run(120, head=150, motor_current=32)["flow.Mass"].status is Status.Good


def test_specific_energy_follows_the_motors_rating():
    # Half of the rated torque at half of the rated speed is a quarter of 30 kW.
    motor = Motor(rated_power_kw=30, rated_current=64, rated_screw_speed_rpm=160)
    assert Line(motor=motor).run(1)["flow.SpecificEnergy"] == near(7.5 / 28.8)
    # √(15² − 9²) = 12 of √(41² − 9²) = 40.
    assert shaft_power_kw(Motor(10, 41, 100, 9), 15, 100) == pytest.approx(3)


reading = st.one_of(st.just(FAILED), st.floats(-0.05, 1.25))
GAUGED = {"feeder_throughput": (28.8, 100), "wall_thickness": (1.19, 5)}
changed = st.tuples(st.sampled_from([*STEADY, *GAUGED]), reading, st.integers(1, 40))


@given(st.lists(changed, max_size=8), st.sets(st.sampled_from(list(GAUGED))))
def test_whatever_is_read_a_value_is_finite_or_bad(changes, gauges):
    inputs = INPUTS | {name: Signal(name, "", 0, GAUGED[name][1]) for name in gauges}
    line = Line(motor=Motor(30, 64, 160), inputs=inputs)
    line.readings |= {name: GAUGED[name][0] for name in gauges}
    for name, share, seconds in changes:
        high = inputs[name].high if name in inputs else 700
        for value, status in line.run(
            seconds, **{name: share if share is FAILED else share * high}
        ).values():
            assert (value is None) == status.is_bad
            assert not isinstance(value, float) or math.isfinite(value)
    adapter = TypeAdapter(ProductState)
    assert adapter.validate_json(adapter.dump_json(line.state)) == line.state
