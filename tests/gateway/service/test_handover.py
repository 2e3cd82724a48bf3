"""Renames and removals, by a reload and by a restart."""

from datetime import timedelta

import pytest
import yaml

from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.values import Health
from extruder_gateway.service.handover import successors
from testbed.rig import CONFIG, TUBE_CONFIG, TUBE_READINGS

BAD = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")
CALM = {"p3": 200.0, "head": 150.0, "die": 150.0}


@pytest.fixture(params=["reload", "restart"])
def change(request, make_rig):
    async def to(rig, text):
        if request.param == "reload":
            await rig.reload(text)
            return rig
        await rig.close()
        new = await make_rig(text)
        new.readings = rig.readings
        await new.step()
        return new

    return to


def lines(**by_name):
    """Each is the default line, on the PLC with that port."""
    line = yaml.safe_load(CONFIG)["lines"]["tube"]
    plcs = {name: {"endpoint": f"opc.tcp://127.0.0.1:{port}"} for name, port in by_name.items()}
    document = {"lines": {name: line | {"plc": plc} for name, plc in plcs.items()}}
    return yaml.safe_dump(document, sort_keys=False)


def alarms(rig, line="tube"):
    return {alarm.name: alarm for alarm in rig.live_lines.lines[line].latest.result.alarms}


async def latched(make_rig, text=CONFIG):
    rig = await make_rig(text)
    await rig.step(2, head=400.0)
    await rig.step(**CALM)
    return rig


async def acknowledge(rig, alarm, line="tube"):
    await rig.action_runner.perform("anna", line, "Acknowledge", {"alarm": alarm})
    await rig.step()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a": "1"}, {"b": "1"}, {"a": "b"}),
        ({"a": "1"}, {"a": "2"}, {"a": "a"}),
        ({"a": "1"}, {"b": "2"}, {}),
        ({"a": None}, {"b": None}, {}),
        ({"a": "1", "b": "2"}, {"a": "2", "b": "1"}, {"a": "b", "b": "a"}),
        ({"a": "1", "b": "2"}, {"a": "2"}, {"b": "a"}),
        ({"a": "1"}, {"a": "2", "b": "1"}, {"a": "b"}),
        ({"a": "1", "b": "1"}, {"b": "1"}, {"b": "b"}),
    ],
)
def test_the_address_decides_who_follows_and_failing_that_the_name(old, new, expected):
    assert successors(old, new) == expected


async def test_a_renamed_pressure_keeps_its_latch_mark_and_shelf(make_rig, change):
    rig = await latched(make_rig)
    await rig.action_runner.perform("anna", "tube", "TakeOutOfService", {"pressure": "p3"})
    shelf = {"alarm": "TransducerSuspect:head", "minutes": 30}
    await rig.action_runner.perform("anna", "tube", "Shelve", shelf)
    raised_s = alarms(rig)["HighPressure:head"].raised_s
    rig = await change(rig, CONFIG.replace("head:", "die:").replace("p3:", "head:"))
    assert alarms(rig)["HighPressure:die"].raised_s == raised_s
    assert "HighPressure:head" not in alarms(rig)
    assert rig.value("head.Health").value == Health.CheckFunction
    assert rig.value("die.Health").value == Health.Normal
    assert [shelf.subject for shelf in rig.live_lines.lines["tube"].latest.result.shelves] == [
        "die"
    ]
    records = [(e.alarm, e.change) for e in await rig.store.alarms() if "High" in e.alarm]
    assert records[:2] == [("HighPressure:die", "raised"), ("HighPressure:head", "moved")]
    await rig.step(62)
    assert "HighPressure:die" not in alarms(rig)


async def test_a_latch_follows_its_tag_when_only_the_nodes_are_swapped(make_rig, change):
    swapped = CONFIG.replace("s=P3", "s=_").replace("s=Head", "s=P3").replace("s=_", "s=Head")
    rig = await change(await latched(make_rig), swapped)
    assert list(alarms(rig)) == ["HighPressure:p3"]


HEAD = '      head: {node: "ns=2;s=Head", range: [0, 500], alarm_high: 350}\n'


@pytest.mark.parametrize("was_acknowledged", [False, True])
@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (CONFIG.replace(HEAD, ""), "head", "This pressure"),
        (CONFIG.replace(HEAD, HEAD.replace(", alarm_high: 350", "")), "head", "Its alarm_high"),
        (CONFIG.replace("head:", "die:").replace("s=Head", "s=Die"), "head", "This pressure"),
        (CONFIG.replace(HEAD, "").replace("p3:", "head:"), "former_head", "This pressure"),
    ],
    ids=["removed", "no limit", "another name and tag", "its name is taken"],
)
async def test_an_alarm_that_lost_its_pressure_stands_until_acknowledged(
    make_rig, change, text, name, words, was_acknowledged
):
    rig, name = await latched(make_rig), f"HighPressure:{name}"
    if was_acknowledged:
        await acknowledge(rig, "HighPressure:head")
    rig = await change(rig, text)
    rig = await change(rig, text.replace("[0, 80]", "[0, 90]"))
    await rig.step(70)
    assert rig.value("Alarms").value == name
    assert not alarms(rig)[name].acknowledged
    assert alarms(rig)[name].message.count(f"{words} has since left the config") == 1
    assert "cleared" not in [entry.change for entry in await rig.store.alarms()]
    await acknowledge(rig, name)
    assert alarms(rig) == {}


async def test_an_unmonitored_pressure_is_not_silenced_by_removing_it(make_rig, change):
    rig = await make_rig()
    await rig.step(90, head=BAD)
    assert {"PressureUnmonitored:head", "TransducerFailed:head"} <= set(alarms(rig))
    rig = await change(rig, CONFIG.replace(HEAD, ""))
    assert list(alarms(rig)) == ["PressureUnmonitored:head"]


async def test_an_estimated_overpressure_is_not_silenced_by_a_rename(make_rig, change):
    rig = await make_rig()
    await rig.step()
    raised = rig.live_lines.lines["tube"].cycle.state.alarms
    raised.report(0.0, AlarmKind.HighPressureEstimated, "head", "Over.", off_delay_s=30)
    await rig.step(**CALM)
    rig = await change(rig, CONFIG.replace("head:", "die:"))
    await rig.step(5, die=BAD)
    await rig.step(40)
    assert not alarms(rig)["HighPressureEstimated:die"].acknowledged


async def test_a_pressure_that_returns_takes_its_alarm_back(make_rig, change):
    rig = await change(await latched(make_rig), CONFIG.replace(HEAD, ""))
    rig = await change(rig, CONFIG)
    await rig.step(30)
    assert list(alarms(rig)) == ["HighPressure:head"]
    await rig.step(32)
    assert alarms(rig) == {}


async def test_a_renamed_line_keeps_everything_also_when_renamed_back(make_rig, change):
    rig = await make_rig(TUBE_CONFIG)
    await rig.step(120, **TUBE_READINGS)
    await rig.action_runner.perform(
        "anna", "tube", "EnterTimedCatch", {"grams": 300, "seconds": 30}
    )
    await rig.action_runner.perform("anna", "tube", "SelectProduct", {"product": "thick"})
    await rig.step(2, head=400.0)
    await rig.step(head=150.0)
    total_m = rig.value("tube.TotalLength").value
    for name in ("pipe", "tube"):
        rig = await change(rig, TUBE_CONFIG.replace("\n  tube:", f"\n  {name}:"))
        await rig.step(5)
        assert list(alarms(rig, name)) == ["HighPressure:head"]
        assert rig.value("product.Name", name).value == "thick"
        assert rig.value("flow.Mass", name).value == pytest.approx(36)
        assert rig.value("tube.TotalLength", name).value > total_m
        total_m = rig.value("tube.TotalLength", name).value


async def test_lines_that_swap_names_keep_their_own_state(make_rig, change):
    rig = await make_rig(lines(a=1, b=2))
    await rig.action_runner.perform("anna", "a", "TakeOutOfService", {"pressure": "p3"})
    rig = await change(rig, lines(a=2, b=1))
    healths = [rig.value("p3.Health", name).value for name in "ab"]
    assert healths == [Health.Normal, Health.CheckFunction]


async def test_a_removed_lines_alarm_moves_to_another_line_once(make_rig, change):
    rig = await latched(make_rig, lines(a=1, b=2))
    rig = await change(rig, lines(b=2))
    assert set(alarms(rig, "b")) == {"HighPressure:head", "HighPressure:a/head"}
    rig = await change(rig, lines(c=3))
    await rig.step(70)
    assert set(alarms(rig, "c")) == {"HighPressure:a/head", "HighPressure:b/head"}
    assert 'line, "a", has since left' in alarms(rig, "c")["HighPressure:a/head"].message
    for name in list(alarms(rig, "c")):
        await acknowledge(rig, name, "c")
    rig = await change(rig, lines(c=3))
    assert alarms(rig, "c") == {}


async def test_a_line_removed_long_ago_does_not_displace_one_that_takes_its_address(make_rig):
    rig = await make_rig(lines(a=1, b=2))
    await rig.action_runner.perform("anna", "a", "TakeOutOfService", {"pressure": "p3"})
    await rig.reload(lines(a=1))
    rig.time += timedelta(days=30)
    await rig.reload(lines(a=2))
    assert rig.value("p3.Health", "a").value == Health.CheckFunction


async def test_a_start_that_ends_before_its_first_cycle_after_a_rename_loses_nothing(make_rig):
    rig = await latched(make_rig, lines(a=1))
    await rig.step(40)
    await rig.close()
    await (await make_rig(lines(b=1))).close()
    rig = await make_rig(lines(b=1))
    await rig.step()
    assert list(alarms(rig, "b")) == ["HighPressure:head"]
