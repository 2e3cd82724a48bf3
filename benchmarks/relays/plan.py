"""What all parties share: the lines, their simulated readings, the outputs and the network."""

import json
from pathlib import Path

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.outputs import outputs_of
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run
from testbed.simulated_service import CONFIG, demo_document

PLC_NAMESPACE = "urn:benchmark-plc"


def write_config(folder: Path, lines: list[str], plc: str, endpoint: str) -> Path:
    """The demo's line many times over, each with tags of its own. History is at its default."""
    document = demo_document()
    demo = document["lines"]["tube"]

    def tags(line: str, group: str) -> dict[str, object]:
        return {
            name: tag | {"node": f"nsu={PLC_NAMESPACE};s={line}.{name}"}
            for name, tag in demo[group].items()
        }

    document["lines"] = {
        line: demo
        | {"plc": {"endpoint": plc}}
        | {g: tags(line, g) for g in ("inputs", "pressures")}
        for line in lines
    }
    document |= {"server": {"endpoint": endpoint}, "state_dir": "state"}
    del document["web"]
    path = folder / "gateway.yaml"
    # JSON is YAML, with no aliases.
    path.write_text(json.dumps(document, indent=1))
    return path


def write_plan(folder: Path, lines: list[str], plc: str) -> Path:
    config = load_config(CONFIG)
    settings = load_settings(config, "tube")
    model = json.loads(config.lines["tube"].pressure_model.read_bytes())
    plan = {
        "plc": plc,
        "plc_namespace": PLC_NAMESPACE,
        "namespace": "urn:extruder-gateway",
        "lines": lines,
        "signals": [*settings.inputs, *settings.pressures],
        "pressures": {name: signal.high for name, signal in settings.pressures.items()},
        "outputs": {
            output.name: {"kind": output.kind.name, "decimals": output.decimals}
            for output in outputs_of(settings)
        },
        "network": model["networks"][0]["network"],
    }
    path = folder / "plan.json"
    path.write_text(json.dumps(plan))
    return path


def write_readings(folder: Path, lines: list[str], duration_s: int) -> Path:
    """Steady production. Each line has its own lot of resin and its own noise."""
    readings = {
        line: [step.readings for step in run(Scenario(seed=seed, duration_s=duration_s))]
        for seed, line in enumerate(lines)
    }
    path = folder / "readings.json"
    path.write_text(json.dumps(readings))
    return path
