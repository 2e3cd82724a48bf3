"""The units that a tag may come in or a plant may use. Inside, all is in the standard ones."""

import re
import unicodedata
from dataclasses import dataclass, replace

from extruder_gateway.core import signals
from extruder_gateway.text import quoted

ATMOSPHERE_BAR = 1.01325
POUND_KG, FOOT_M, INCH_MM = 0.45359237, 0.3048, 25.4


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

    @property
    def standard(self) -> str:
        return next(iter(self.units))

    def held_in(self, unit: str) -> "Quantity":
        """The same units, converting to this one in place of the standard one."""
        to = self.units[unit]
        others = {
            name: Conversion(unit, other.scale / to.scale, to.from_standard(other.offset))
            for name, other in self.units.items()
            if name != unit and other.standard_unit == to.standard_unit
        }
        return Quantity(self.name, {unit: Conversion(unit)} | others)

    def spelt(self, text: str) -> str | None:
        """Our spelling of one of this quantity's units, as a person or a PLC may write it."""
        unit, is_absolute = _parsed(text)
        if unit is None:
            return next((own for own in self.units if _bare(own) == _bare(text)), None)
        return unit if unit in self.units and not is_absolute else None

    def refusal(self, text: str) -> str:
        *others, last = self.units
        listed = f"{', '.join(others)} or {last}" if others else last
        return f"{quoted(text)} is not a {self.name} unit. Use {listed}."

    def conversion(self, text: str) -> Conversion | None:
        """For a unit that a file states, which may be an absolute pressure. Ours are gauge."""
        unit, is_absolute = _parsed(text)
        found = self.units.get(unit or self.spelt(text) or "")
        if found and is_absolute:
            return replace(
                found, offset=-ATMOSPHERE_BAR / PRESSURE.units[found.standard_unit].scale
            )
        return found


def is_signal_unit(text: str) -> bool:
    return _parsed(text)[0] is not None


def is_unit(text: str) -> bool:
    return is_signal_unit(text) or _OTHER_UNITS.fullmatch(_bare(text)) is not None


def unit_in(cell: str) -> str | None:
    """Without the brackets around it. None for a cell that says there is no unit."""
    unit = re.sub(r"^[\[(](.*)[\])]$", r"\1", cell).strip()
    return None if unit.lower() in ("", "-", "--", "–", "1", "none", "n/a", "?") else unit


def one_unit(in_name: str | None, in_row: str | None) -> str | None:
    """What a header says twice. Two units that differ become one that converts to nothing."""
    if in_name and in_row and is_unit(in_row) and not same_unit(in_name, in_row):
        return f"both {in_name} and {in_row}"
    return in_name or in_row


def same_unit(one: str, other: str) -> bool:
    return _bare(one) == _bare(other) or (is_signal_unit(one) and _parsed(one) == _parsed(other))


def _parsed(text: str) -> tuple[str | None, bool]:
    """Our spelling, and whether it is an absolute pressure, as in psia and bar(a)."""
    bare = _bare(text)
    if bare in _SPELLINGS:
        return _SPELLINGS[bare], False
    match = _WITH_REFERENCE.fullmatch(bare)
    if match and (unit := _SPELLINGS.get(match["unit"])) in PRESSURE.units:
        return unit, match["absolute"] is not None
    return None, False


def _bare(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).lower().replace("−", "-")
    return re.sub(r"^(°|degrees?|deg|grad)|[\s._^()\[\]]", "", text.strip())


_WITH_REFERENCE = re.compile(r"(?P<unit>.+?)[-,]?(?:g|ga[ug]+e|rel|ü|(?P<absolute>a|abs|absolute))")
_OTHER_SPELLINGS = {
    "bar": "bars",
    "mbar": "millibar hpa",
    "psi": "lbf/in2 lb/in2",
    "MPa": "n/mm2 megapascal",
    "kPa": "kilopascal",
    "Pa": "pascal",
    "kgf/cm²": "kg/cm2 kp/cm2",
    "mm": "millimetre millimetres millimeter millimeters",
    "in": 'inch inches "',
    "rpm": "1/min /min min-1 r/min rev/min u/min upm tr/min giri/min",
    "A": "amp amps ampere amperes",
    "%": "percent pct",
    "turns": "turn rev revs revolutions u umdr",
    "°C": "celsius",
    "°F": "fahrenheit",
    "K": "kelvin",
    "m/min": "mpm",
    "ft/min": "fpm feet/min",
    "m/s": "",
    "mm/s": "",
    "kg/h": "kg/hr kgh",
    "lb/h": "lb/hr lbs/h lbs/hr pph",
}
_SPELLINGS = {
    _bare(spelling): unit
    for unit, others in _OTHER_SPELLINGS.items()
    for spelling in (unit, *others.split())
}
# Units that no signal has, but that mark a file's row of units.
_OTHER_UNITS = re.compile(
    r"[mμun]?s|secs?|seconds|mins?|minutes|h|hrs?|hours|d|days|utc|[cμu]?m|mils?|ft|k?g|lbs?|oz"
    r"|(k?g|t|lbs?|oz|l|cm3|m|in|rad)/(hr?|min|s|sec|c?m3?|g|ft)|1/s|s-1|rps|m?pa[·*]?s|m?v|ma|k?w"
    r"|hp|nm|hz|%rh|ppm|atm|atü|torr|ksi|kpsi|(mm|in)(hg|h2o)|counts|-"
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


def _multiples(name: str, sizes: dict[str, float]) -> Quantity:
    standard = next(iter(sizes))
    return Quantity(name, {unit: Conversion(standard, size) for unit, size in sizes.items()})


TEMPERATURE = Quantity(
    "temperature",
    {
        "°C": Conversion("°C"),
        "°F": Conversion("°C", 5 / 9, -160 / 9),
        "K": Conversion("°C", 1.0, -273.15),
    },
)
DIAMETER = _multiples("diameter", {"mm": 1.0, "in": INCH_MM})
LENGTH = _multiples("length", {"m": 1.0, "ft": FOOT_M})
SPEED = _multiples("line speed", {"m/min": 1.0, "ft/min": FOOT_M, "m/s": 60.0, "mm/s": 0.06})
MASS = _multiples("mass", {"kg": 1.0, "lb": POUND_KG})
SAMPLE_MASS = _multiples("sample mass", {"g": 1.0, "oz": 62.5 * POUND_KG, "lb": 1000 * POUND_KG})
THROUGHPUT = _multiples(
    "throughput", {"kg/h": 1.0, "lb/h": POUND_KG, "g/min": 0.06, "kg/min": 60.0}
)
VOLUME_FLOW = _multiples("volume flow", {"cm³/min": 1.0, "in³/min": (INCH_MM / 10) ** 3})
WEIGHT_PER_LENGTH = _multiples(
    "weight per length", {"g/m": 1.0, "lb/100 ft": 10 * POUND_KG / FOOT_M, "g/ft": 1 / FOOT_M}
)
SPECIFIC_ENERGY = _multiples("specific energy", {"kWh/kg": 1.0, "kWh/lb": 1 / POUND_KG})

INPUT_QUANTITIES = {
    signals.SCREW_SPEED: Quantity("screw speed", {"rpm": Conversion("rpm")}),
    signals.MOTOR_CURRENT: Quantity("current", {"A": Conversion("A"), "%": Conversion("%")}),
    signals.MANDREL_TURNS: Quantity("mandrel", {"turns": Conversion("turns")}),
    signals.MELT_TEMPERATURE: TEMPERATURE,
    signals.OUTER_DIAMETER: DIAMETER,
    signals.OUTER_DIAMETER_Y: DIAMETER,
    signals.LINE_SPEED: SPEED,
    signals.FEEDER_THROUGHPUT: THROUGHPUT,
    signals.WALL_THICKNESS: DIAMETER,
}
