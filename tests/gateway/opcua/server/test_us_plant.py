from datetime import timedelta

import pytest
from asyncua import ua

from testbed.site import produce, tube_line
from tests.gateway.opcua.server.clients import ACCOUNT
from tests.gateway.us_plant import METRIC, PRODUCT, PSI_PER_BAR, have_trouble, us_line


async def property_of(tag, name):
    return await (await tag.get_child(name)).read_value()


async def test_tags_have_the_plants_values_units_and_ranges(serve):
    served = await serve(us_line())
    await produce(served.rig, 200)
    hmi, rig = await served.connect(), served.rig
    for name, held, unit, code, factor in (
        ("head.Best", "head.Best", "psi", b"PS", PSI_PER_BAR),
        ("p3.Uncertainty", "p3.Uncertainty", "psi", b"PS", PSI_PER_BAR),
        ("flow.Mass", "flow.Mass", "lb/h", b"4U", 2.204623),
        ("tube.WallThickness", "tube.WallThickness", "in", b"INH", 1 / 25.4),
        ("tube.TotalLength", "tube.TotalLength", "ft", b"FOT", 3.28084),
        ("tube.WeightPerMetre", "tube.WeightPerMetre", "g/m", b"GF", 1),
        ("tube.WeightPer100Ft", "tube.WeightPerMetre", "lb/100 ft", None, 0.0671969),
    ):
        units = await property_of(hmi.tag(name), "EngineeringUnits")
        assert (units.DisplayName.Text, units.UnitId) == (
            unit,
            int.from_bytes(code) if code else -1,
        )
        whole = 0.5 if name in ("p3.Uncertainty", "tube.TotalLength") else 0
        wanted = pytest.approx(rig.value(held).value * factor, rel=2e-3, abs=whole)
        assert (await hmi.read(name))[0] == wanted
    assert await property_of(hmi.tag("head.Best"), "EURange") == ua.Range(0, 10000)
    assert await hmi.read("product.WallThicknessLow") == (0.0525, "Good")
    assert await hmi.read("product.WeightPer100FtLow") == (3.16, "Good")
    assert await hmi.read("product.Name") == (PRODUCT, "Good")
    for tag in await hmi.get_node("ns=2;s=tube").get_variables():
        for found in await tag.get_properties():
            if isinstance(units := await found.read_value(), ua.EUInformation):
                assert "PerMetre" in tag.nodeid.Identifier or not METRIC.match(
                    units.DisplayName.Text
                )


async def test_alarms_reasons_and_history_are_in_the_plants_units(serve):
    served = await serve(us_line())
    hmi, rig = await served.connect(), served.rig
    await have_trouble(rig)
    await rig.step(head=2000 / PSI_PER_BAR, zone1=200.0)

    high = await hmi.read("Conditions.HighPressure:head.Message")
    assert "its limit of 3,800 psi" in high[0].Text
    assert (await hmi.read("p3.Reason"))[0].startswith("Reads -5,802 psi")
    assert await hmi.read("zone1.Measured") == (392, "Good")
    span = rig.time - timedelta(seconds=2.5), rig.time
    history = await hmi.tag("head.Measured").read_raw_history(*span, return_bounds=False)
    assert [found.Value.Value for found in history] == pytest.approx([4000, 2000], abs=0.11)
    span = rig.time - timedelta(seconds=20), rig.time - timedelta(seconds=19)
    metric, us = [
        (await hmi.tag(name).read_raw_history(*span))[0].Value.Value
        for name in ("tube.WeightPerMetre", "tube.WeightPer100Ft")
    ]
    assert us == pytest.approx(metric * 0.0671969, abs=0.001)


async def test_a_reload_changes_the_units_of_tags_and_of_their_past(serve):
    served = await serve(tube_line())
    hmi, rig = await served.connect(), served.rig
    await rig.step(head=100.0)
    await rig.reload(units={"pressure": "MPa"})
    assert await hmi.read("head.Measured") == (10, "Good")
    assert await property_of(hmi.tag("head.Measured"), "EURange") == ua.Range(0, 70)
    span = rig.time - timedelta(seconds=5), rig.time
    history = await hmi.tag("head.Measured").read_raw_history(*span, return_bounds=False)
    assert [found.Value.Value for found in history] == [10, 10]


async def test_a_sample_is_entered_in_feet_and_ounces(serve):
    served = await serve(us_line())
    served.rig.add_account()
    await produce(served.rig, 200)
    hmi = await served.connect(ACCOUNT)
    arguments = await property_of(hmi.tag("EnterWeighedLength"), "InputArguments")
    described = [(argument.Name, argument.Description.Text) for argument in arguments[:2]]
    assert described == [("length_ft", "Length (ft)"), ("ounces", "Weight (oz)")]
    ounces = round((await hmi.read("tube.WeightPer100Ft"))[0] * 1.6 * 1.02, 3)

    assert "The sample is +2." in await hmi.call("EnterWeighedLength", 10.0, ounces)
    assert f"{ounces:g} oz for 10 ft" in await hmi.call("UndoSample")
    entry = hmi.tag("Commands.EnterWeighedLength.ounces")
    assert (await property_of(entry, "EngineeringUnits")).DisplayName.Text == "oz"
