import csv
import signal
import socket
import subprocess

import pytest
from asyncua import Client, ua
from typer.testing import CliRunner

from extruder_gateway.cli.simulate import commands
from extruder_gateway.errors import UserError
from testbed.programs import GATEWAY, run_command
from testbed.waiting import eventually


def simulate(*arguments):
    CliRunner().invoke(commands, [str(each) for each in arguments], catch_exceptions=False)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_log_holds_readings_and_truth_and_says_that_it_is_simulated(tmp_path):
    scenario, out = tmp_path / "mine.yaml", tmp_path / "log.csv"
    scenario.write_text(
        "start: {material: PVC-B}\nfaults: [{kind: bad_status, signal: head, at_s: 30}]"
    )
    simulate("--profile", "pvc-tube-60", "--scenario", scenario, "--duration", "1m", "--out", out)
    log = rows(out)
    assert len(log) == 60
    assert float(log[0]["head"]) == pytest.approx(float(log[0]["true_head"]), rel=0.05)
    assert (log[30]["head"], log[30]["simulated"]) == ("", "1")
    assert log[30]["time"].endswith("T00:00:30+00:00")
    assert "p1" not in log[0]


def test_training_is_found_for_the_profile_and_the_seed_decides_the_file(tmp_path):
    def log(seed):
        options = f"--profile extrudex-pp --scenario training --duration 20 --seed {seed}"
        simulate(*options.split(), "--out", tmp_path / "log.csv")
        return rows(tmp_path / "log.csv")

    assert log(1) == log(1) != log(2)


def test_steady_runs(tmp_path):
    simulate("--steady-runs", "--out", tmp_path / "runs.csv")
    runs = rows(tmp_path / "runs.csv")
    assert len(runs) == 32
    assert {"material", "die", "screw_speed", "head", "mass_flow", "simulated"} <= runs[0].keys()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--profile pvc", "pvc-tube-60"),
        ("--scenario clog", "screen-clog"),
        ("--scenario missing.yaml", "missing.yaml"),
        ("--scenario training-extrudex-pp --profile pvc-tube-60", "is for extrudex-pp"),
        ("--scenario material-change --profile pvc-tube-60", r"yaml:4: events.*material"),
        ("--duration soon", "90s"),
        ("--duration 41d", "40 days"),
        ("--speed nan", "out of range"),
        ("--steady-runs --profile extrudex-pp", "no head transducer"),
        ("--log other.csv", "--out has no meaning"),
        ("--start 09:00", "Add --log"),
    ],
)
def test_bad_options_are_explained_and_write_nothing(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        simulate(*options.split(), "--out", tmp_path / "log.csv")
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_gets_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_command("simulate", "--port", port)
    assert done.returncode == 2
    [message] = done.stderr.splitlines()
    assert f"port {port}" in message
    assert "--port" in message


async def test_a_log_is_served_from_its_start_time_until_a_signal_ends_it(tmp_path, free_port):
    log, port = tmp_path / "log.csv", free_port()
    log.write_text(
        "time,melt pressure,current\n"
        "2024-06-13 08:00:00,1,5\n2024-06-13 09:00:00,2,\n2024-06-13 10:00:00,3,7\n"
    )
    command = [*GATEWAY, "simulate", "--log", log, "--start", "09:00", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:  # noqa: ASYNC220
        try:
            assert any("Ctrl-C" in line for line in process.stdout)
            async with Client(f"opc.tcp://127.0.0.1:{port}", timeout=30) as client:
                namespace = await client.get_namespace_index("urn:extruder-sim")
                assert await client.get_node(f"ns={namespace};s=melt pressure").read_value() == 2
                with pytest.raises(ua.uaerrors.BadSensorFailure):
                    await client.get_node(f"ns={namespace};s=current").read_value()
            process.send_signal(signal.SIGTERM)
            await eventually(lambda: process.poll() is not None)
            assert (process.returncode, process.stderr.read()) == (0, "")
        finally:
            process.kill()
