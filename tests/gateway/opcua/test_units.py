import pytest
from asyncua import ua

from extruder_gateway.config.units import INPUT_QUANTITIES, PRESSURE
from extruder_gateway.opcua.units import UNECE, engineering_units, unit_name

CONFIG_UNITS = sorted({unit for q in (PRESSURE, *INPUT_QUANTITIES.values()) for unit in q.units})


@pytest.mark.parametrize(
    ("unit", "unit_id"), [("bar", 4342098), ("°C", 4408652), ("mm", 5066068), ("%", 20529)]
)
def test_unit_ids_are_those_of_the_opc_foundations_table(unit, unit_id):
    assert engineering_units(unit).UnitId == unit_id


@pytest.mark.parametrize("unit", CONFIG_UNITS)
def test_every_unit_of_the_config_is_known_by_its_code_alone(unit):
    code = engineering_units(unit).UnitId
    assert unit_name(ua.EUInformation(UNECE, code)) == unit


@pytest.mark.parametrize(
    ("unit_id", "unit"),
    [
        (4536627, "kg/h"),
        (4535346, "kgf/cm²"),
        (17461, "kgf/cm²"),
        (5059636, "turns"),
        (5059638, "rpm"),
        (4405556, "rpm"),
        (4666425, "cm³/min"),
        (18246, "g/m"),
    ],
)
def test_the_rarer_ids_of_that_table_are_known(unit_id, unit):
    assert unit_name(ua.EUInformation(UNECE, unit_id)) == unit


def test_the_code_outranks_the_symbol():
    assert unit_name(ua.EUInformation(UNECE, 20563, ua.LocalizedText("bar"))) == "psi"


def test_a_vendors_own_code_is_read_by_its_symbol():
    assert unit_name(ua.EUInformation("urn:vendor", 4342098, ua.LocalizedText(" PSI"))) == "psi"
    assert unit_name(ua.EUInformation("urn:vendor", 4342098)) is None


def test_a_unit_without_a_code_keeps_its_name():
    units = engineering_units("kWh/kg")
    assert (units.UnitId, units.DisplayName.Text) == (-1, "kWh/kg")
