import pandas as pd
import pytest

from testbed.programs import run_command
from tests.end_to_end.processes import connected, running

TRAINING = ["pp30_25__pp40_50__pp89_25_", "pp30_33__pp40_33__pp89_33_", "pp30_75__pp89_25_"]


async def test_a_blanked_transducer_of_a_real_run_is_estimated(shared, tmp_path, free_port):
    runs, plc_port, hmi_port = shared / "recyplast", free_port(), free_port()
    config = tmp_path / "line.yaml"
    text = (runs / "line.yaml").read_text().replace(":4840", f":{plc_port}")
    config.write_text(f"server: {{endpoint: 'opc.tcp://127.0.0.1:{hmi_port}'}}\n{text}")
    logs = [runs / f"{name}.csv" for name in TRAINING]
    trained = run_command("train", "pressure", config, *logs, "--quick")
    assert trained.returncode == 0, trained.stderr

    unseen = pd.read_csv(runs / "recyplast_2024-07-16.csv").filter(regex="horodatage|mesure_")
    blanked = unseen.assign(withheld=unseen["mesure_pression_3"], mesure_pression_3=None)
    blanked.to_csv(tmp_path / "blanked.csv", index=False)
    playing = ("--log", tmp_path / "blanked.csv", "--start", "10:37", "--port", plc_port)
    async with (
        running(tmp_path / "simulator.txt", "simulate", *playing),
        running(tmp_path / "gateway.txt", "run", config),
        connected(plc_port, "urn:extruder-sim") as log,
        connected(hmi_port, "urn:extruder-gateway", "recyplast.") as hmi,
    ):
        best = await hmi.once("p3.Best", "UncertainSubstituteValue")
        assert best == pytest.approx(await log.once("withheld", "Good"), rel=0.1)
        assert (await hmi.read("p3.Measured"))[1].startswith("Bad")
        assert (await hmi.read("p2.Best"))[1] == "Good"
