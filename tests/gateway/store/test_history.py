import math
import random
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.values import Kind, Output, Status, Value
from extruder_gateway.store import pruning, records
from extruder_gateway.store.layout import RowLayout, read_layout, read_marks
from testbed.rig import CONFIG

SECOND = timedelta(seconds=1)
WITH_P1 = CONFIG.replace("      p3:", '      p1: {node: "ns=2;s=P1", range: [0, 900]}\n      p3:')


@given(reading=st.floats(), total=st.floats(0, 1e12), count=st.integers(0, 2**40), text=st.text())
def test_any_row_comes_back(reading, total, count, text):
    outputs = [
        Output("total", Kind.NUMBER, "", decimals=1),
        Output("text", Kind.TEXT, ""),
        Output("count", Kind.COUNT, ""),
        Output("lost", Kind.NUMBER, "", range=(0, 1)),
    ]
    values = [Value(total, Status.Uncertain), Value(text), Value(count)]
    values.append(Value(None, Status.BadSensorFailure))
    packed = RowLayout("tube", ["p"], outputs).pack({"p": reading}, values, False)
    layout = read_layout(packed.layout.text)
    numbers, marks = layout.unpack(packed.numbers), read_marks(packed.marks)
    values[0] = Value(round(total, 1), Status.Uncertain)
    assert [layout.value(index, numbers, marks) for index in range(4)] == values
    if abs(reading) < 1e38:
        assert layout.reading("p", numbers) == pytest.approx(reading, rel=1e-6)
    elif not math.isfinite(reading):
        assert layout.reading("p", numbers) is None


async def test_a_series_has_its_statuses_in_either_direction(make_rig):
    rig = await make_rig()
    await rig.step(p3=123.456)
    start = rig.live_lines.lines["tube"].latest.time
    await rig.step(p3=NoReading(Absence.BAD, "no such tag"))
    await rig.step(2, p3=99.0)
    points = await rig.store.series("tube", "p3.Measured", start, start + 2 * SECOND, limit=9)
    assert [point.time for point in points] == [start, start + SECOND, start + 2 * SECOND]
    assert points[0].value == Value(123.46)
    assert points[1].value == Value(None, Status.BadSensorFailure)
    last = await rig.store.series("tube", "Heartbeat", start, rig.time, limit=2, newest_first=True)
    assert [point.value.value for point in last] == [4, 3]
    assert await rig.stored("screw_speed") == [60] * 4
    assert await rig.stored("no such thing") == await rig.stored(line="pipe") == []


async def test_rows_follow_a_cursor_across_a_restart_and_a_clock_step(make_rig):
    rig = await make_rig()
    await rig.step(3)
    cursor = rig.live_lines.lines["tube"].latest.number - 1
    rig.store.save_cursor("broker", cursor)
    await rig.close()
    rig = await make_rig()
    rig.time -= timedelta(days=400)
    await rig.step(3)
    rows = await rig.store.rows_after(rig.store.cursor("broker"), 3)
    assert [row.number - cursor for row in rows] == [1, 2, 3]
    assert [row.values[-2].value for row in rows] == [3, 4, 5]
    assert rows[0].readings["p3"] == 200


async def test_history_stays_readable_when_a_reload_changes_the_outputs(make_rig):
    rig = await make_rig()
    start = rig.time - SECOND
    await rig.step(90)
    rig.readings |= {"p1": 500.0, "p3": 210.0}
    await rig.reload(WITH_P1)
    await rig.step(299)
    assert await rig.stored("p3.Best") == [200] * 90 + [210] * 300
    assert await rig.stored("p1.Best") == [500] * 300
    trend = await rig.store.trend("tube", ["p1.Best", "p3.Best"], start, rig.time, 1)
    assert trend.low == {"p1.Best": [500], "p3.Best": [200]}
    assert trend.high == {"p1.Best": [500], "p3.Best": [210]}
    text = b"".join([chunk async for chunk in rig.store.export(rig.config, "tube", None, None)])
    assert {line.count(b",") for line in text.splitlines()} == {text.split()[0].count(b",")}


async def test_a_trend_keeps_every_peak_in_its_range_and_none_outside(make_rig):
    rig, chance = await make_rig(), random.Random(1)
    rig.time = start = rig.time.replace(microsecond=0)
    truth = [round(chance.uniform(0, 300), 2) for _ in range(900)]
    for reading in truth:
        rig.readings["p3"] = reading
        await rig.line_runner.step(rig.clock_s, rig.time)
        rig.clock_s, rig.time = rig.clock_s + 1, rig.time + SECOND
    await rig.store.flush()
    for _ in range(60):
        first, last = sorted(chance.sample(range(900), 2))
        within = start + first * SECOND, start + last * SECOND
        trend = await rig.store.trend("tube", ["p3.Measured"], *within, chance.choice([1, 5, 600]))
        assert max(filter(None, trend.high["p3.Measured"])) == max(truth[first : last + 1])
        assert min(filter(None, trend.low["p3.Measured"])) == min(truth[first : last + 1])


async def test_a_trend_shows_an_outage_as_a_gap(make_rig):
    rig = await make_rig()
    rig.time = start = rig.time.replace(microsecond=0)
    await rig.step(90)
    rig.time = start + timedelta(hours=2)
    await rig.step(200, p3=300.0)
    trend = await rig.store.trend("tube", ["p3.Best"], start, start + timedelta(hours=3), 3)
    assert trend.high["p3.Best"] == [200, None, 300]


async def test_old_history_goes_but_a_clock_step_deletes_nothing(make_rig):
    rig = await make_rig(history={"days": 300 / 86400})
    await rig.step(200)
    rig.time += timedelta(days=4000)
    await rig.step(90)
    assert await rig.stored() == list(range(1, 291))
    await rig.step(700)
    kept = await rig.stored()
    assert 300 <= len(kept) <= 420
    assert kept[-1] == 990


async def test_the_file_levels_off_at_its_size_and_shrinks_to_a_lower_one(make_rig):
    rig = await make_rig(history={"max_size_mb": 2})
    path = rig.config.state_dir / "history.db"
    for _ in range(16):
        await rig.step(1000)
    await rig.close()
    assert 1.8e6 < path.stat().st_size < 2.3e6
    rig = await make_rig(history={"max_size_mb": 1})
    await rig.step(5)
    kept = await rig.stored()
    await rig.close()
    assert path.stat().st_size < 1.05e6
    assert len(kept) > 3000
    assert max(kept) == 16_005


async def test_a_nearly_full_disk_is_an_alarm_and_costs_no_small_history(make_rig, monkeypatch):
    rig = await make_rig()
    with monkeypatch.context() as patch:
        patch.setattr(pruning, "RESERVE_BYTES", 10**18)
        await rig.step(200)
        await rig.step()
        assert rig.value("Alarms").value == "StorageFailed"
    await rig.step()
    assert rig.store.problem is None
    assert len(await rig.stored()) == 202


async def test_records_are_bounded_by_count_and_by_age(make_rig, monkeypatch):
    monkeypatch.setitem(records.MOST_ROWS, "audit", 3)
    rig = await make_rig(history={"record_days": 100 / 86400})
    for note in "abcde":
        await rig.action_runner.perform("anna", "tube", "RecordDieChange", {}, note)
    await rig.step()
    assert [entry.note for entry in await rig.store.audit()] == ["e", "d", "c"]
    await rig.step(200)
    await rig.close()
    rig = await make_rig(history={"record_days": 100 / 86400})
    await rig.step()
    assert await rig.store.audit() == []


async def test_jitter_leaves_no_false_gap_in_a_trend(make_rig):
    rig, chance = await make_rig(), random.Random(2)
    start = rig.time
    for second in range(120):
        await rig.line_runner.step(second, start + (second + chance.uniform(-0.2, 0.2)) * SECOND)
    await rig.store.flush()
    trend = await rig.store.trend("tube", ["p3.Best"], start, start + 100 * SECOND)
    assert set(trend.high["p3.Best"]) == {200}
