import asyncio
import math
import time

import pytest
from asyncua import ua

from extruder_gateway.core.frame import Absence
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.plc.diagnosis import diagnose
from extruder_gateway.opcua.plc.reader import PlcReader
from testbed.plc import QUICK, Plc, config, endpoint, head, line, node, reading
from testbed.waiting import eventually

Codes = ua.StatusCodes


async def test_numbers_convert_and_the_rest_fail_that_signal_alone(tmp_path, free_port):
    port = free_port()
    tags = {
        "Speed": ua.Variant(80, ua.VariantType.Int16),
        "Current": ua.Variant(30.5, ua.VariantType.Float),
        "nan": math.nan,
        "null": ua.Variant(),
        "text": "150",
        "flag": True,
        "array": [1.0, 2.0],
    }
    reasons = {
        "nan": "NaN",
        "null": "no value",
        "text": "text",
        "flag": "true or false",
        "array": "an array",
        "absent": "no tag",
    }
    pressures = {f"p_{name}": head(node=node(name)) for name in reasons}
    pressures |= {
        "typo": head(node="DB1.Head"),
        "huge": head(node="ns=70000;i=1"),
        "elsewhere": head(node="nsu=urn:other;s=Head"),
    }
    lines = config(tmp_path, a=line(port, pressures=pressures))
    async with Plc(port, tags), reading(lines) as reader:
        await reader.reads(80, "screw_speed")
        assert type(reader.now("screw_speed")) is float
        assert reader.now("motor_current") == 30.5
        for name, reason in reasons.items():
            await reader.lacks(Absence.BAD, reason, f"p_{name}")
        await reader.lacks(Absence.BAD, "not a node address", "typo")
        await reader.lacks(Absence.BAD, "not a node address", "huge")
        await reader.lacks(Absence.BAD, "no namespace urn:other", "elsewhere")


async def test_units_convert_and_a_contradiction_fails_that_signal(tmp_path, free_port):
    port = free_port()
    pressures = {
        "psi": head(node=node("Psi"), unit="psi", range=[0, 10000], alarm_high=5000),
        "counts": head(node=node("Counts"), raw=[0, 27648]),
        "wrong": head(node=node("Psi")),
        "scaled": head(node=node("Bar"), raw=[0, 27648]),
        "no_pressure": head(node=node("Heat")),
        "blank_unit": head(node=node("Blank")),
    }
    async with Plc(port) as plc:
        await plc.add("Psi", 1450.377, "psi")
        await plc.add("Counts", 13824, "bar")
        await plc.add("Bar", 150.0, "bar")
        await plc.add("Heat", 150.0, "°C")
        await plc.add("Blank", 150.0, ua.EUInformation())
        async with reading(config(tmp_path, a=line(port, pressures=pressures))) as reader:
            await reader.reads(100, "psi")
            await reader.reads(350, "counts")
            await reader.reads(150, "blank_unit")
            await reader.lacks(Absence.BAD, "in psi, but the config says bar", "wrong")
            await reader.lacks(Absence.BAD, "raw counts", "scaled")
            await reader.lacks(Absence.BAD, "in °C", "no_pressure")


async def test_a_doubted_value_is_withheld_unless_it_may_be_an_overpressure(tmp_path, free_port):
    port = free_port()
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        await plc.set("Head", 151.0, Codes.UncertainSensorNotAccurate)
        await reader.lacks(Absence.BAD, "UncertainSensorNotAccurate")
        await plc.set("Head", 700.0, Codes.UncertainEngineeringUnitsExceeded)
        await reader.reads(700)
        await plc.set("Head", None, Codes.BadSensorFailure)
        await reader.lacks(Absence.BAD, "BadSensorFailure")


async def test_a_peak_between_two_cycles_is_handed_over_once(tmp_path, free_port):
    port = free_port()
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        await eventually(lambda: plc.monitored() == 3)
        for value in (280.0, 65535.0, 310.0, 151.0):
            await plc.set("Head", value)
        await reader.reads(310)
        assert reader.now() == 151


async def test_losing_the_gauge_costs_only_the_diameter(tmp_path, free_port):
    port, gauge_port = free_port(), free_port()
    tube = line(port, sources={"laser": {"endpoint": endpoint(gauge_port)}})
    tube["inputs"]["outer_diameter"] = {"node": node("OD"), "source": "laser", "range": [0, 30]}
    async with Plc(port), reading(config(tmp_path, a=tube)) as reader:
        async with Plc(gauge_port, {"OD": 16.0}):
            await reader.reads(16, "outer_diameter")
        await reader.lacks(Absence.NO_CONNECTION, str(gauge_port), "outer_diameter")
        await reader.reads(150)
        expected = {endpoint(port): True, endpoint(gauge_port): False}
        await eventually(lambda: reader.connections == expected)


async def test_the_product_tag_may_hold_a_name_or_a_number(tmp_path, free_port):
    port = free_port()
    flow = {"model": "flow.json", "pressure": "head"}
    lines = {name: line(port, product_tag={"node": node(name)}, flow=flow) for name in "abc"}
    tags = {"Speed": 1.0, "a": "Tube 16 \0\0", "b": 4711, "c": 1.5}
    async with Plc(port, tags), reading(config(tmp_path, **lines)) as reader:
        await reader.reads(1, "screw_speed")
        a, b, c = (reader.frame(name, reader.time_s()).product for name in "abc")
        assert (a, b, c.absence) == ("Tube 16", "4711", Absence.BAD)
        found = await diagnose(config(tmp_path, **lines), QUICK)
        assert [found[name][-1].verdict for name in "abc"] == ["note", "ok", "PROBLEM"]


async def test_lines_share_a_session_which_a_reload_keeps(tmp_path, free_port):
    port = free_port()
    other = line(port, {"endpoint": endpoint(port) + "/"})
    async with Plc(port) as plc:
        async with reading(config(tmp_path, a=line(port), b=other)) as reader:
            await eventually(lambda: plc.monitored() == 6)
            await reader.reads(150)
            [session] = plc.sessions
            await plc.add("Die", 90.0)
            pressures = {"head": head(), "die": head(node=node("Die"))}
            reader.reconfigure(config(tmp_path, a=line(port, pressures=pressures)))
            assert reader.now() == 150
            await reader.reads(90, "die")
            await eventually(lambda: plc.monitored() == 4)
            assert plc.sessions == [session]

            reader.reconfigure(config(tmp_path, a=line(port, {"security": "none"})))
            await reader.reads(150)
            assert len(plc.sessions) == 1
            assert plc.sessions != [session]
        await asyncio.sleep(0)
        assert (plc.sessions, plc.subscriptions) == ([], {})


def test_a_line_without_a_plc_is_refused_and_changes_nothing(tmp_path):
    started_s, reader = time.monotonic(), PlcReader(config(tmp_path, a=line(1)))
    with pytest.raises(UserError, match=r"lines\.b: .*plc:"):
        reader.reconfigure(config(tmp_path, b=line(1) | {"plc": None}))
    assert reader.frame("a", started_s).readings["head"].absence is Absence.WAITING


def test_a_line_on_the_simulator_is_known_as_simulated(tmp_path):
    simulated = line(1, pressures={"head": head(node="nsu=urn:extruder-sim;s=Pressure.Head")})
    reader = PlcReader(config(tmp_path, a=line(1), b=simulated))
    assert (reader.simulated("a"), reader.simulated("b")) == (False, True)


async def test_the_simulator_is_also_known_behind_a_namespace_index(tmp_path, free_port):
    port = free_port()
    inputs = {"screw_speed": {"node": "ns=2;s=Speed", "range": [0, 200]}}
    async with (
        Plc(port, {("Speed", 2): 80.0}, before=["urn:extruder-sim"]),
        reading(config(tmp_path, a=line(port, inputs=inputs, pressures={}))) as reader,
    ):
        await reader.reads(80, "screw_speed")
        assert reader.simulated("a")


async def test_a_reload_at_any_moment_of_a_session_replaces_it(tmp_path, free_port):
    port = free_port()
    old, new = (config(tmp_path, a=line(port, {"security": each})) for each in ("auto", "none"))
    async with Plc(port), reading(new) as reader:
        for turns in range(0, 200, 7):
            reader.reconfigure(old)
            for _ in range(turns):
                await asyncio.sleep(0)
            reader.reconfigure(new)
            await reader.reads(150)
