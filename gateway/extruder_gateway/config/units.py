"""The units a tag may come in. They convert once, at the edge, to the standard one."""

from dataclasses import dataclass

from extruder_gateway.core import signals


@dataclass(frozen=True, slots=True)
class Conversion:
    standard_unit: str
    scale: float = 1.0
    offset: float = 0.0

    def to_standard(self, value: float) -> float:
        return value * self.scale + self.offset

    def from_standard(self, value: float) -> float:
        return (value - self.offset) / self.scale


@dataclass(frozen=True, slots=True)
class Quantity:
    name: str
    units: dict[str, Conversion]
    """The first is the default."""


PRESSURE = Quantity(
    "pressure",
    {
        "bar": Conversion("bar"),
        "psi": Conversion("bar", 0.0689475729),
        "MPa": Conversion("bar", 10.0),
        "kPa": Conversion("bar", 0.01),
    },
)
DIAMETER = Quantity("diameter", {"mm": Conversion("mm"), "in": Conversion("mm", 25.4)})

INPUT_QUANTITIES = {
    signals.SCREW_SPEED: Quantity("screw speed", {"rpm": Conversion("rpm")}),
    signals.MOTOR_CURRENT: Quantity("current", {"A": Conversion("A"), "%": Conversion("%")}),
    signals.MANDREL_TURNS: Quantity("mandrel", {"turns": Conversion("turns")}),
    signals.MELT_TEMPERATURE: Quantity(
        "temperature", {"°C": Conversion("°C"), "°F": Conversion("°C", 5 / 9, -160 / 9)}
    ),
    signals.OUTER_DIAMETER: DIAMETER,
    signals.OUTER_DIAMETER_Y: DIAMETER,
    signals.LINE_SPEED: Quantity(
        "line speed", {"m/min": Conversion("m/min"), "ft/min": Conversion("m/min", 0.3048)}
    ),
}
