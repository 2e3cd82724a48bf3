"""A tap does what it was aimed at, and nothing that was typed is lost."""

import asyncio

import pytest
from playwright.async_api import expect

from extruder_gateway.core.frame import Absence, NoReading
from testbed.browser import SIZES
from testbed.rig import TUBE_CONFIG, TUBE_READINGS

BROKEN = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")


async def done(rig):
    return [f"{entry.action} {entry.parameters}".strip() for entry in await rig.store.audit()]


@pytest.fixture
async def troubled(make_site):
    """Four alarms."""
    site = await make_site(demo_controls=[])
    await site.rig.step(5)
    await site.rig.step(20, p3=BROKEN, head=BROKEN)
    async with site.rig.running(period_s=0.2):
        yield site


async def open_with_a_clock(tab, site):
    await tab.leave_out_plots()
    await tab.page.clock.install()
    await tab.open(site.url)
    await expect(tab("#alarms .alarm")).to_have_count(4)


async def test_a_second_tap_does_nothing_that_the_first_did_not_mean(troubled, screen):
    clock, names = screen.page.clock, screen("#alarms .alarm strong")
    await open_with_a_clock(screen, troubled)
    order = await names.all_text_contents()
    for count, place in enumerate(("#alarms", "#banner"), 1):
        tap = await screen.aim_at(screen(f"{place} [data-acknowledge]").first)
        async with screen.time_stopped():
            await tap()
            await expect(screen("#alarms .acknowledged")).to_have_count(count)
            await clock.run_for(1000)
            await tap()
        assert await names.all_text_contents() == order

    await screen.press("Actions")
    tap = await screen.aim_at(screen("dialog").get_by_text("Record a material change"))
    submit = screen("dialog button.primary")
    async with screen.time_stopped():
        await tap()
        await expect(submit).to_be_visible()
        await clock.run_for(1000)
        await submit.tap(force=True)
    await expect(submit).to_be_enabled()
    assert [deed.split()[0] for deed in await done(troubled.rig)] == ["Acknowledge"] * 2

    await submit.tap(trial=True)
    async with screen.time_stopped():
        await submit.tap()
        await expect(screen("dialog")).to_have_count(0)
        await clock.run_for(300)
        await screen("#banner [data-acknowledge]").tap(force=True)
    await screen("#banner [data-acknowledge]").tap(trial=True)
    assert (await done(troubled.rig))[:-2] == ["RecordMaterialChange"]


async def test_a_button_that_moves_to_where_another_was_is_held_back(troubled, tab):
    await open_with_a_clock(tab, troubled)
    third, fourth = (tab("#alarms [data-acknowledge]").nth(index) for index in (2, 3))
    tap = await tab.aim_at(third)
    async with tab.time_stopped():
        await troubled.act("Shelve", alarm=await third.get_attribute("data-acknowledge"), minutes=5)
        await expect(tab("#alarms .shelved")).to_have_count(1)
        await tap()
    await fourth.tap(trial=True)
    assert len(await done(troubled.rig)) == 1


async def test_what_is_typed_outlasts_a_slow_answer_and_the_end_of_a_session(make_site, tab):
    site = await make_site(TUBE_CONFIG)
    rig, answer = site.rig, asyncio.Event()
    rig.add_account()
    await rig.step(400, **TUBE_READINGS)
    for user, grams in (("anna", 500), ("ben", 505)):
        await rig.action_runner.perform(
            user, "tube", "EnterTimedCatch", {"grams": grams, "seconds": 60}
        )

    async def late(route):
        await answer.wait()
        await route.continue_()

    await tab.page.set_viewport_size(SIZES["phone"])
    await tab.leave_out_plots()
    await tab.page.route("**/actions/SetMandrel", late)
    async with rig.running(period_s=0.3):
        await tab.open(site.url)
        await tab.press("Actions")
        await tab.sign_in()
        for turns in ("3", "99"):
            await tab.press("Set the mandrel")
            await tab.submit(turns=turns)
            await tab.press("Close")
            await tab.press("Actions")
        await tab.press("Undo a sample")
        await tab("dialog").get_by_label("anna: 500 g in 60 s").check()
        await tab.fill(note="a typing error")
        answer.set()
        await expect(tab("#notice")).to_contain_text("The mandrel is at 3 turns")
        await expect(tab("dialog").last).to_contain_text("Not done: Set the mandrel")
        await tab.press("Close", within="dialog >> nth=-1")

        await rig.action_runner.perform(
            "ben", "tube", "EnterTimedCatch", {"grams": 502, "seconds": 60}
        )
        await tab.page.context.clear_cookies()
        await tab.submit()
        await tab.sign_in()
        await expect(tab("#notice")).to_contain_text("Took back the sample of 500 g in 60 s")
        samples = await rig.store.samples()
        assert [(s.user, s.undone) for s in samples] == [("ben", 0), ("ben", 0), ("anna", 1)]
        assert (await rig.store.audit())[0].note == "a typing error"

        await tab.page.context.clear_cookies()
        await tab.press("Download")
        async with tab.page.expect_download():
            await tab.sign_in()
    tab.forgive("status of 4")


async def test_a_failed_download_and_a_lost_answer_are_told_as_what_they_are(make_site, tab):
    site = await make_site(demo_controls=[])
    site.rig.readings["head"] = 400.0
    await tab.leave_out_plots()
    await tab.page.route("**/actions/Acknowledge", lambda route: route.abort())
    async with site.rig.running(period_s=0.3):
        await tab.open(site.url + "/#/line/tube?at=1700000000")
        await expect(tab("#trend-past")).to_be_visible()
        await tab.press("Download")
        await expect(tab("dialog")).to_contain_text("Not done: Download")
        await expect(tab("dialog")).to_contain_text("Nothing is recorded")
        await tab.press("Close")
        await tab.press("Acknowledge")
        await expect(tab("dialog")).to_contain_text("No answer: Acknowledge")
    tab.forgive("Failed to load resource")
