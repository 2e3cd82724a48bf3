"""The service as a real process, between a PLC that the test sets and a stand-in for systemd."""

import asyncio
import json
import os
import signal
import socket
import uuid
from contextlib import asynccontextmanager, suppress

import yaml
from asyncua import Server, ua

from testbed.programs import GATEWAY
from testbed.waiting import eventually
from tests.end_to_end.processes import STARTUP_S, connected


class Plant:
    def __init__(self, path, plc_port, hmi_port):
        self.path, self.plc_port, self.hmi_port = path, plc_port, hmi_port
        self.process = None
        self._log = path.with_name("service.log")
        self._tags = {}
        self._told = []
        self._address = f"extruder-test-{uuid.uuid4()}"
        self._systemd = None

    def write_config(self, document):
        """Wires the config's line "tube" to our PLC."""
        line = document["lines"]["tube"]
        line["plc"] = {"endpoint": f"opc.tcp://127.0.0.1:{self.plc_port}"}
        for name, signal_config in (line["inputs"] | line["pressures"]).items():
            signal_config["node"] = f"ns=1;s={name}"
        document["server"] = {"endpoint": f"opc.tcp://127.0.0.1:{self.hmi_port}"}
        self.path.write_text(yaml.safe_dump(document, sort_keys=False))

    @asynccontextmanager
    async def serving(self, readings):
        plc = Server()
        await plc.init()
        plc.set_endpoint(f"opc.tcp://127.0.0.1:{self.plc_port}")
        plc.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        for name, value in readings.items():
            self._tags[name] = await plc.nodes.objects.add_variable(ua.NodeId(name, 1), name, value)
        self._systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._systemd.bind("\0" + self._address)
        self._systemd.setblocking(False)
        loop = asyncio.get_running_loop()
        loop.add_reader(self._systemd, self._listen)
        async with plc:
            try:
                yield self
            finally:
                await self.kill()
                # Those of a killed client would outlive the server.
                for session in list(plc.iserver._external_sessions.values()):
                    await session.close_session(delete_subs=True)
                loop.remove_reader(self._systemd)
                self._systemd.close()

    async def set(self, **readings):
        """None is a Bad status."""
        bad = ua.DataValue(StatusCode=ua.StatusCode(ua.StatusCodes.BadSensorFailure))
        for name, value in readings.items():
            await self._tags[name].write_value(bad if value is None else value)

    async def start(self):
        self._told.clear()
        environment = os.environ | {"NOTIFY_SOCKET": "@" + self._address}
        with self._log.open("w") as log:
            self.process = await asyncio.create_subprocess_exec(
                *GATEWAY, "run", self.path, stderr=log, env=environment
            )
        await eventually(lambda: self.told("READY=1") or self.process.returncode, STARTUP_S)
        assert self.process.returncode is None, self._log.read_text()

    async def stop(self, sent=signal.SIGTERM):
        self.process.send_signal(sent)
        return await asyncio.wait_for(self.process.wait(), STARTUP_S)

    async def kill(self):
        if self.process is not None and self.process.returncode is None:
            await self.stop(signal.SIGKILL)

    def told(self, start):
        """What systemd has been told that starts so."""
        self._listen()
        return [assignment for assignment in self._told if assignment.startswith(start)]

    def logged(self, event):
        *lines, _ = self._log.read_text().split("\n")
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def hmi(self):
        return connected(self.hmi_port, "urn:extruder-gateway", "tube.")

    def _listen(self):
        with suppress(BlockingIOError):
            while True:
                self._told += self._systemd.recv(65536).decode().splitlines()


async def shows(tags, name, expected):
    async def seen():
        value, _ = await tags.read(name)
        return value == expected or (isinstance(value, str) and expected in value.split())

    await eventually(seen, STARTUP_S)
