"""Runs a command of the manual as it is printed, but inside one folder and on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

from testbed.programs import ROOT

_PROGRAMS = re.compile(r"(extruder-gateway|python|cat|cp|mkdir|echo|openssl|systemd-analyze) ")
_PLC = re.compile(r"opc\.tcp://[\w.:-]+")
_HOST = re.compile(r"://|\.example\b|localhost|\d+\.\d+\.\d+\.\d+")
_INSTALLED = re.compile(r"/etc/extruder-gateway\b")
_CONNECTS = re.compile(r"extruder-gateway (?:run|check) .*?(\S+\.yaml)")
_PATIENCE_S = 200


@dataclass
class Shell:
    folder: Path
    plc: str
    fingerprint: str
    free_port: Callable[[], int]

    def run(self, printed: str) -> None:
        command = self._kept_inside(printed)
        # What a command writes must be its own work, and some refuse a file that exists.
        out = re.search(r"(?:--out|>) ([^\s<]+)", command)
        if out:
            (self.folder / out[1]).unlink(missing_ok=True)
        if config := _CONNECTS.match(command):
            self._move_to_loopback(self.folder / config[1])
        command, is_serving = self._on_free_ports(command)
        status, output = self._execute(command, is_serving)
        assert status == 0, f"{printed}\n{output}"
        assert "Traceback" not in output, f"{printed}\n{output}"
        assert not out or (self.folder / out[1]).stat().st_size, f"{printed} wrote nothing"

    def _kept_inside(self, printed: str) -> str:
        assert _PROGRAMS.match(printed), f"{printed}\nis neither known here nor excused"
        command = printed.replace("FINGERPRINT", self.fingerprint)
        command = _INSTALLED.sub(f"../{self.folder.name}", command).replace("/mnt/usb", "../usb")
        first_line = _PLC.sub("", command.partition("\n")[0])
        assert not re.search(r"&&|;", first_line), f"{printed}\nis more than one command"
        assert not re.search(r"[ =>][/~](?!CN=)", first_line), f"{printed}\nnames a path outside"
        # A certificate only states a name. `discover` dials whatever it is given.
        if not command.startswith("openssl req"):
            assert not _HOST.search(_PLC.sub("", command)), f"{printed}\nnames a host"
        if " discover " in first_line:
            assert _PLC.search(command), f"{printed}\nnames a host without opc.tcp://"
        return _PLC.sub(self.plc, command)

    def _move_to_loopback(self, path: Path) -> None:
        document = yaml.safe_load(path.read_bytes())
        for line in document["lines"].values():
            for source in (line["plc"], *line.get("sources", {}).values()):
                source["endpoint"] = self.plc
        assert "mqtt" not in document, f"{path.name} names a broker"
        document["server"] = {"endpoint": f"opc.tcp://127.0.0.1:{self.free_port()}"}
        document["web"] = {"listen": f"127.0.0.1:{self.free_port()}"}
        path.write_text(yaml.safe_dump(document, sort_keys=False))

    def _on_free_ports(self, command: str) -> tuple[str, Callable[[str], bool] | None]:
        """For a command that runs until it is stopped, also how to tell that it works."""
        if re.match(r"extruder-gateway run (?!.*--dry-run)", command):
            return command, lambda output: "plc_connected" in output
        if command.startswith("extruder-gateway demo"):
            options = ["--simulator-port", "--hmi-port", "--web-port"]
        elif re.match(r"extruder-gateway simulate(?!.*--out)", command):
            options = ["--port"]
        else:
            return command, None
        ports = {option: self.free_port() for option in options}
        moved = " ".join(f"{option} {port}" for option, port in ports.items())
        return f"{command} {moved}", lambda _: all(map(_is_listening, ports.values()))

    def _execute(self, command: str, is_serving: Callable[[str], bool] | None) -> tuple[int, str]:
        log = self.folder.with_name("output.txt")
        with log.open("w") as file:
            process = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", f"exec {command}" if is_serving else command],
                cwd=self.folder,
                env=_environment(),
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
            )
        with process:
            try:
                deadline = time.monotonic() + _PATIENCE_S
                while is_serving and not is_serving(log.read_text()):
                    assert process.poll() is None, f"{command}\n{log.read_text()}"
                    assert time.monotonic() < deadline, f"{command}\n{log.read_text()}"
                    time.sleep(0.1)
                if is_serving:
                    process.send_signal(signal.SIGTERM)
                process.communicate(b"a long password\n", _PATIENCE_S)
            finally:
                process.kill()
        return process.returncode, log.read_text()


def _environment() -> dict[str, str]:
    def first(folder: Path, variable: str) -> str:
        return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

    paths = {"PATH": Path(sys.executable).parent, "PYTHONPATH": ROOT}
    # Starting worker processes costs more than these small logs take to train on.
    fixed = {"TZ": "UTC", "LOKY_MAX_CPU_COUNT": "1"}
    return os.environ | {name: first(path, name) for name, path in paths.items()} | fixed


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
