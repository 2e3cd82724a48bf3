"""Finding last Tuesday."""

import asyncio
import csv
from datetime import datetime, timedelta

import pytest
from playwright.async_api import expect

from extruder_gateway.store.entries import AlarmEntry
from tests.gateway.web.plant import BROKEN, LINES, ZONE3, Plant, five_lines

LINE = LINES[0]
DRAWN = """() => {
  const { data = [], layout } = document.getElementById("trend-plot");
  const reading = data.find((trace) => trace.hovertemplate?.startsWith("Reading"));
  return { times: reading?.x.filter(Boolean) ?? [], range: layout?.xaxis.range };
}"""


async def shown_period(tab):
    return list(map(datetime.fromisoformat, (await tab.page.evaluate(DRAWN))["range"]))


async def drag_a_finger(tab, start, end):
    """Between two shares of the time axis."""
    box = await tab("#trend-plot .nsewdrag").bounding_box()
    browser = await tab.page.context.new_cdp_session(tab.page)
    steps = [("Start", start), ("Move", (start + end) / 2), ("Move", end), ("End", None)]
    for kind, share in steps:
        # At a finger's pace. Chromium takes the tap after a flick for a brake, and drops it.
        await asyncio.sleep(0.2)
        points = [{"x": box["x"] + share * box["width"], "y": box["y"] + 80}] if share else []
        await browser.send(
            "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
        )


async def test_an_old_failure_is_four_taps_away_and_its_csv_two_more(make_site, screen):
    site = await make_site(five_lines())
    rig, plant = site.rig, Plant(site.rig)
    rig.add_account()
    await plant.play(70, ago=timedelta(days=3))
    plant.forced[LINE] = {ZONE3: BROKEN}
    await plant.go_on(20)
    plant.forced[LINE] = {}
    await plant.go_on(70)
    failure = (await rig.store.alarms(LINE))[-1]
    failed = failure.time.astimezone().replace(tzinfo=None)
    for minute in range(450):
        time = rig.time + timedelta(minutes=minute)
        rig.store.record_alarm(AlarmEntry(time, LINE, "TransducerFailed:head", "raised", "Later."))

    async with plant.running():
        await screen.open(site.url)
        await screen(".tile", has_text=LINE).tap()
        await screen.press("Records")
        await screen.press("Failures")
        for rows in (200, 400):
            await expect(screen("dialog tbody tr")).to_have_count(rows)
            await screen("dialog tbody tr").last.scroll_into_view_if_needed()
            await screen("dialog").evaluate("(dialog) => dialog.scrollBy(0, 500)")
        await screen("dialog tr", has_text=ZONE3).get_by_role("link").tap()

        await expect(screen("#trend-subject")).to_have_value(ZONE3)
        await expect(screen("#trend-plot")).to_be_in_viewport(ratio=1)
        await screen.page.wait_for_function(f"() => ({DRAWN})().times.length > 0")
        times = list(map(datetime.fromisoformat, (await screen.page.evaluate(DRAWN))["times"]))
        assert times[0] < failed < times[-1]
        assert len(times) == pytest.approx(120 - 20, abs=2)

        await screen.press("Download")
        async with screen.page.expect_download() as download:
            await screen.sign_in()
        with (await (await download.value).path()).open(encoding="utf-8-sig") as file:
            health = [row[f"{ZONE3}.Health"] for row in csv.DictReader(file)]
        assert len(health) == pytest.approx(120, abs=1)
        assert {"Normal", "Failure"} <= set(health)

        await screen.press("1 wk")
        await screen.press("1 min")
        start, end = await shown_period(screen)
        assert abs(start + (end - start) / 2 - failed) < timedelta(seconds=2)

        await screen("#trend-plot").scroll_into_view_if_needed()
        await drag_a_finger(screen, 0.25, 0.75)
        await expect(screen("#trend-spans [aria-pressed=true]")).to_have_count(0)
        zoomed = await shown_period(screen)
        assert [(t - start).seconds for t in zoomed] == pytest.approx([15, 45], abs=2)

        await screen.press("Go to date")
        await screen.submit(at="2020-02-04T10:30")
        await expect(screen("#trend-past")).to_contain_text("2020-02-04 10:30")
        await expect(screen("#trend-legend")).to_contain_text("Nothing is recorded")
        await screen.press("Now")
        await expect(screen("#trend-past")).to_be_hidden()


async def test_the_trend_shows_at_once_what_was_done_elsewhere(make_site, tab):
    site = await make_site(five_lines())
    plant = Plant(site.rig)
    await plant.play(90)
    async with plant.running():
        await tab.open(f"{site.url}/#/line/{LINE}")
        await tab("#trend-subject").select_option("tube.WeightPerMetre")
        await expect(tab("#trend-legend")).to_contain_text("Limit 47 to 55")
        await plant.act(LINE, "SelectProduct", product="16x1.5")
        await expect(tab("#notice")).to_contain_text("Product selected: 16x1.5")
        await expect(tab("#trend-marks li")).to_contain_text(["Product selected: 16x1.5"])
        await expect(tab("#trend-legend")).to_contain_text("Limit 58 to 66")

        await tab.press("1 min")
        await expect(tab("#trend-marks li")).to_have_count(1)
        await expect(tab("#trend-plot .annotation")).to_have_count(1)
        await tab.press("Earlier")
        await expect(tab("#trend-legend")).to_contain_text("Limit 47 to 55")
        await expect(tab("#trend-marks li")).to_have_count(0)
