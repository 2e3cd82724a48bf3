import json

import pytest

from extruder_gateway.core.frame import Absence, NoReading
from testbed.commands import command, export

CONFIG = """
materials:
  PP: {density: {melt: 0.742, solid: 0.906}}
lines:
  tube:
    inputs:
      screw_speed: {node: "ns=2;s=Speed", range: [0, 200]}
      feeder_throughput: {node: "ns=2;s=Feeder", range: [0, 200], unit: lb/h}
    flow: {material: PP, model: flow.json}
"""


async def test_a_feeders_steady_spells_export_as_runs_that_train_a_model(make_rig):
    rig = await make_rig(CONFIG)
    for rpm, seconds in ((60.0, 1000), (70.0, 400), (80.0, 1000), (90.0, 1000)):
        kg_h = NoReading(Absence.BAD, "it has failed") if rpm == 90 else rpm / 2
        await rig.step(seconds, screw_speed=rpm, feeder_throughput=kg_h)

    runs = export(rig, "--what", "samples")
    found = [(run["user"], float(run["screw_speed"]), float(run["mass_flow"])) for run in runs]
    assert found == [("feeder", 60, pytest.approx(30)), ("feeder", 80, pytest.approx(40))]

    runs_file = rig.path.with_name("out.csv")
    header, *rows = runs_file.read_text().splitlines()
    runs_file.write_text("\n".join([header, *rows * 4]))
    command("train", "flow", rig.path, runs_file)
    assert (
        json.loads(rig.path.with_name("flow.json").read_text())["law"]["kind"] == "per-revolution"
    )
    await rig.reload()
    assert rig.value("flow.Mass").value == pytest.approx(45, rel=0.01)
