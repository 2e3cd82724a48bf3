"""The demo's line in a US plant, whose head transducer alone is wired in psi."""

import re

import yaml

from testbed.site import produce, tube_line

PSI_PER_BAR = 14.503774
METRIC = re.compile(r"(?<![\w/])(bar|°C|mm|kg|kg/h|g/m|m/min|cm³/min|kWh/kg)(?![\w/])|\d [mg]\b")
PRODUCT = "6 mm tube"


def us_line():
    document = yaml.safe_load(tube_line()) | {"units": "us"}
    tolerances = {"outer_diameter": [0.622, 0.638], "weight_per_100ft": [3.16, 3.7]}
    tolerances["wall_thickness"] = [0.0525, 0.06]
    document["products"] = {PRODUCT: {"material": "PP", "die": "20 mm", "tolerances": tolerances}}
    line = document["lines"]["tube"]
    line["flow"]["product"] = PRODUCT
    line["pressures"]["head"] |= {"unit": "psi", "range": [0, 10000], "alarm_high": 3800}
    line["pressures"]["p3"]["column"] = "PT 103 (bar)"
    line["watched"] = {"zone1": {"node": "ns=2;s=Zone1", "unit": "°C", "decimals": 1}}
    return yaml.safe_dump(document, sort_keys=False)


async def have_trouble(rig):
    """Production with too thin a wall, then an open loop on p3 and an overpressure."""
    await produce(rig, 200)
    await rig.step(6, p3=-400.0, head=4000 / PSI_PER_BAR)
