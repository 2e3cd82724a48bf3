import json
import signal
import subprocess

from testbed.programs import GATEWAY

CONFIG = """\
server: {endpoint: "opc.tcp://127.0.0.1:%d"}
lines:
  tube:
    plc: {endpoint: "opc.tcp://127.0.0.1:%d"}
    inputs: {screw_speed: {node: "ns=2;s=Speed", range: [0, 200]}}
"""


def test_reloading_an_unchanged_config_named_by_a_relative_path_needs_no_restart(
    tmp_path, free_port
):
    (tmp_path / "line.yaml").write_text(CONFIG % (free_port(), free_port()))
    command = [*GATEWAY, "run", "line.yaml"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        try:
            events = (json.loads(line)["event"] for line in process.stderr)
            assert "started" in events
            process.send_signal(signal.SIGHUP)
            assert next(e for e in events if e in ("restart_needed", "reloaded")) == "reloaded"
        finally:
            process.kill()
