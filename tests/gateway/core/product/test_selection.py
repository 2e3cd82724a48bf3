import pytest

from extruder_gateway.core.actions import MaterialChanged, ProductSelected, RefusedError
from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.product.sensor import product_alarms
from extruder_gateway.core.values import Status, Value
from tests.gateway.core.product.line import Line

WEIGHT = "tube.WeightPerMetre"


def test_the_config_the_plc_and_the_operator_choose_and_the_latest_wins():
    line = Line(default_product="thick")
    assert line.run(1)["product.Name"].value == "thick"
    line.tag = "7"
    assert line.run(1)["product.Name"].value == "thin"
    assert line.apply(ProductSelected("Soft ")).new == "soft"
    assert line.run(5)["product.Material"].value == "PE"
    line.tag = "thick"
    assert line.run(1)["product.Name"].value == "thick"


def test_an_operators_choice_outlasts_a_restart_but_not_a_new_default():
    line = Line(default_product="thick")
    line.apply(ProductSelected("soft"))
    assert Line(line.state, default_product="thick").run(1)["product.Name"].value == "soft"
    assert Line(line.state, default_product="thin").run(1)["product.Name"].value == "thin"


def test_an_unknown_product_gives_no_value():
    line = Line()
    line.run(60)
    line.tag = "99"
    values = line.run(1)
    assert values["flow.Mass"] == values[WEIGHT] == Value(None, Status.BadConfigurationError)
    assert values["tube.Reason"].value == 'the config has no product "99"'
    with pytest.raises(RefusedError, match="thin, thick, soft"):
        line.apply(ProductSelected("98"))


def test_a_lost_product_tag_keeps_the_product_but_doubts_it():
    line = Line()
    line.tag = "thin"
    line.run(300)
    line.tag = NoReading(Absence.BAD, "")
    values = line.run(1)
    assert values["product.Name"].value == "thin"
    assert values["flow.Mass"].status is Status.Uncertain


@pytest.mark.parametrize(
    ("event", "uncertain_s", "another_job"),
    [
        (ProductSelected("thick"), 37, True),
        # 200 revolutions at 80 rpm, and then the way to the laser.
        (ProductSelected("soft"), 187, True),
        (MaterialChanged(), 187, False),
    ],
)
def test_values_are_uncertain_until_a_changeover_has_passed_the_laser(
    event, uncertain_s, another_job
):
    line = Line(default_product="thin")
    line.run(60)
    job = line.sensor.job
    line.apply(event)
    assert {line.run(1)[WEIGHT].status for _ in range(uncertain_s - 2)} == {Status.Uncertain}
    assert line.run(5)[WEIGHT].status is Status.Good
    assert (line.sensor.job != job) is another_job


def test_the_products_limits_are_published():
    values = Line(default_product="thin").run(1)
    assert values["product.Choices"].value == "thin, thick, soft"
    assert values["product.WeightPerMetreLow"].value == 48
    assert values["product.WallThicknessHigh"].status.is_bad


def test_a_tube_out_of_tolerance_raises_an_alarm_and_a_lump_does_not():
    line = Line(default_product="thin")
    line.run(60)
    line.run(3, outer_diameter=17)
    assert not line.alarms.active
    line.run(60, outer_diameter=16, line_speed=11)
    (alarm,) = line.alarms.active.values()
    assert alarm.name == "OutOfTolerance:WeightPerMetre"
    assert "below the product's limit of 48 g/m" in alarm.message
    assert (alarm.kind, alarm.subject) in product_alarms(line.sensor.settings)
    line.run(60, line_speed=9.6)
    assert not line.alarms.active


def test_the_last_products_tube_is_not_held_to_the_new_limits():
    line = Line(default_product="thin")
    line.run(60)
    line.apply(ProductSelected("thick"))
    line.run(35)
    assert not line.alarms.active
