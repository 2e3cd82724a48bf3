from datetime import timedelta
from functools import partial

import pytest
import yaml

from extruder_gateway.errors import UserError
from testbed.commands import command, export
from testbed.rig import CONFIG, Rig


def tag(node, **more):
    return {"node": f"ns=2;s={node}", "range": [0, 500], **more}


def line(host=1, **pressures):
    plc = {"endpoint": f"opc.tcp://127.0.0.{host}:4840"}
    return {"plc": plc, "inputs": {"screw_speed": tag("Speed")}, "pressures": pressures}


@pytest.fixture
def record(make_rig):
    """One cycle of each config in turn. A pressure reads its node's number, as the PLC gave it."""

    async def run(*configs):
        rig = await make_rig(lines=configs[0])
        rig.frame = partial(plc_frame, rig)
        for lines in configs:
            await rig.reload(lines=lines)
        return rig

    return run


def plc_frame(rig, name, now_s):
    config = rig.config.lines[name]
    rig.readings["screw_speed"] = float(config.plc.endpoint.split(".")[-1].split(":")[0])
    for pressure in config.pressures:
        given = config.tags[pressure]
        rig.readings[pressure] = given.from_plc.to_standard(float(given.config.node[7:]))
    return Rig.frame(rig, name, now_s)


def column(rows, name):
    return [row[name] and round(float(row[name]), 2) for row in rows]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param([{"a": 1}, {"b": 1}, {"c": 1}], {"c": [1, 1, 1]}, id="renamed twice"),
        pytest.param([{"a": 1}, {"b": 1}, {"a": 1}], {"a": [1, 1, 1]}, id="and back"),
        pytest.param([{"a": 1}, {"a": 2}, {"b": 2}], {"b": [1, 2, 2]}, id="moved, renamed"),
        pytest.param([{"a": 1}, {"b": 1}, {"b": 2}], {"b": [1, 1, 2]}, id="renamed, moved"),
        pytest.param(
            [{"a": 1, "b": 2}, {"a": 2, "b": 1}], {"a": [2, 2], "b": [1, 1]}, id="swapped"
        ),
        pytest.param([{"a": 1}, {"a": 2, "b": 1}], {"a": ["", 2], "b": [1, 1]}, id="name reused"),
        pytest.param(
            [{"a": 1, "b": 2}, {"a": 2}], {"a": [2, 2], "former_a": [1, ""]}, id="name taken over"
        ),
        pytest.param([{"a": 1}, {"b": 2}], {"a": [1, ""], "b": ["", 2]}, id="replaced"),
        pytest.param(
            [{"a": 1, "b": 1}, {"a": 1}], {"a": [1, 1], "b": [1, ""]}, id="one node twice"
        ),
    ],
)
async def test_a_pressure_keeps_its_history(record, steps, expected):
    rig = await record(*({"tube": line(**{n: tag(at) for n, at in s.items()})} for s in steps))
    rows = export(rig)
    for name, values in expected.items():
        assert column(rows, name) == column(rows, f"{name}.Measured") == values
        assert await rig.stored(f"{name}.Measured") == [value for value in values if value]
    assert {name[:-7] for name in rows[0] if name.endswith(".Health")} == expected.keys()


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param([{"a": 1}, {"b": 1}], {"a": [1, 1], "b": [1, 1]}, id="renamed"),
        pytest.param([{"a": 1}, {"a": 2}, {"b": 2}], {"b": [1, 2, 2]}, id="new address, renamed"),
        pytest.param([{"a": 1, "b": 2}, {"a": 2, "b": 1}], {"a": [2, 2]}, id="swapped"),
        pytest.param([{"a": 1, "b": 2}, {"b": 2}], {"a": [1], "b": [2, 2]}, id="removed"),
        pytest.param([{"a": 1, "b": 2}, {"a": 2}], {"a": [2, 2], "former_a": [1]}, id="taken over"),
        pytest.param([{"a": 1, "b": 1}, {"a": 1}], {"a": [1, 1], "b": [1]}, id="one PLC twice"),
    ],
)
async def test_a_line_keeps_its_history(record, steps, expected):
    rig = await record(*({name: line(host) for name, host in step.items()} for step in steps))
    for name, values in expected.items():
        assert column(export(rig, "--line", name), "screw_speed") == values
    with pytest.raises(UserError, match="--line"):
        export(rig, "--line", "never")


async def test_new_names_count_before_the_service_has_seen_them(record):
    rig = await record({"tube": line(head=tag(7))})
    await rig.action_runner.perform("anna", "tube", "RecordDieChange", {})
    rig.path.write_text(yaml.safe_dump({"lines": {"pipe": line(melt=tag(7))}}))
    assert column(export(rig), "melt") == [7]
    assert len(export(rig, "--what", "audit", "--line", "pipe")) == 1
    said = command("export", rig.path, "--out", rig.path.with_name("out.csv"))
    assert "recorded as head is read as melt" in said


async def test_lines_that_swapped_names_do_not_share_their_records(record):
    rig = await record({"a": line(1), "b": line(2)}, {"a": line(2), "b": line(1)})
    for name in "ab":
        await rig.action_runner.perform("anna", name, "RecordDieChange", {})
    assert [row["line"] for row in export(rig, "--what", "audit", "--line", "a")] == ["a"]


async def test_a_long_trend_crosses_a_rename(make_rig):
    rig = await make_rig()
    start = rig.time - timedelta(hours=1)
    await rig.step(200, melt=120.0)
    await rig.reload(CONFIG.replace("tube:", "pipe:").replace("head:", "melt:"))
    await rig.step(200)
    trend = await rig.store.trend("pipe", ["melt.Measured"], start, start + timedelta(days=1), 1)
    assert (trend.low, trend.high) == ({"melt.Measured": [120]}, {"melt.Measured": [150]})


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        pytest.param([tag(15), tag(15, unit="MPa")], [15, 15], id="corrected"),
        pytest.param([tag(15, unit="psi"), tag(15), tag(15, unit="MPa")], [15] * 3, id="twice"),
        pytest.param([tag(150), tag(15, unit="MPa")], [15, 15], id="another tag, another unit"),
        pytest.param(
            [tag(15), tag(15, unit="MPa"), tag(160)], [150, 150, 160], id="corrected, then moved"
        ),
        pytest.param([tag(10), tag(10, raw=[0, 100])], [50, 50], id="counts after all"),
        pytest.param(
            [tag(10, raw=[0, 100]), tag(10, raw=[0, 100], range=[0, 50], unit="MPa")],
            [5, 5],
            id="counts shown in another unit",
        ),
        pytest.param(
            [tag(10, raw=[0, 100]), tag(10, raw=[0, 100], range=[0, 700])],
            [50, 70],
            id="a transducer of another range",
        ),
    ],
)
async def test_readings_stay_true_when_their_scaling_changes(record, tags, expected):
    rig = await record(*({"tube": line(head=each)} for each in tags))
    assert column(export(rig), "head") == expected


@pytest.mark.parametrize(("rpm", "expected"), [(60.0, 15), (0.0, 150)])
async def test_a_tag_that_really_changed_its_unit_is_known_once_the_line_runs(
    make_rig, rpm, expected
):
    rig = await make_rig(lines={"tube": line(head=tag("Head"))})
    await rig.step(head=150.0)
    rig.readings |= {"screw_speed": rpm, "head": 110.0}
    await rig.reload(lines={"tube": line(head=tag("Head", unit="MPa"))})
    assert column(export(rig), "head") == [expected, 11]


async def test_a_unit_with_an_offset_is_corrected_too(make_rig):
    text = CONFIG.replace("motor_current", "melt_temperature").replace("80]", "800], unit: °C")
    rig = await make_rig(text)
    await rig.step(melt_temperature=392.0)
    rig.path.write_text(text.replace("°C", "°F"), encoding="utf-8")
    assert column(export(rig), "melt_temperature") == [392]
