"""The script that decides how a number looks, run in Chromium on every kind of value."""

from itertools import product

from extruder_gateway.core.values import Health, Source, Status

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
