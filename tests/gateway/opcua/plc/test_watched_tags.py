import time

from extruder_gateway.core.frame import Absence
from extruder_gateway.opcua.plc.diagnosis import Verdict, diagnose
from extruder_gateway.opcua.plc.reader import PlcReader
from testbed.plc import Plc, config, head, line, node, reading


async def test_numbers_and_flags_are_read_and_only_a_clear_clash_of_units_is_refused(
    tmp_path, free_port
):
    watched = {
        "zone": {"node": node("Zone"), "unit": "°C"},
        "oven": {"node": node("Zone"), "unit": "°F"},
        "plain": {"node": node("Zone")},
        "power": {"node": node("Power"), "unit": "kW"},
        "pump": {"node": node("Pump")},
    }
    async with Plc(port := free_port()) as plc:
        await plc.add("Zone", 201.0, "°C")
        await plc.add("Power", 12, "KW")
        await plc.add("Pump", True)
        async with reading(config(tmp_path, a=line(port, watched=watched))) as reader:
            for name, value in {"zone": 201, "plain": 201, "power": 12, "pump": 1}.items():
                await reader.reads(value, name)
            await reader.lacks(Absence.BAD, "gives it in °C", "oven")
            await plc.set("Zone", 201.0, status=0x40900000)
            await reader.lacks(Absence.BAD, "UncertainLastUsableValue", "zone")


def test_a_watched_tag_that_runs_on_does_not_hide_a_plc_in_stop(tmp_path):
    reader = PlcReader(config(tmp_path, a=line(4840, watched={"clock": {"node": node("Clock")}})))
    [source] = reader.sources["a"]
    source.link.outage = lambda now_s: None
    for point in source.points:
        point.approve({})
    for second in range(90):
        for point in source.signals.values() if second < 60 else ():
            point.accept(50.0 + second % 2, 0, second)
        source.watched["clock"].accept(float(second), 0, second)
        readings = reader.frame("a", second).readings
    assert {each.absence for each in readings.values()} == {Absence.NO_CONNECTION}


async def test_check_does_not_wait_long_for_a_misspelt_tag(tmp_path, free_port):
    async with Plc(port := free_port()):
        misspelt = line(port, pressures={"head": head(node=node("Haed"))})
        started_s = time.monotonic()
        found = await diagnose(config(tmp_path, a=misspelt))
    assert time.monotonic() - started_s < 8
    [problem] = [finding for finding in found["a"] if finding.verdict is Verdict.PROBLEM]
    assert "has no tag" in problem.text
