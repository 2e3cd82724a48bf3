"""Our commands as real processes, and an HMI's view of them."""

import asyncio
import signal
import subprocess
from contextlib import asynccontextmanager

from asyncua import Client, ua

from testbed.programs import GATEWAY
from testbed.waiting import eventually

STARTUP_S = 90


@asynccontextmanager
async def running(output, *arguments, stop=signal.SIGTERM, **options):
    """A command that must still be running at the end, and then stop cleanly."""
    with output.open("w") as file:
        process = await asyncio.create_subprocess_exec(
            *GATEWAY, *map(str, arguments), stdout=file, stderr=subprocess.STDOUT, **options
        )
    try:
        yield
        process.send_signal(stop)
        assert await asyncio.wait_for(process.wait(), 60) == 0
        assert "Traceback" not in output.read_text()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
        print(output.read_text())


class Tags:
    def __init__(self, client, namespace, prefix):
        self._client, self._namespace, self._prefix = client, namespace, prefix

    def node(self, name):
        return self._client.get_node(ua.NodeId(self._prefix + name, self._namespace))

    async def read(self, name):
        """The value, and the name of its status."""
        found = await self.node(name).read_data_value(raise_on_bad_status=False)
        return found.Value.Value, found.StatusCode.name

    async def once(self, name, *statuses):
        """The first value seen with one of these statuses."""

        async def seen():
            value, found = await self.read(name)
            return found in statuses and [value]

        [value] = await eventually(seen, STARTUP_S)
        return value


@asynccontextmanager
async def connected(port, namespace, prefix=""):
    client = Client(f"opc.tcp://127.0.0.1:{port}", timeout=30, watchdog_intervall=30)

    async def connect():
        try:
            await client.connect()
        except OSError:
            return False
        return True

    await eventually(connect, STARTUP_S)
    try:
        yield Tags(client, await client.get_namespace_index(namespace), prefix)
    finally:
        await client.disconnect()
