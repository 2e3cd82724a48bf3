"""Rewrites the manual's sections that come from the code: python -m docs.generate"""

from dataclasses import replace
from pathlib import Path

from docs.key_tables import key_tables
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.outputs import outputs_of
from extruder_gateway.core.values import Kind

DOCS = Path(__file__).parent
SIGNAL = {"range": [0, 100]}
DIMENSIONS = ("weight_per_metre", "outer_diameter", "inner_diameter", "wall_thickness")
INPUTS = ("screw_speed", "motor_current", "outer_diameter", "outer_diameter_y", "line_speed")
INPUTS += ("feeder_throughput", "wall_thickness")
MOTOR = {"rated_power_kw": 30, "rated_current": 60, "rated_screw_speed_rpm": 160}
LINE_WITH_EVERYTHING = {
    "materials": {"PP": {"density": {"melt": 0.7, "solid": 0.9}}},
    "products": {"tube": {"material": "PP", "tolerances": dict.fromkeys(DIMENSIONS, (1, 2))}},
    "lines": {
        "line": {
            "inputs": dict.fromkeys(INPUTS, SIGNAL),
            "pressures": {"head": SIGNAL},
            "watched": {"watched": {"unit": "its own"}},
            "flow": {"model": "none.json", "pressure": "head", "material": "PP", "motor": MOTOR},
            "tube": {"die_to_laser_m": 6},
        }
    },
}


def output_table():
    settings = load_settings(GatewayConfig.model_validate(LINE_WITH_EVERYTHING), "line")
    pressure = replace(settings.pressures["head"], name="<pressure>")
    rows = [
        "A line has those that its config gives it the signals for.\n",
        "| Name | Unit or type | Meaning |",
        "|---|---|---|",
    ]
    watched = {"<watched>": replace(settings.watched["watched"], name="<watched>")}
    named = replace(settings, pressures={pressure.name: pressure}, watched=watched)
    for output in outputs_of(named):
        kind = output.unit if output.kind is Kind.NUMBER else output.kind.name.lower()
        choices = ", ".join(f"{number} {label}" for number, label in enumerate(output.labels))
        meaning = f"{output.description}: {choices}" if choices else output.description
        rows.append(f"| `{output.name}` | {kind} | {meaning} |")
    return "\n".join(rows)


def pages():
    """Each page as it should be. The generated section is its last."""
    for name, heading, section in (
        ("configuration.md", "\n## Keys\n\n", key_tables()),
        ("tags-and-alarms.md", "\n## Outputs\n\n", output_table()),
    ):
        written = (DOCS / name).read_text(encoding="utf-8").partition(heading)[0]
        yield DOCS / name, f"{written}{heading}{section}\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
