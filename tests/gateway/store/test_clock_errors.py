from datetime import UTC, datetime, timedelta

import pytest

from testbed.commands import export

START = datetime(2024, 5, 4, tzinfo=UTC)
HOUR, YEAR = 3600, 365 * 86_400


async def record(rig, stretches):
    """Each is a number of rows, the clock's error, and perhaps a shutdown before it, in seconds.
    Returns the true times."""
    truth, now = [], START
    for rows, error_s, *shutdown_s in stretches:
        now += timedelta(seconds=sum(shutdown_s))
        rig.time = now + timedelta(seconds=error_s)
        await rig.step(rows)
        truth += [now + timedelta(seconds=second) for second in range(rows)]
        now += timedelta(seconds=rows)
    return truth


def times(rows):
    return [datetime.fromisoformat(row["time"]) for row in rows]


@pytest.mark.parametrize(
    "stretches",
    [
        pytest.param([(20, 0), (4, YEAR), (20, 0)], id="a year ahead"),
        pytest.param([(20, 0), (4, -YEAR), (20, 0)], id="a year behind"),
        pytest.param([(20, 0), (4, 20), (20, 0)], id="seconds ahead"),
        pytest.param([(5, 0), (90, HOUR), (5, 0)], id="ahead for most of the time"),
        pytest.param([(4, YEAR), (20, 0)], id="ahead at first"),
        pytest.param([(90, 90 * YEAR), (5, 0)], id="in the future until just now"),
        pytest.param([(20, 0), (4, -50 * YEAR)], id="behind at last"),
        pytest.param([(4, YEAR), (20, 0), (4, YEAR), (20, 0)], id="twice"),
        pytest.param([(20, 0), (4, YEAR), (4, -YEAR), (20, 0)], id="both ways"),
        pytest.param([(20, 0), (4, YEAR, HOUR), (20, 0)], id="ahead after a shutdown"),
        pytest.param([(20, 0), (4, -YEAR, HOUR), (20, 0)], id="behind after a shutdown"),
        pytest.param([(20, 0), (4, YEAR), (4, YEAR, HOUR), (20, 0)], id="across a shutdown"),
        pytest.param([(20, 0), (4, 0, YEAR), (20, 0, HOUR)], id="only shutdowns"),
    ],
)
async def test_an_export_has_the_true_times(make_rig, stretches):
    rig = await make_rig()
    truth = await record(rig, stretches)
    rows = export(rig)
    assert times(rows) == truth
    errors_s = [error_s for count, error_s, *_ in stretches for _ in range(count)]
    assert [-float(row["time_shift_s"] or 0) for row in rows] == errors_s
    assert times(export(rig, "--every", 3)) == truth[::3]


async def test_a_range_is_picked_by_the_true_times(make_rig):
    rig = await make_rig()
    truth = await record(rig, [(20, 0), (4, YEAR), (20, 0)])
    assert times(export(rig, "--from", truth[22], "--to", truth[30])) == truth[22:31]


@pytest.mark.parametrize("error_s", [YEAR, -HOUR, 20])
async def test_trends_and_series_have_the_true_times(make_rig, error_s):
    rig = await make_rig()
    truth = await record(rig, [(250, 0), (250, error_s), (250, 0)])
    for newest_first, expected in ((False, truth[240:640]), (True, truth[700:300:-1])):
        points = await rig.store.series(
            "tube", "Heartbeat", truth[240], truth[700], limit=400, newest_first=newest_first
        )
        assert [point.time for point in points] == expected
    for buckets in (5, 375):
        trend = await rig.store.trend("tube", ["Heartbeat"], truth[0], truth[-1], buckets)
        beats = trend.high["Heartbeat"]
        assert beats == sorted(set(beats) - {None})
        assert beats[-1] == 750
