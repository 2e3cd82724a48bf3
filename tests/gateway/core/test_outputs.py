import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.declaration import OutputGroup, declares_outputs, output
from extruder_gateway.core.values import Health, Kind, Status, Value
from tests.gateway.core.lines import UNWIRED, Line, demo_settings


@declares_outputs
class Gauge:
    peak_level: Value = output("The highest", "bar", decimals=1)
    spare: Value = output("Not on every line", Kind.FLAG, needs="spare")
    health: Value = output("How it is", Health)


def test_declaration_gives_names_ranges_and_values_in_one_order():
    group = OutputGroup(Gauge, "head", {"bar": (0, 500)})
    assert [(o.name, o.kind, o.range) for o in group.outputs] == [
        ("head.PeakLevel", Kind.NUMBER, (0, 500)),
        ("head.Health", Kind.CHOICE, None),
    ]
    gauge = Gauge(health=Value(1), spare=Value(True), peak_level=Value(7.0))
    assert group.values(gauge) == (Value(7.0), Value(1))


def test_output_that_is_not_set_is_an_error():
    with pytest.raises(TypeError, match="spare"):
        Gauge(health=Value(1), peak_level=Value(7.0))


def test_result_holds_values_inputs_entries_and_shelves_by_name():
    line = Line(demo_settings(), warm_s=1).run(mandrel_turns=UNWIRED)
    line.cycle.apply(actions.MandrelSet(1.0))
    line.cycle.apply(actions.AlarmShelved("TransducerSuspect:p3", 60))
    result = line.run(mandrel_turns=UNWIRED, motor_current=1e9).result
    assert result.pressures["p3"].best == line.output("p3.Best")
    assert result.product.tube.wall_thickness == line.output("tube.WallThickness")
    assert result.line.heartbeat == line.output("Heartbeat")
    assert result.inputs["motor_current"] == Value(None, Status.BadSensorFailure)
    assert result.entered == {"mandrel_turns": 1.0}
    assert [shelf[:2] for shelf in result.shelves] == [(AlarmKind.TransducerSuspect, "p3")]
