from datetime import timedelta

import pytest
from asyncua import ua

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.opcua.stack import limits
from tests.gateway.opcua.server.clients import refused


@pytest.fixture
async def recorded(serve):
    """An HMI, and the time of each second in which p3 read 0, 1, ... 9 bar."""
    served = await serve()
    times = []
    for bar in range(10):
        await served.rig.step(p3=float(bar))
        times.append(served.rig.live_lines.lines["tube"].latest.time)
    await served.rig.step(p3=NoReading(Absence.NO_CONNECTION, "the PLC is off"))
    return await served.connect(), times


async def pages(node, start, end, count):
    never = ua.get_win_epoch()
    details = ua.ReadRawModifiedDetails(False, start or never, end or never, count, False)
    found, point = [], None
    while not found or point:
        result = await node.history_read(details, point)
        found.append([value.Value.Value for value in result.HistoryData.DataValues])
        point = result.ContinuationPoint
    return found


async def test_history_has_values_statuses_times_and_types(recorded):
    hmi, times = recorded
    stored = await hmi.tag("p3.Measured").read_raw_history(times[8], return_bounds=False)
    assert [(one.Value.Value, one.StatusCode.name) for one in stored] == [
        (8.0, "Good"),
        (9.0, "Good"),
        (None, "BadNoCommunication"),
    ]
    assert stored[0].SourceTimestamp == times[8]
    for name in ("State", "Alarms", "InTrainingRange", "Heartbeat"):
        (last,) = await hmi.tag(name).read_raw_history(numvalues=1)
        assert last.Value == (await hmi.tag(name).read_data_value()).Value


async def test_ranges_and_pages_follow_the_standard(recorded, monkeypatch):
    hmi, times = recorded
    node = hmi.tag("p3.Measured")
    assert await pages(node, times[1], times[4], 0) == [[1, 2, 3]]
    assert await pages(node, times[4], times[1], 0) == [[4, 3, 2]]
    assert await pages(node, times[4], times[4], 0) == [[4]]
    assert await pages(node, times[1], times[6], 2) == [[1, 2], [3, 4], [5]]
    assert await pages(node, times[6], times[2], 2) == [[6, 5], [4, 3]]
    assert await pages(node, times[1], None, 3) == [[1, 2, 3]]
    assert await pages(node, None, times[5], 3) == [[5, 4, 3]]
    assert await pages(node, times[0] - timedelta(days=1), times[0], 0) == [[]]
    monkeypatch.setattr(limits, "HISTORY_VALUES_PER_NODE", 2)
    assert await pages(node, times[1], times[4], 0) == [[1, 2], [3]]
    assert await pages(node, times[1], None, 3) == [[1, 2], [3]]


@pytest.mark.parametrize("page", [1, 2, 100])
async def test_bounding_values_follow_the_standard(recorded, monkeypatch, page):
    monkeypatch.setattr(limits, "HISTORY_VALUES_PER_NODE", page)
    hmi, times = recorded

    async def read(start, end, count=0):
        """Times are in seconds. A bound that does not exist is given as its time, in a list."""
        at = [
            ua.get_win_epoch() if s is None else times[0] + timedelta(seconds=s)
            for s in (start, end)
        ]
        details = ua.ReadRawModifiedDetails(False, *at, count, True)
        values, point = [], None
        while not values or point:
            result = await hmi.tag("Heartbeat").history_read(details, point)
            values += result.HistoryData.DataValues
            point = result.ContinuationPoint
        seconds = [(value.SourceTimestamp - times[0]).total_seconds() for value in values]
        missing = [value.StatusCode.name == "BadBoundNotFound" for value in values]
        return [[s] if is_missing else s for s, is_missing in zip(seconds, missing, strict=True)]

    assert await read(1, 3) == await read(1.5, 2.5) == [1, 2, 3]
    assert await read(3, 1) == await read(2.5, 1.5) == [3, 2, 1]
    assert await read(2, 2) == await read(2.5, 2.5) == [2, 3]
    assert await read(-5, 1) == [[-5], 0, 1]
    assert await read(1, -5) == [1, 0, [-5]]
    assert await read(8.5, 20.0001) == [8, 9, 10, [20.0001]]
    assert await read(20, 9) == [[20], 10, 9]
    assert await read(-9, -5) == [[-9], 0]
    assert await read(20, 30) == [10, [30]]
    assert await read(1.5, None, 3) == [1, 2, 3]
    assert await read(9, None, 5) == [9, 10, [11]]
    assert await read(None, 20, 3) == [[20], 10, 9]
    assert await read(None, 1, 5) == [1, 0, [-1]]


async def test_what_cannot_be_read_is_refused_by_name(recorded):
    hmi, times = recorded
    with refused("BadHistoryOperationUnsupported"):
        await hmi.tag("Commands.Result").read_raw_history()
    with refused("BadNodeIdUnknown"):
        await hmi.tag("p9.Best").read_raw_history()
    details = ua.ReadRawModifiedDetails(False, times[0], times[5], 0, False)
    for point in (b"x", b"\x7f" * 12):
        result = await hmi.tag("p3.Best").history_read(details, point)
        assert result.StatusCode.name == "BadContinuationPointInvalid"
    result = await hmi.tag("p3.Best").history_read(ua.ReadProcessedDetails())
    assert result.StatusCode.name == "BadHistoryOperationUnsupported"
