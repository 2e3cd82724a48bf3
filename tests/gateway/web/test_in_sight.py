"""Five lines with long names: what is most urgent is on the screen, and all of it can be read."""

import re

import pytest
from playwright.async_api import expect

from extruder_gateway.core.cycle import Cycle
from testbed.rig import PASSWORD
from tests.gateway.web.plant import BROKEN, HEAD, LINES, ZONE1, ZONE2, Plant, five_lines

RED = "rgb(207, 19, 34)"
COUNT_BEEPS = """window.beeps = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function () { window.beeps++; start.call(this); };"""
# The element is on the glass, with nothing over its ends and none of its text cut.
IN_SIGHT = """(element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const ends = [[(left + right) / 2, top + 3], [(left + right) / 2, bottom - 3]];
  return element.scrollWidth <= element.clientWidth + 1 && right <= innerWidth &&
    ends.every((spot) => element.contains(document.elementFromPoint(...spot)));
}"""
SHORTEN = """async (cases) => {
  const { shortNames } = await import("/static/js/names.js");
  return cases.map((names) => shortNames(names, 7));
}"""


@pytest.fixture
async def site(make_site):
    site = await make_site(five_lines(), demo_controls=[])
    site.plant = Plant(site.rig)
    await site.plant.play(60)
    return site


async def expect_in_sight(tab, locator):
    await expect(tab("body")).not_to_have_class(re.compile("settling"))
    assert await locator.evaluate(IN_SIGHT)
    assert await tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


async def go_to(tab, site, line):
    await tab.open(f"{site.url}/#/line/{line}")
    await expect(tab("h1")).to_have_text(line)


async def test_the_most_urgent_alarm_is_in_sight_from_every_screen(site, screen):
    plant, banner = site.plant, screen("#banner")
    plant.forced[LINES[0]] = {ZONE1: BROKEN}
    plant.forced[LINES[4]] = {HEAD: 300.0, ZONE1: BROKEN, ZONE2: BROKEN}
    await plant.go_on(15)
    await screen.leave_out_plots()
    async with plant.running():
        await screen.open(site.url)
        await expect_in_sight(screen, banner.get_by_text(LINES[4]))
        await expect_in_sight(screen, screen(".tile.priority-1"))

        await go_to(screen, site, LINES[1])
        await expect(banner).to_contain_text("No alarms on this line")
        await expect(screen(".chip")).to_contain_text(f"{LINES[4]}High pressure: head")
        await expect(screen(".chip")).to_have_css("background-color", RED)
        await screen(".chip").tap()
        await banner.get_by_text(re.compile(r"\+\d more")).tap()
        await expect_in_sight(screen, screen("#alarms .alarm.priority-1").first)

        for alarm in site.rig.live_lines.lines[LINES[4]].cycle.active_alarms:
            await plant.act(LINES[4], "Acknowledge", alarm=alarm.name)
        plant.disconnect(LINES[4])
        await expect(banner.locator(".alarm")).to_contain_text("PLC disconnected")
        await expect_in_sight(screen, screen("button.chip", has_text="High pressure: head"))
        await expect(screen("#alarms .alarm.priority-2").first).to_contain_text("PLC disconnected")
        await expect(screen("#alarms .alarm.priority-2").last).to_contain_text("Last known")

        await go_to(screen, site, LINES[0])
        await banner.locator(".why").tap()
        await expect_in_sight(screen, screen("#alarms .why"))
        names = ["zone1", "zone2", "zone3", "head", re.compile("^after")]
        await expect(screen("#drawing .name")).to_have_text(names)
        await expect(screen(f"#drawing [data-trend={ZONE1}] .mark").last).to_contain_text("±")


async def test_long_names_of_users_and_signals_fit_and_can_be_read(make_site, screen):
    user = "bartholomew.featherstonehaugh@plant.example"
    site = await make_site(five_lines())
    site.rig.add_account(user)
    await screen.leave_out_plots()
    async with Plant(site.rig).running():
        await go_to(screen, site, LINES[0])
        height = (await screen("header").bounding_box())["height"]
        await screen.press("Sign in")
        await screen.submit(user=user, password=PASSWORD)
        await expect(screen("dialog")).to_have_count(0)
        await expect_in_sight(screen, screen("[data-open=sign-out]"))
        assert (await screen("header").bounding_box())["height"] == pytest.approx(height, abs=20)
        await screen("#trend-subject").select_option(ZONE2)
        await expect(screen("#trend-legend")).to_contain_text(ZONE2)


async def test_a_gateway_error_is_blamed_on_neither_plc_nor_transducer(site, tab, monkeypatch):
    step = Cycle.step
    monkeypatch.setattr(
        Cycle, "step", lambda c, frame: 1 / 0 if c.settings.name == LINES[0] else step(c, frame)
    )
    site.plant.forced[LINES[0]] = {HEAD: 300.0}
    await tab.leave_out_plots()
    async with site.plant.running():
        await go_to(tab, site, LINES[0])
        await expect(tab("#state")).to_have_text("Gateway error")
        await expect(tab("#banner")).to_contain_text(re.compile("High pressure.*Gateway error"))
        assert not re.search("PLC|Disconnected|Failure", await tab("body").inner_text())
        assert not re.search(r"\d", "".join(await tab(".value").all_text_contents()))


async def test_an_overpressure_on_any_line_sounds_until_it_is_acknowledged(site, tab):
    plant = site.plant

    async def beeps_over_three_cycles():
        before = await tab.page.evaluate("beeps")
        for _ in range(3):
            await expect(tab("time")).not_to_have_text(await tab("time").inner_text())
        return await tab.page.evaluate("beeps") - before

    await tab.leave_out_plots()
    await tab.page.clock.install()
    await tab.page.add_init_script(COUNT_BEEPS)
    plant.forced[LINES[3]] = {HEAD: 300.0}
    async with plant.running():
        await go_to(tab, site, LINES[0])
        await expect(tab(".chip")).to_contain_text("High pressure")
        assert await tab.page.evaluate("beeps") == 0
        tap = await tab.aim_at(tab("#sound"))
        async with tab.time_stopped():
            await tap()
            await expect(tab("#sound")).to_have_text("Sound on")
            await tap()
        assert await beeps_over_three_cycles() > 0
        plant.forced[LINES[3]] = {}
        for alarm in site.rig.live_lines.lines[LINES[3]].cycle.active_alarms:
            await plant.act(LINES[3], "Acknowledge", alarm=alarm.name)
        await expect(tab(".chip.unacknowledged.priority-1")).to_have_count(0)
        assert await beeps_over_three_cycles() == 0


async def test_shortened_names_fit_and_differ(make_site, tab):
    cases = [
        ["zone1_melt_pressure", "zone2_melt_pressure", "die_pressure"],
        ["pressure_melt_zone1", "pressure_melt_zone2", "head"],
        ["MeltPressureBarrel", "MeltPressureAdapter", "MeltPressure"],
        ["schmelzedruck1", "schmelzedruck2", "schmelzedruck12"],
        ["a" * 30 + middle + "a" * 30 for middle in "123"],
        ["before_screen_pressure", "after_screen_pressure", "screen", "pressure"],
    ]
    await tab.open((await make_site()).url)
    shortened = await tab.page.evaluate(SHORTEN, cases)
    for names, short in zip(cases, shortened, strict=True):
        assert len(set(short)) == len(names), short
        assert max(map(len, short)) <= 7, short
    assert shortened[:2] == [["zone1", "zone2", "die"], ["zone1", "zone2", "head"]]
    assert shortened[2][:2] == ["Barrel", "Adapter"]
