import shutil

import pytest

from testbed.programs import ROOT
from tests.end_to_end.processes import connected, running


async def test_an_hmi_sees_the_estimate_take_over_from_a_failed_transducer(tmp_path, free_port):
    plc_port, hmi_port = free_port(), free_port()
    shutil.copytree(ROOT / "models/demo", tmp_path / "models/demo")
    config = tmp_path / "config/tube-line.yaml"
    config.parent.mkdir()
    text = (ROOT / "config/tube-line.yaml").read_text()
    for usual, free in {4840: plc_port, 4841: hmi_port, 8080: free_port()}.items():
        text = text.replace(f":{usual}", f":{free}", 1)
    config.write_text(text)

    async with (
        running(tmp_path / "simulator.txt", "simulate", "--seed", 42, "--port", plc_port),
        running(tmp_path / "gateway.txt", "run", config),
        connected(plc_port, "urn:extruder-sim") as plant,
        connected(hmi_port, "urn:extruder-gateway", "tube.") as hmi,
    ):
        await hmi.once("p3.Best", "Good")
        await plant.node("Control.Fault.p3").write_value("open_loop")
        best = await hmi.once("p3.Best", "UncertainSubstituteValue")
        assert best == pytest.approx(await plant.once("True.Pressure.P3", "Good"), rel=0.05)
        assert await hmi.read("p3.Source") == (1, "Good")
        assert "TransducerFailed:p3" in await hmi.once("Alarms", "Good")

        for output, truth in {
            "flow.Mass": "Flow.Mass",
            "flow.Volumetric": "Flow.Volumetric",
            "tube.WeightPerMetre": "Tube.WeightPerMetre",
            "tube.InnerDiameter": "Tube.InnerDiameter",
            "tube.WallThickness": "Tube.WallThickness",
        }.items():
            true = await plant.once(f"True.{truth}", "Good")
            # The tube is Uncertain until the piece that left the die first has reached the laser.
            assert await hmi.once(output, "Good", "Uncertain") == pytest.approx(true, rel=0.06), (
                output
            )
