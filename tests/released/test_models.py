"""Model files as each release wrote them, trained on simulated data. They are never remade."""

import json
from pathlib import Path

import numpy as np
import pytest

from extruder_gateway.config.documents import read_json
from extruder_models.flow.curve import FlowCurve
from extruder_models.flow.model import FlowModel
from extruder_models.flow.steady import Setup
from extruder_models.pressure import PressureModel

FOLDER = Path(__file__).with_name("models-1")
RECORDED = json.loads((FOLDER / "outputs.json").read_text())
# One inside the training ranges, and one outside.
SETTINGS = [
    {"screw_speed": 80.0, "motor_current": 32.0, "mandrel_turns": 4.3, "melt_temperature": 220.0},
    {"screw_speed": 195.0, "motor_current": 60.0, "mandrel_turns": 5.0, "melt_temperature": 260.0},
]
HEAD_BAR = 150.0


def pressure_outputs(model, at):
    speed_rpm, turns = at["screw_speed"], at["mandrel_turns"]
    outputs = [*model.relations.baselines(speed_rpm, turns)]
    for scored in model.networks:
        outputs += scored.network.predict(np.array([at[n] for n in scored.network.inputs])).tolist()
    return outputs


def flow_outputs(model, at):
    outputs = []
    for name, trained in model.materials.items():
        curve = FlowCurve(model, name, trained.properties)
        flow = curve.estimate(at["screw_speed"], HEAD_BAR, at["melt_temperature"])
        setup = Setup(curve, model.resistance, min(model.resistance.dies), at["mandrel_turns"])
        outputs += [flow.cm3_min, flow.kg_h, setup.steady(at["screw_speed"]).pressure_bar]
    return outputs


def outputs_of(name):
    is_flow = name.startswith("flow")
    model = read_json(FOLDER / name, FlowModel if is_flow else PressureModel)
    return [
        x for at in SETTINGS for x in (flow_outputs if is_flow else pressure_outputs)(model, at)
    ]


@pytest.mark.parametrize("name", RECORDED)
def test_model_file_of_version_1_gives_the_outputs_that_it_gave_then(name):
    assert outputs_of(name) == pytest.approx(RECORDED[name], rel=1e-6)
