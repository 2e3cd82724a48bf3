"""The script that decides how a number looks, run in Chromium on every kind of value."""

import re
from itertools import product

import yaml
from playwright.async_api import expect

from extruder_gateway.core.values import Health, Source, Status
from extruder_sim.scenario import Fault
from testbed.site import produce, producing, tube_line

LOOK = """async (cases) => {
  const { bestOf } = await import("/static/js/readout.js");
  return cases.map(([status, source, health]) => bestOf({
    "p.Best": [status.startsWith("Bad") ? null : 412, status],
    "p.Source": [source, "Good"],
    "p.Health": [health, "Good"],
  }, "p").text);
}"""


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
    await tab.leave_out_plots()
    async with producing(site.rig, simulation):
        await tab.open(site.url)
        for output, signal in shown.items():
            number = tab(f"[data-trend='{output}'] .value")
            await expect(number).to_have_text(re.compile(r"^[\d.]+$"))
            simulation.apply(Fault(kind="bad_status", signal=signal))
            await expect(number).to_have_text(re.compile(r"^≈[\d.]+$"))
        for output in shown:
            await expect(tab(f"[data-trend='{output}'] .tag")).to_have_text("ESTIMATE")
