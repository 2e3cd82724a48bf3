"""Our unit names, and the codes of UNECE Recommendation 20 that OPC UA knows them by."""

from asyncua import ua

UNECE = "http://www.opcfoundation.org/UA/units/un/cefact"

# Some are here only so that a PLC which uses them is seen to contradict the config.
_UNITS = {
    "bar": ("BAR", "bar"),
    "mbar": ("MBR", "millibar"),
    "psi": ("PS", "pound-force per square inch"),
    "MPa": ("MPA", "megapascal"),
    "kPa": ("KPA", "kilopascal"),
    "Pa": ("PAL", "pascal"),
    "kgf/cm²": ("E42", "kilogram-force per square centimetre"),
    "µm": ("4H", "micrometre"),
    "mm": ("MMT", "millimetre"),
    "cm": ("CMT", "centimetre"),
    "m": ("MTR", "metre"),
    "in": ("INH", "inch"),
    "ft": ("FOT", "foot"),
    "rpm": ("RPM", "revolutions per minute"),
    "turns": ("M44", "revolution"),
    "A": ("AMP", "ampere"),
    "%": ("P1", "percent"),
    "°C": ("CEL", "degree Celsius"),
    "°F": ("FAH", "degree Fahrenheit"),
    "K": ("KEL", "kelvin"),
    "m/min": ("2X", "metre per minute"),
    "m/s": ("MTS", "metre per second"),
    "mm/s": ("C16", "millimetre per second"),
    "ft/min": ("FR", "foot per minute"),
    "cm³/min": ("G49", "cubic centimetre per minute"),
    "kg/h": ("E93", "kilogram per hour"),
    "g/min": ("F27", "gram per minute"),
    "kg/min": ("F31", "kilogram per minute"),
    "lb/h": ("4U", "pound per hour"),
    "in³/min": ("G57", "cubic inch per minute"),
    "g/m": ("GF", "gram per metre"),
    "g/cm³": ("23", "gram per cubic centimetre"),
    "g": ("GRM", "gram"),
    "kg": ("KGM", "kilogram"),
    "oz": ("ONZ", "ounce (avoirdupois)"),
    "lb": ("LBR", "pound"),
    "s": ("SEC", "second"),
    "min": ("MIN", "minute"),
    "h": ("HUR", "hour"),
}
_OTHER_CODES = {"M46": "rpm", "C94": "rpm", "D5": "kgf/cm²"}
_OTHER_SYMBOLS = {"1/min": "rpm", "r/min": "rpm", "degC": "°C", "degF": "°F", "lbf/in²": "psi"}
_NO_CODE = -1


def _unit_id(code: str) -> int:
    """OPC 10000-8 packs the code's letters into an integer."""
    return int.from_bytes(code.encode("ascii"), "big")


_BY_ID = {_unit_id(code): unit for unit, (code, _) in _UNITS.items()} | {
    _unit_id(code): unit for code, unit in _OTHER_CODES.items()
}
_BY_SYMBOL = {unit.casefold(): unit for unit in _UNITS} | {
    symbol.casefold(): unit for symbol, unit in _OTHER_SYMBOLS.items()
}


def engineering_units(unit: str) -> ua.EUInformation:
    """A unit that has no code goes by its name alone."""
    code, description = _UNITS.get(unit, ("", unit))
    return ua.EUInformation(
        NamespaceUri=UNECE,
        UnitId=_unit_id(code) if code else _NO_CODE,
        DisplayName=ua.LocalizedText(unit),
        Description=ua.LocalizedText(description),
    )


def unit_name(units: ua.EUInformation) -> str | None:
    """Our name for a server's unit: by its code, or else by its symbol. None if we know neither."""
    if units.NamespaceUri in (UNECE, "", None) and units.UnitId in _BY_ID:
        return _BY_ID[units.UnitId]
    return _BY_SYMBOL.get((units.DisplayName.Text or "").strip().casefold())
