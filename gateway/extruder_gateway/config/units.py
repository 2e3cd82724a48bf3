"""The units a tag may come in. They convert once, at the edge, to the standard one."""

import re
import unicodedata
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

    def spelt(self, text: str) -> str | None:
        """Our spelling of one of this quantity's units, as a person or a PLC may write it."""
        unit = _SPELLINGS.get(_bare(text))
        return unit if unit in self.units else None


def is_unit(text: str) -> bool:
    return _bare(text) in _SPELLINGS or _OTHER_UNITS.fullmatch(_bare(text)) is not None


def _bare(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).lower().replace("−", "-")
    return re.sub(r"^(°|degrees?|deg|grad)|[\s._^()]", "", text.strip())


_OTHER_SPELLINGS = {
    "bar": "barg bars",
    "mbar": "",
    "psi": "psig",
    "MPa": "n/mm2",
    "kPa": "",
    "Pa": "",
    "kgf/cm²": "kg/cm2",
    "mm": "millimetre millimetres millimeter millimeters",
    "in": 'inch inches "',
    "rpm": "1/min /min min-1 r/min rev/min u/min upm tr/min",
    "A": "amp amps ampere amperes",
    "%": "percent pct",
    "turns": "turn rev revs",
    "°C": "celsius",
    "°F": "fahrenheit",
    "K": "kelvin",
    "m/min": "mpm",
    "ft/min": "fpm feet/min",
    "m/s": "",
    "mm/s": "",
}
_SPELLINGS = {
    _bare(spelling): unit
    for unit, others in _OTHER_SPELLINGS.items()
    for spelling in (unit, *others.split())
}
# Units that no signal has, but that mark a file's row of units.
_OTHER_UNITS = re.compile(
    r"-|m?s|sec|min|h|utc|c?m|k?g|(k?g|lb|l|cm3)/(hr?|min|s|c?m3?|g)|1/s|s-1|m?pa[·*]?s|v|kw|nm|hz"
)


PRESSURE = Quantity(
    "pressure",
    {
        "bar": Conversion("bar"),
        "psi": Conversion("bar", 0.0689475729),
        "MPa": Conversion("bar", 10.0),
        "kPa": Conversion("bar", 0.01),
        "Pa": Conversion("bar", 1e-5),
        "mbar": Conversion("bar", 0.001),
        "kgf/cm²": Conversion("bar", 0.980665),
    },
)
DIAMETER = Quantity("diameter", {"mm": Conversion("mm"), "in": Conversion("mm", 25.4)})

INPUT_QUANTITIES = {
    signals.SCREW_SPEED: Quantity("screw speed", {"rpm": Conversion("rpm")}),
    signals.MOTOR_CURRENT: Quantity("current", {"A": Conversion("A"), "%": Conversion("%")}),
    signals.MANDREL_TURNS: Quantity("mandrel", {"turns": Conversion("turns")}),
    signals.MELT_TEMPERATURE: Quantity(
        "temperature",
        {
            "°C": Conversion("°C"),
            "°F": Conversion("°C", 5 / 9, -160 / 9),
            "K": Conversion("°C", 1.0, -273.15),
        },
    ),
    signals.OUTER_DIAMETER: DIAMETER,
    signals.OUTER_DIAMETER_Y: DIAMETER,
    signals.LINE_SPEED: Quantity(
        "line speed",
        {
            "m/min": Conversion("m/min"),
            "ft/min": Conversion("m/min", 0.3048),
            "m/s": Conversion("m/min", 60.0),
            "mm/s": Conversion("m/min", 0.06),
        },
    ),
}
