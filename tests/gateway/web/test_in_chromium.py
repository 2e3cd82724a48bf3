import re

import yaml
from playwright.async_api import expect

from extruder_gateway.control.action_table import DemoControl
from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.pressure.staleness import Staleness
from extruder_sim.scenario import Fault, SetPoints
from testbed.browser import PLANT_NAME
from testbed.rig import USER
from testbed.site import produce, producing, readings_of, tube_line

MARKUP = '<img src=x onerror="document.body.remove()">'
DIGIT = re.compile(r"\d")


def pressure(tab, name):
    return tab(f"#drawing [data-trend={name}]")


async def test_a_broken_transducer_turns_into_an_estimate_that_looks_like_none(make_site, tab):
    async def cut_wire():
        simulation.apply(Fault(kind="open_loop", signal="p3"))

    site = await make_site(tube_line(), demo_controls=[DemoControl("Break p3", cut_wire)])
    site.rig.is_simulated = True
    simulation = await produce(site.rig, 200)
    async with producing(site.rig, simulation):
        await tab.open(site.url)
        p3 = pressure(tab, "p3")
        await expect(p3.locator(".value.measured")).to_have_text(re.compile(r"^\d+$"))
        await expect(tab("header")).to_contain_text("SIMULATION")
        await expect(tab("#banner")).to_have_text("No alarms")
        await expect(tab("#models")).to_contain_text("Held-out RMSE")

        await tab.press("Break p3")
        await expect(p3.locator(".value")).to_have_text(re.compile(r"^≈\d+$"))
        await expect(p3).to_contain_text("EST")
        await expect(p3.locator(".value")).to_have_css("font-style", "italic")
        await expect(p3.locator(".bar")).to_have_css("fill", re.compile("hatch"))
        await expect(tab("[data-transducer=p3]")).to_contain_text(re.compile("Failure.*open loop"))

        await expect(tab("#trend-subject")).to_have_value("p3")
        await expect(tab("#trend-plot pattern").first).to_be_attached()
        reading, estimate = await tab.page.evaluate(
            """["Reading", "Estimate"].map((name) => document.getElementById("trend-plot")
                 .data.find((trace) => trace.hovertemplate?.startsWith(name)))"""
        )
        assert estimate["line"]["dash"]
        assert "dash" not in reading["line"]
        assert max(filter(None, reading["x"])) <= max(filter(None, estimate["x"]))

        await pressure(tab, "p1").tap()
        await tab.press("1 wk")
        await tab.press("Earlier")
        await expect(tab("#trend-subject")).to_have_value("p1")
        await expect(tab("#trend")).to_contain_text("NOT LIVE: UNTIL")

        await tab.press("Acknowledge", within="#banner")
        await expect(tab("#alarms")).to_contain_text("Acknowledged")
    (entry,) = await site.rig.store.audit()
    assert (entry.user, entry.parameters) == ("demo", "alarm=TransducerFailed:p3")


async def test_an_untrained_line_is_learned_and_then_covered(make_site, tab):
    async def play(seconds):
        for _ in range(seconds):
            await site.rig.step(**readings_of(simulation.step()))

    site = await make_site(tube_line(untrained=True))
    head, p1 = (tab(f"[data-transducer={name}] .cover") for name in ("head", "p1"))
    await tab.page.set_viewport_size({"width": 360, "height": 740})
    await tab.open(site.url)
    simulation = await produce(site.rig, 10)
    async with producing(site.rig, simulation):
        await expect(head).to_have_text("Learning the line")
        await expect(tab("#cover")).to_have_text("Learning the line")
        await expect(tab("#models")).to_contain_text("learns the line by itself")

        # In its first quarter of an hour, a line may be covered only roughly.
        await play(1200)
        await expect(head).to_have_text(re.compile(r"^Covered: .* about ±\d\.\d bar$"))
        await expect(tab("#cover")).to_contain_text("Covered to about ±")
        await expect(tab("#trend-legend")).to_contain_text("Estimate")
        assert await tab.page.evaluate("document.documentElement.scrollWidth") == 360

        simulation.apply(Fault(kind="open_loop", signal="head"))
        await expect(head).to_contain_text("The estimate stands in, within ±")
        await expect(p1).to_contain_text("Covered")

        simulation.apply(SetPoints(screw_speed=0))
        await play(120)
        await expect(p1).to_have_text("Not covered while the line is not running")
        await expect(tab("#cover")).to_have_count(0)


async def test_a_stale_model_is_shown_with_its_remedy(make_site, tab):
    site = await make_site(tube_line())
    async with producing(site.rig, await produce(site.rig, 30)):
        await tab.open(site.url)
        await expect(tab("#state")).to_have_text("Running")
        await expect(tab("body")).not_to_contain_text(re.compile("stale", re.IGNORECASE))
        site.rig.live_lines.lines["tube"].cycle.state.pressures.staleness = Staleness(
            1.0, stale=True
        )
        await expect(tab("header")).to_contain_text("MODEL STALE")
        await expect(tab("#models")).to_contain_text(re.compile("train pressure CONFIG.*reload"))


async def test_an_operator_enters_samples_and_gets_advice(make_site, tab):
    site = await make_site(tube_line())
    rig = site.rig
    rig.add_account()
    async with producing(rig, await produce(rig, 400)):
        await tab.open(site.url)
        await expect(tab("#product .gauge .value").first).to_contain_text("≈")
        await expect(tab("#demo")).to_be_hidden()
        grams = 2 * rig.value("tube.WeightPerMetre").value

        await tab.press("Enter sample")
        await tab.sign_in()
        await tab.submit(length_m="2,0", grams=f"{grams:.1f}".replace(".", ","), note=MARKUP)
        await expect(tab("dialog")).to_be_hidden()
        (stored,) = await rig.store.samples()
        assert stored.user == USER
        assert abs(stored.sample.error_percent) < 3

        await tab.press("Enter sample")
        await tab.submit(length_m="2", grams=f"{1.1 * grams:.1f}")
        await expect(tab("dialog .confirm")).to_be_visible()
        await tab.fill(grams=f"{1.12 * grams:.1f}")
        await expect(tab("dialog .confirm")).to_have_count(0)
        await tab.submit()
        await expect(tab("dialog .confirm")).to_be_visible()
        assert len(await rig.store.samples()) == 1
        await tab("dialog .confirm button").tap()
        await expect(tab("dialog")).to_be_hidden()
        assert len(await rig.store.samples()) == 2

        await tab.press("Records")
        await tab.press("Actions", within="dialog")
        await expect(tab("dialog tbody tr").last).to_contain_text(MARKUP)
        await tab.press("Samples", within="dialog")
        await expect(tab("dialog thead")).to_contain_text("Sample, kg/h")
        await expect(tab("dialog tbody tr")).to_have_count(2)
        await tab.press("Close")

        await tab.press("Actions")
        await tab.press("Get set-up advice")
        await tab.submit(weight_g_m="50,5", screw_speed_rpm="80")
        await expect(tab("#advice")).to_contain_text(re.compile(r"Line speed≈\d.*For 50\.5"))
        await expect(tab("#advice .assumptions")).to_contain_text("4.27 turns")
        await tab.press("Close")

        await tab.press("Actions")
        await tab.press("Download history")
        async with tab.page.expect_download() as download:
            await tab.submit()
        assert "head.Best" in (await (await download.value).path()).read_text()

        await tab.press("Actions")
        await tab.press("Production report")
        await tab("dialog select").select_option("csv")
        async with tab.page.expect_download() as download:
            await tab.submit()
        assert "16x1.2" in (await (await download.value).path()).read_text()


async def test_the_page_goes_stale_and_recovers_by_itself(make_site, tab):
    site = await make_site()
    rig = site.rig
    rig.readings["head"] = 400.0

    async def expect_live(text):
        await expect(pressure(tab, "head").locator(".value")).to_have_text(text)
        await expect(tab("#stale")).to_be_hidden()

    async def expect_stale():
        await expect(tab("#stale")).to_contain_text("NOT LIVE")
        assert not DIGIT.search("".join(await tab(".value").all_text_contents()))
        await expect(tab("#banner")).to_contain_text(re.compile("High pressure.*Last known"))
        await expect(tab("#banner [data-acknowledge]")).to_be_disabled()

    async with rig.running(period_s=0.3):
        await tab.open(site.url)
        await expect_live("400")
        await expect(tab("#trend-plot .main-svg").first).to_be_attached()
    # The connection stays open, and nothing comes through it.
    await expect_stale()
    rig.readings["head"] = 410.0
    async with rig.running(period_s=0.3):
        await expect_live("410")
        assert tab.errors == []

        await site.stop()
        await expect_stale()
        rig.readings["head"] = 420.0
        await site.start()
        await expect_live("420")
    tab.forgive("net::ERR_")


async def test_five_seconds_on_the_pages_own_clock_make_it_stale(make_site, tab):
    site = await make_site()
    await tab.page.clock.install()
    async with site.rig.running(period_s=0.3):
        await tab.open(site.url)
        await expect(pressure(tab, "head")).to_contain_text("150")
        await expect(tab("#stale")).to_be_hidden()
    await tab.page.clock.run_for(4500)
    assert await tab("#stale").is_visible()


async def test_several_lines_open_on_an_overview_that_follows_a_reload(make_site, tab):
    def line(*pressures):
        tag = {"node": "ns=2;s=Tag", "range": [0, 500]}
        limited = {name: {**tag, "alarm_high": 350} for name in pressures}
        return {"inputs": {"screw_speed": tag}, "pressures": limited}

    eight = [f"p{number}" for number in range(1, 9)]
    lines = {"one": line("head"), "eight": line(*eight), "none": line()}
    site = await make_site(yaml.safe_dump({"lines": lines}, sort_keys=False))
    rig = site.rig
    rig.readings |= dict.fromkeys(eight, 100.0) | {"head": 400.0}
    await tab.page.set_viewport_size({"width": 360, "height": 740})
    async with rig.running(period_s=0.3):
        await tab.open(site.url)
        await expect(tab(".tile h2")).to_have_text(list(lines))
        await expect(tab(".tile.priority-1")).to_contain_text("High pressure: head")

        await tab(".tile").nth(1).tap()
        await expect(tab("#drawing .value")).to_have_text(["100"] * 8)
        await expect(tab("#banner .chip")).to_contain_text("High pressure: head")
        assert await tab.page.evaluate("document.documentElement.scrollWidth") == 360

        rig.readings |= dict.fromkeys(rig.readings, NoReading(Absence.NO_CONNECTION, MARKUP))
        await expect(tab("#state")).to_have_text("Disconnected")
        await expect(tab("#alarms")).to_contain_text(MARKUP)
        assert not DIGIT.search("".join(await tab(".value").all_text_contents()))

        await rig.reload(lines={"one": lines["one"], "none": lines["none"]})
        await expect(tab(".tile h2")).to_have_text(["one", "none"])
        await tab(".tile").nth(1).tap()
        await expect(tab("#inputs")).to_contain_text("Screw speed")


async def test_on_the_network_without_tls_no_password_is_asked_for(make_site, tab):
    site = await make_site(web={"host_names": [PLANT_NAME]})
    site.rig.add_account()
    async with site.rig.running(period_s=0.3):
        await tab.open(site.url.replace("127.0.0.1", PLANT_NAME))
        await expect(pressure(tab, "head")).to_contain_text("150")
        await tab.press("Sign in")
        await expect(tab("dialog")).to_contain_text("needs HTTPS")
        await expect(tab("input[type=password]")).to_have_count(0)


async def test_a_damaged_accounts_file_does_not_hide_an_overpressure(make_site, tab):
    site = await make_site()
    (site.rig.config.state_dir / "accounts.json").write_text("{")
    site.rig.readings["head"] = 400.0
    async with site.rig.running():
        await tab.open(site.url)
        await expect(tab("#banner")).to_contain_text("head")
