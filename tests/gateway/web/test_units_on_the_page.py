"""With `units: us`, nothing on the page is metric."""

import re

import pytest
from playwright.async_api import expect

from testbed.site import produce, producing
from tests.gateway.us_plant import PRODUCT, PSI_PER_BAR, us_line

METRIC = re.compile(r"(?<![\w'])(bar|°C|mm|m|m/min|g|g/m|kg|kg/h|kWh/kg|cm³/min|metres?)(?![\w'])")


async def test_every_screen_is_in_the_plants_units(make_site, tab):
    site = await make_site(us_line(), demo_controls=[])
    rig, seen = site.rig, []

    async def look():
        await expect(tab("body")).not_to_contain_text("Asking the gateway")
        seen.append(await tab("body").text_content())
        seen.append(await tab("body").inner_text())

    async def number(selector):
        return float(re.search(r"[\d.]+", await tab(selector).first.text_content())[0])

    async with producing(rig, await produce(rig, 400)):
        rig.readings["zone1"] = 200.0
        await tab.open(site.url)
        await expect(tab("#banner")).to_contain_text("limit of 0.0525 in")
        head_psi = PSI_PER_BAR * rig.value("head.Best").value
        shown = {
            "#drawing [data-trend=head] .value": head_psi,
            "#drawing [data-trend=head] .limit-value": 3800,
            "[data-transducer=head] .value": head_psi,
            "[data-trend=melt_temperature] .value": 1.8 * 225 + 32,
            "#watched .value": 392,
            "[data-trend=line_speed] .value": 9.5 / 0.3048,
            "[data-trend='tube.OuterDiameter'] .value": 16 / 25.4,
            "[data-trend='tube.WeightPerMetre'] .value": 51.6 * 0.0672,
            "[data-trend='flow.Mass'] .value": 29.4 / 0.4536,
        }
        assert {key: await number(key) for key in shown} == pytest.approx(shown, rel=0.05)
        await tab("#trend-subject").select_option("head")
        await expect(tab("#trend-legend")).to_contain_text("Limit 3800")
        trend = await site.get("/api/lines/tube/trend", series="head.Measured", span_s=60)
        assert trend["high"]["head.Measured"][-1] == pytest.approx(head_psi, rel=0.05)
        await expect(tab("[data-trend='flow.SampleAge']")).to_contain_text("None yet")
        past = await site.get("/api/lines/tube/trend", series="product.WallThicknessLow", span_s=60)
        assert past["low"]["product.WallThicknessLow"][-1] == 0.0525

        await tab.press("Enter sample")
        await tab.submit(length_ft="10", ounces="6.1")
        await expect(tab("dialog .problem")).to_contain_text("6.1 oz for 10 ft")
        await look()
        await tab("dialog .confirm button").tap()
        await expect(tab("dialog")).to_have_count(0)
        (stored,) = await rig.store.samples()
        assert stored.sample.mass_flow_kg_h == pytest.approx(6.1 * 28.35 / 3.048 * 9.5 * 0.06, 0.02)

        await tab.press("Records")
        for kind, text in (("Alarms", "0.0525 in"), ("Actions", "10 ft"), ("Samples", "lb/h")):
            await tab.press(kind, within="dialog")
            await expect(tab("dialog table")).to_contain_text(text)
            await expect(tab("dialog tbody tr").first).to_be_visible()
            await look()
        await tab.press("Close")

        await tab.press("Actions")
        await tab.press("Get set-up advice")
        await tab.submit(outer_diameter_in="0.63", wall_in="0.047", screw_speed_rpm="80")
        await expect(tab("#advice")).to_contain_text(re.compile(r"≈3\d\.\d+\?? ft/min"))
        await look()
        seen.append(str(await site.get("/api/lines/tube/actions")))
    ours = "\n".join(seen).replace(PRODUCT, "")
    assert METRIC.findall(ours) == []


async def test_a_name_that_states_a_unit_is_read_in_that_unit(make_site):
    site = await make_site(us_line(), demo_controls=[])
    await site.rig.step()
    for given in (
        {"measured_ft": 101, "indicated_ft": 100},
        {"measured_m": 30.7848, "indicated_ft": 100},
    ):
        answer = await site.act("EnterMeasuredLength", **given)
        assert "+1.00%" in (await answer.json())["message"]
    both = await site.act("EnterMeasuredLength", measured_m=1, measured_ft=3, indicated_ft=3)
    assert both.status == 422
