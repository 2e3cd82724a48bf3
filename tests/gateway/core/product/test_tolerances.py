import pytest

from extruder_gateway.core.actions import ProductSelected
from extruder_gateway.core.values import LineState
from tests.gateway.core.product.line import FAILED, Line

WEIGHT, OUTER = "OutOfTolerance:WeightPerMetre", "OutOfTolerance:OuterDiameter"


@pytest.fixture
def light():
    line = Line(default_product="thin")
    line.run(100, line_speed=11)
    assert list(line.alarms.active) == [WEIGHT]
    return line


@pytest.mark.parametrize(
    ("changes", "readings"),
    [({"model": None}, {}), ({}, {"head": FAILED}), ({}, {"line_speed": FAILED})],
)
def test_the_laser_alarms_whatever_is_known_of_the_flow(changes, readings):
    line = Line(default_product="thin", **changes)
    line.run(15, outer_diameter=16.4, **readings)
    assert list(line.alarms.active) == [OUTER]
    line.run(15, outer_diameter=16)
    assert not line.alarms.active


@pytest.mark.parametrize(
    "readings",
    [{"outer_diameter": 0}, {"outer_diameter": FAILED}, {"line_speed": 0}, {"head": FAILED}],
)
def test_an_alarm_stands_while_its_dimension_cannot_be_seen(light, readings):
    light.run(300, **readings)
    assert WEIGHT in light.alarms.active


def test_a_stop_or_another_product_ends_it(light):
    light.run(20, outer_diameter=FAILED)
    light.line_state = LineState.Stopped
    light.run(15, screw_speed=0)
    assert not light.alarms.active

    light.line_state = LineState.Running
    light.run(100, screw_speed=80, outer_diameter=16)
    assert WEIGHT in light.alarms.active
    light.apply(ProductSelected("thick"))
    light.run(15)
    assert not light.alarms.active


def test_a_tube_that_breaks_alarms_but_one_not_yet_threaded_does_not():
    line = Line(default_product="thin")
    line.run(100, outer_diameter=0)
    assert not line.alarms.active
    line.run(60, outer_diameter=16)
    line.run(15, outer_diameter=0)
    assert "sees no product" in line.alarms.active[OUTER].message
