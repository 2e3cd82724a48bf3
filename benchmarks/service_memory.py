"""The resident memory of `run` on the demo's line, with an HMI and a page connected. Simulated.

The HMI subscribes to every tag and to the alarms. The page loads its files and a trend, and follows
the line. With `--checkout`, the service of another checkout is measured instead.

python -m benchmarks.service_memory [--seconds 60] [--checkout FOLDER]
"""

import argparse
import asyncio
import logging
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory

import aiohttp
import psutil
from asyncua import Client, Node

from benchmarks.processes import ROOT, demo_config, gateway
from benchmarks.soak_clients import PATIENT, Panel

PAGE_REQUESTS = (
    "/",
    "/plotly/plotly.min.js",
    "/plotly/style-ids",
    "/api/lines/tube/trend?series=head.Best,flow.Mass&span_s=3600",
    "/api/lines/tube/records/alarms",
    "/metrics",
)


async def tags_below(node: Node) -> list[Node]:
    tags = await node.get_variables()
    for child in await node.get_children():
        if child not in tags:
            tags += await tags_below(child)
    return tags


async def watch(service: psutil.Popen, hmi_port: int, page_port: int, seconds: int) -> None:
    async with (
        Client(f"opc.tcp://127.0.0.1:{hmi_port}", **PATIENT) as hmi,
        aiohttp.ClientSession(f"http://127.0.0.1:{page_port}", raise_for_status=True) as page,
    ):
        panel, tags = Panel(), await tags_below(hmi.get_node("ns=2;s=tube"))
        subscription = await hmi.create_subscription(500, panel)
        await subscription.subscribe_data_change(tags)
        await subscription.subscribe_events()
        await panel.sees("tube.Simulated", True)
        for path in PAGE_REQUESTS:
            await (await page.get(path)).read()
        resident = []
        async with page.ws_connect("/api/stream?line=tube") as stream:
            for _ in range(seconds):
                await stream.send_str("next")
                await stream.receive_json()
                resident.append(service.memory_info().rss / 1e6)
    print(f"{len(tags)} tags: {resident[-1]:.1f} MB at the end, and at most {max(resident):.1f} MB")
    code = service.memory_info().shared / 1e6
    print(f"{code:.1f} MB of it is the libraries' code, which the system shares and can drop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--checkout", type=Path, default=ROOT)
    given = parser.parse_args()
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as folder:
        config, plc, hmi, page = demo_config(Path(folder), given.checkout)
        with gateway("simulate", "--port", plc, stdout=PIPE) as simulator:
            simulator.stdout.readline()
            with gateway("run", config, checkout=given.checkout, stderr=PIPE) as service:
                next(line for line in service.stderr if '"started"' in line)
                asyncio.run(watch(service, hmi, page, given.seconds))


if __name__ == "__main__":
    main()
