"""A product sensor on a made-up line, stepped on a passed-in clock."""

from dataclasses import replace

from extruder_gateway.core.alarms import AlarmList
from extruder_gateway.core.feed import FED
from extruder_gateway.core.product.outputs import ProductTable
from extruder_gateway.core.product.sensor import ProductSensor, ProductState
from extruder_gateway.core.product.settings import Product, ProductSettings
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import LineState, Status, Value
from tests.models.flow.screws import MATERIALS, known_model, steady

INPUTS = {
    name: Signal(name, "", 0, high)
    for name, high in {
        "screw_speed": 200,
        "motor_current": 80,
        "melt_temperature": 400,
        "line_speed": 40,
        "outer_diameter": 30,
    }.items()
}
PRODUCTS = {
    "thin": Product(
        "PP", "usual", "7", {"WeightPerMetre": (48, 52), "OuterDiameter": (15.8, 16.2)}
    ),
    "thick": Product(
        "PP", "wide", None, {"OuterDiameter": (15.9, 16.1), "WallThickness": (1.9, 2.1)}
    ),
    "soft": Product("PE", "usual"),
}
FAILED = Value(None, Status.BadSensorFailure)
# 28.8 kg/h at 9.6 m/min is 50 g/m, and 6 m take 37.5 s.
STEADY = {
    "screw_speed": 80.0,
    "motor_current": 32.0,
    "melt_temperature": 220.0,
    "line_speed": 9.6,
    "outer_diameter": 16.0,
    "head": 150.0,
}


def settings(**changes):
    usual = ProductSettings(
        "head",
        INPUTS,
        MATERIALS,
        known_model(),
        products=PRODUCTS,
        default_material="PP",
        die_to_laser_m=6,
    )
    return replace(usual, **changes)


class Line:
    def __init__(self, state=None, **changes):
        self.state = state or ProductState()
        self.sensor = ProductSensor(settings(**changes), self.state)
        self.table = ProductTable(self.sensor.settings)
        self.outputs = self.table.outputs
        self.alarms = AlarmList()
        self.readings = dict(STEADY)
        self.line_state = LineState.Running
        self.tag = None
        self.now_s = 0.0

    def run(self, seconds, period_s=1.0, **readings):
        """Readings hold until they are changed. Returns the last cycle's values by name."""
        if isinstance(readings.get("screw_speed"), int):
            readings.setdefault("head", steady(readings["screw_speed"])[0])
        self.readings |= readings
        inputs = {
            n: v if isinstance(v, Value) else Value(float(v)) for n, v in self.readings.items()
        }
        pressures = {"head": (inputs.pop("head"), 30.0)}
        for _ in range(round(seconds / period_s)):
            self.now_s += period_s
            result = self.sensor.step(
                self.now_s, self.line_state, inputs, pressures, FED, self.tag, self.alarms
            )
            self.alarms.settle(self.now_s)
        values = self.table.values(result)
        return {output.name: value for output, value in zip(self.outputs, values, strict=True)}

    def apply(self, event):
        return self.sensor.apply(event, self.now_s)
