"""The script that decides how a number looks, run in Chromium on every kind of value."""

import re
from itertools import product

import yaml
from playwright.async_api import expect

from extruder_gateway.core.values import Health, Source, Status
from extruder_sim.scenario import Fault
from testbed.rig import CONFIG, TUBE_CONFIG, TUBE_READINGS
from testbed.site import produce, producing, tube_line

LOOK = """async (cases) => {
  const { bestOf } = await import("/static/js/readout.js");
  return cases.map(([status, source, health]) => bestOf({
    "p.Best": [status.startsWith("Bad") ? null : 412, status],
    "p.Source": [source, "Good"],
    "p.Health": [health, "Good"],
  }, "p").text);
}"""
# The times of the trend's solid curve, and of its dashed one.
CURVES = """() => ["Reading", "Estimate"].map((name) => document.getElementById("trend-plot")
  .data?.find((trace) => trace.hovertemplate?.startsWith(name))?.x.filter(Boolean) ?? [])"""


async def test_only_a_good_reading_of_a_healthy_transducer_is_a_bare_number(make_site, tab):
    site = await make_site()
    await tab.open(site.url)
    cases = list(product(Status.__members__, Source.__members__, Health.__members__))
    texts = dict(zip(cases, await tab.page.evaluate(LOOK, cases), strict=True))
    assert [case for case, text in texts.items() if text == "412"] == [
        ("Good", "Measured", "Normal")
    ]
    assert texts["UncertainSubstituteValue", "Estimated", "Failure"] == "≈412"
    assert texts["UncertainSensorNotAccurate", "Measured", "OffSpec"] == "412?"
    assert texts["UncertainEngineeringUnitsExceeded", "Measured", "OffSpec"] == "(412)"


async def test_a_gauged_wall_and_a_weighed_flow_are_bare_only_while_measured(make_site, tab):
    document = yaml.safe_load(tube_line(untrained=True))
    document["lines"]["tube"]["inputs"] |= {
        "feeder_throughput": {"node": "ns=2;s=Feeder", "range": [0, 100]},
        "wall_thickness": {"node": "ns=2;s=Wall", "range": [0, 5]},
    }
    site = await make_site(yaml.safe_dump(document, sort_keys=False))
    simulation = await produce(site.rig, 400, feeder={}, wall_gauge={})
    shown = {"flow.Mass": "feeder_throughput", "tube.WallThickness": "wall_thickness"}
    async with producing(site.rig, simulation):
        await tab.open(site.url)
        for output, signal in shown.items():
            number = tab(f"[data-trend='{output}'] .value")
            await expect(number).to_have_text(re.compile(r"^[\d.]+$"))
            simulation.apply(Fault(kind="bad_status", signal=signal))
            await expect(number).to_have_text(re.compile(r"^≈[\d.]+$"))
        for output in shown:
            await expect(tab(f"[data-trend='{output}'] .tag")).to_have_text("ESTIMATE")

        await tab("#trend-subject").select_option("tube.WallThickness")
        await expect(tab("#trend-legend")).to_contain_text("Reading not used")
        await tab.page.wait_for_function(f"() => ({CURVES})()[0].length > 300")
        readings, estimates = await tab.page.evaluate(CURVES)
        assert max(readings) < max(estimates)
        assert len(estimates) < 100


async def test_the_age_of_a_correction_is_in_words(make_site, tab):
    site = await make_site(TUBE_CONFIG)
    rig, age = site.rig, tab("[data-trend='flow.SampleAge'] dd")
    await rig.step(400, **TUBE_READINGS)
    await tab.leave_out_plots()
    async with rig.running(period_s=0.3):
        await tab.open(site.url)
        await rig.action_runner.perform(
            "ben", "tube", "EnterTimedCatch", {"grams": 500, "seconds": 60}
        )
        await expect(age).to_have_text("0 min ago")
        rig.clock_s += 3.5 * 86_400
        await expect(age).to_have_text("3 days ago")


async def test_a_far_limit_does_not_flatten_the_trend(make_site, tab):
    site = await make_site(CONFIG.replace("alarm_high: 350", "alarm_high: 240, alarm_low: 20"))
    async with site.rig.running(period_s=0.3):
        await tab.open(site.url)
        await expect(tab("#drawing [data-trend=p3]")).to_contain_text("min 20")
        await tab.page.wait_for_function(f"() => ({CURVES})()[0].length > 0")
        low, high = await tab("#trend-plot").evaluate("(plot) => plot.layout.yaxis.range")
    assert 150 < low < 200 < 240 < high
