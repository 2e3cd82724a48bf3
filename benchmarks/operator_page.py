"""How fast a week's trend opens, and whether 20 open pages make a cycle late.

The service and the simulator run as their own processes, on a week of simulated history. One page
is real Chromium. The others are scripts that make the page's requests, since in a plant their
browsers run on other machines; with --browsers they are real tabs too.
"""

import argparse
import asyncio
import statistics
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
import yaml
from playwright.async_api import async_playwright

from benchmarks.processes import free_port, running
from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.store.folder import create_state_dir
from extruder_gateway.store.layout import RowLayout
from extruder_gateway.store.store import Store
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run
from testbed.browser import launch
from testbed.programs import GATEWAY
from testbed.rig import PASSWORD, USER
from testbed.site import readings_of, tube_line
from testbed.waiting import eventually

WEEK_S = 7 * 86_400
PAGES = 20
WATCHED_S = 60
PEAK_BAR = 333.0

# Presses a span's button, and gives the seconds until the peak is drawn.
OPEN_WEEK = """async (peak) => {
  const plot = document.getElementById("trend-plot");
  const start = performance.now();
  document.querySelector("[data-span='604800']").click();
  const isReading = (trace) => trace.hovertemplate?.startsWith("Reading");
  const drawn = () => plot.data.find(isReading).y.includes(peak);
  do await new Promise(requestAnimationFrame); while (!drawn());
  await new Promise(requestAnimationFrame);
  return (performance.now() - start) / 1000;
}"""


def write_config(folder, **keys):
    """The demo's line on free ports. Gives the file, and the port that the simulator must use."""
    plc_port, path = free_port(), folder / "gateway.yaml"
    document = yaml.safe_load(tube_line()) | keys
    document["lines"]["tube"]["plc"]["endpoint"] = f"opc.tcp://127.0.0.1:{plc_port}"
    document["server"] = {"endpoint": f"opc.tcp://127.0.0.1:{free_port()}"}
    document["web"] = {"listen": f"127.0.0.1:{free_port()}"}
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    return path, plc_port


async def record_a_week(config):
    """An hour of production over and over, with a peak of one second in the middle of the week."""
    cycle = Cycle(load_settings(config, "tube"))
    layout = RowLayout("tube", list(config.lines["tube"].tags), cycle.outputs)

    def packed(time_s, readings):
        return layout.pack(readings, cycle.step(Frame(time_s, readings)).values, True)

    steps = list(run(Scenario(seed=1, duration_s=3600)))
    hour = [packed(step.time_s, readings_of(step)) for step in steps]
    peak = packed(steps[-1].time_s + 1, readings_of(steps[-1]) | {"head": PEAK_BAR})
    start = datetime.now(UTC) - timedelta(seconds=WEEK_S)
    create_state_dir(config.state_dir)
    async with Store(config.state_dir, config.history) as store:
        for second in range(WEEK_S):
            row = peak if second == WEEK_S // 2 else hour[second % len(hour)]
            store.record_cycle(start + timedelta(seconds=second), [row])
            if second % 250 == 0:
                await store.flush()


def started(*arguments):
    return running(*GATEWAY, *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


async def scrape(client):
    try:
        lines = (await (await client.get("/metrics")).text()).splitlines()
    except aiohttp.ClientError:
        return {}
    pairs = (line.rsplit(" ", 1) for line in lines if line.startswith("extruder_gateway_"))
    return {name.removeprefix("extruder_gateway_"): float(value) for name, value in pairs}


async def watch(client, service, title):
    first, lateness_s = await scrape(client), []
    cpu_s = sum(service.cpu_times()[:2])
    for _ in range(WATCHED_S):
        await asyncio.sleep(1)
        last = await scrape(client)
        lateness_s.append(last["cycle_lateness_seconds"])
    late, skipped = (last[n] - first[n] for n in ("late_cycles_total", "skipped_cycles_total"))
    print(
        f"{title}: {last['open_pages']:.0f} open, {late:.0f} cycles late, {skipped:.0f} skipped; "
        f"cycles ended {statistics.median(lateness_s) * 1000:.0f} ms after their due time "
        f"(median), {max(lateness_s) * 1000:.0f} ms at worst; service CPU "
        f"{(sum(service.cpu_times()[:2]) - cpu_s) / WATCHED_S:.1%}"
    )


async def open_page(browser, url):
    page = await browser.new_page(viewport={"width": 1024, "height": 768})
    await page.goto(url, timeout=120_000)
    await page.locator("#trend-plot .scatterlayer").first.wait_for(
        state="attached", timeout=120_000
    )
    return page


async def time_a_download(page):
    """The two minutes around a moment three days ago."""
    await page.evaluate(f"location.hash = '#/line/tube?at={time.time() - 3 * 86_400}'")
    await page.get_by_role("button", name="Download").click()
    await page.get_by_label("Name").fill(USER)
    await page.get_by_label("Password").fill(PASSWORD)
    await page.locator("dialog button.primary").click(trial=True)
    started_s = time.monotonic()
    async with page.expect_download() as download:
        await page.keyboard.press("Enter")
    size = (await (await download.value).path()).stat().st_size
    taken_s = time.monotonic() - started_s
    print(f"Two minutes as CSV: {size / 1000:.0f} kB in {taken_s:.2f} s, with the sign-in")
    await page.get_by_role("button", name="Now", exact=True).click()


async def act_as_a_page(url):
    """Loads the script, follows the line, and opens the week anew every ten seconds."""
    series = "head.Measured,head.Estimated,head.Uncertainty,head.Source"
    async with aiohttp.ClientSession(url, raise_for_status=True) as client:
        await (await client.get("/plotly/plotly.min.js")).read()
        stream = await client.ws_connect("/api/stream?line=tube")
        while True:
            query = {"series": series, "span_s": WEEK_S}
            trend = await (await client.get("/api/lines/tube/trend", params=query)).json()
            assert PEAK_BAR in trend["high"]["head.Measured"]
            for _ in range(10):
                await stream.send_str("next")
                await stream.receive_json()


async def measure(url, service, all_real):
    async with aiohttp.ClientSession(url) as client, async_playwright() as playwright:
        await eventually(lambda: scrape(client), within_s=120)
        browser = await launch(playwright)
        started_s = time.monotonic()
        pages = [await open_page(browser, url)]
        print(f"First page, up to its trend: {time.monotonic() - started_s:.1f} s")
        times_s = []
        for _ in range(5):
            times_s.append(await asyncio.wait_for(pages[0].evaluate(OPEN_WEEK, PEAK_BAR), 60))
            await pages[0].get_by_role("button", name="10 min").click()
            await asyncio.sleep(1)
        print(
            f"A week's trend with its {PEAK_BAR:g} bar peak: {statistics.median(times_s):.2f} s "
            f"(median of 5), {max(times_s):.2f} s at worst"
        )
        await time_a_download(pages[0])
        await watch(client, service, "One page")
        if all_real:
            pages += [await open_page(browser, url) for _ in range(PAGES - 1)]
        async with asyncio.TaskGroup() as group:
            others = [group.create_task(act_as_a_page(url)) for _ in range(PAGES - len(pages))]
            for page in pages:
                group.create_task(page.evaluate(OPEN_WEEK, PEAK_BAR))
            await watch(client, service, f"{PAGES} pages, which all open the week at once")
            for other in others:
                other.cancel()
        await browser.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browsers", action="store_true", help="open every page in Chromium")
    all_real = parser.parse_args().browsers
    with tempfile.TemporaryDirectory() as folder:
        path, plc_port = write_config(Path(folder))
        config = load_config(path)
        asyncio.run(record_a_week(config))
        Accounts(config.state_dir).add(USER, PASSWORD)
        with started("simulate", "--port", plc_port), started("run", path) as service:
            asyncio.run(measure(config.web.url, service, all_real))


if __name__ == "__main__":
    main()
