import csv
import io
from datetime import timedelta

import aiohttp
import pytest

from extruder_gateway.store.entries import StorageError

WEEK_S = 7 * 86_400


async def test_a_one_second_peak_survives_in_a_week(make_site):
    site = await make_site()
    site.rig.time -= timedelta(days=3)
    await site.rig.step(5, head=180.0)
    await site.rig.step(head=333.0)
    await site.rig.step(5, head=180.0)
    trend = await site.get("/api/lines/tube/trend", series="head.Measured", span_s=WEEK_S)
    assert max(filter(None, trend["high"]["head.Measured"])) == 333.0
    assert min(filter(None, trend["low"]["head.Measured"])) == 180.0


@pytest.mark.parametrize(
    "query",
    [
        {"series": "nothing", "span_s": 60},
        {"series": "head.Reason", "span_s": 60},
        {"series": ",".join(["head.Best"] * 7), "span_s": 60},
        {"series": "head.Best", "span_s": "1e30"},
        {"series": "head.Best", "span_s": "nan"},
        {"series": "head.Best", "span_s": 60, "end_s": "1e18"},
        {"series": "head.Best"},
    ],
)
async def test_a_trend_past_the_limits_is_refused(make_site, query):
    site = await make_site()
    assert (await site.client.get("/api/lines/tube/trend", params=query)).status == 400


async def test_the_download_has_a_row_for_each_cycle(make_site):
    site = await make_site(demo_controls=[])
    await site.rig.step(12, head=180.0)
    response = await site.client.get("/api/lines/tube/history.csv")
    rows = list(csv.DictReader(io.StringIO(await response.text("utf-8-sig"))))
    assert [float(row["head.Best"]) for row in rows] == [180.0] * 12
    assert response.headers["Content-Disposition"].startswith('attachment; filename="tube-')


async def test_a_download_holds_only_its_period(make_site):
    site = await make_site(demo_controls=[])
    site.rig.time = site.rig.time.replace(microsecond=0) - timedelta(days=3)
    start_s = site.rig.time.timestamp() + 10
    await site.rig.step(100)

    def download(**query):
        return site.client.get("/api/lines/tube/history.csv", params=query)

    whole = await download(start_s=start_s, end_s=start_s + 59.5)
    thinned = await download(start_s=start_s, end_s=start_s + 59.5, every_s=10)
    assert [len((await each.text()).splitlines()) - 1 for each in (whole, thinned)] == [60, 6]
    empty = await download(start_s=start_s - 500, end_s=start_s - 100)
    assert (empty.status, await empty.text()) == (404, "Nothing is recorded for that period.")
    assert (await download(start_s=start_s, end_s=start_s - 1)).status == 400


async def test_a_short_trend_has_each_cycle_and_a_gap_where_one_is_missing(make_site):
    site = await make_site()
    site.rig.time -= timedelta(seconds=300)
    for bar in (150.0, 151.0, 152.0, 153.0):
        await site.rig.step(head=bar)
        site.rig.time += timedelta(seconds=bar == 151.0)
    trend = await site.get("/api/lines/tube/trend", series="head.Measured", span_s=600)
    assert trend["high"]["head.Measured"] == [150, 151, None, 152, 153]


async def test_a_download_cut_short_by_the_disk_does_not_look_whole(make_site, monkeypatch):
    async def failing(*_):
        yield b"time\r\n"
        yield b"2026-03-01T14:05:09Z\r\n"
        raise StorageError("The disk is failing.")

    site = await make_site(demo_controls=[])
    monkeypatch.setattr(site.rig.store, "export", failing)
    with pytest.raises(aiohttp.ClientError):
        await (await site.client.get("/api/lines/tube/history.csv")).read()
