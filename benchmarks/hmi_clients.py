"""The service's memory and CPU around bad clients: `python -m benchmarks.hmi_clients`.

500 subscribed clients vanish with a reset, as when their program is killed; 500 more fall silent
with their sockets open, as when a cable is pulled; and one freezes. The line is simulated.
"""

import asyncio
import logging
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml
from asyncua import Client, ua

from benchmarks.processes import ROOT, free_port
from extruder_gateway.opcua.stack import limits

COMMAND = [sys.executable, "-m", "extruder_gateway"]
CLIENTS = 500
WINDOW_S = 10


class Deaf:
    def datachange_notification(self, *_: object) -> None:
        pass


async def report(label: str, service: psutil.Process) -> None:
    before_s = sum(service.cpu_times()[:2])
    await asyncio.sleep(WINDOW_S)
    cpu_ms = (sum(service.cpu_times()[:2]) - before_s) / WINDOW_S * 1000
    memory_mb = service.memory_info().rss / 2**20
    print(f"{label:34} {memory_mb:6.1f} MB {cpu_ms:6.1f} ms/s {service.num_fds():4} open files")


async def subscribed(endpoint: str, nodes: list[ua.NodeId]) -> socket.socket:
    """A client that subscribed and then did nothing more. Closing the socket resets it."""
    tasks, client = asyncio.all_tasks(), Client(endpoint, 60, watchdog_intervall=600)
    client.session_timeout = limits.SESSION_TIMEOUT_S * 1000
    await client.connect()
    subscription = await client.create_subscription(100, Deaf())
    await subscription.subscribe_data_change(list(map(client.get_node, nodes)), queuesize=0)
    transport = client.uaclient.protocol.transport
    kept: socket.socket = transport.get_extra_info("socket").dup()
    transport.abort()
    for task in asyncio.all_tasks() - tasks:
        task.cancel()
    return kept


async def outputs(endpoint: str) -> list[ua.NodeId]:
    deadline_s = time.monotonic() + 60
    while time.monotonic() < deadline_s:
        with suppress(OSError):
            async with Client(endpoint, 60) as client:
                line = await client.nodes.objects.get_child("2:tube")
                return [node.nodeid for node in await line.get_variables()]
        await asyncio.sleep(0.5)
    raise SystemExit("The service did not start.")


async def trouble(endpoint: str, service: psutil.Process) -> None:
    nodes = await outputs(endpoint)
    print(f"Each client watches {len(nodes)} tags at 100 ms.")
    await asyncio.sleep(WINDOW_S)
    await report("Before", service)
    for _ in range(CLIENTS):
        (await subscribed(endpoint, nodes)).close()
    await report(f"After {CLIENTS} were reset", service)
    with await subscribed(endpoint, nodes):
        await report("With one frozen", service)
        await report("With one frozen, later", service)
    for round_number in (1, 2):
        silent = [await subscribed(endpoint, nodes) for _ in range(CLIENTS)]
        await report(f"With {CLIENTS} silent, round {round_number}", service)
        await asyncio.sleep(limits.SESSION_TIMEOUT_S)
        await report("After their sessions timed out", service)
        for one in silent:
            one.close()


def main() -> None:
    logging.disable()
    plc_port, endpoint = free_port(), f"opc.tcp://127.0.0.1:{free_port()}"
    example = yaml.safe_load((ROOT / "config/tube-line.yaml").read_text())["lines"]["tube"]
    line = {key: example[key] for key in ("inputs", "pressures")}
    line["plc"] = {"endpoint": f"opc.tcp://127.0.0.1:{plc_port}"}
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "gateway.yaml"
        config.write_text(
            yaml.safe_dump({"server": {"endpoint": endpoint}, "lines": {"tube": line}})
        )
        processes = [
            psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
            for arguments in (("simulate", "--port", plc_port), ("run", config))
        ]
        try:
            asyncio.run(trouble(endpoint, processes[1]))
        finally:
            for process in processes:
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main()
