"""Whether a subscriber gets every cycle while mosquitto restarts and the service is killed.

The service and the simulator run as their own processes, with the feed's default settings.
"""

import argparse
import asyncio
import copy
import tempfile
import time
from pathlib import Path

import aiohttp
import yaml

from benchmarks.operator_page import scrape, started, write_config
from benchmarks.processes import free_port
from testbed.broker import Broker, subscribed
from testbed.waiting import eventually

OUTAGE_S = 30


async def measure(folder, count):
    broker = Broker(folder, free_port())
    broker.settings.append("max_queued_messages 100000")
    path, plc_port = write_config(folder, mqtt={"host": "127.0.0.1", "port": broker.port})
    document = yaml.safe_load(path.read_text())
    tube = document["lines"]["tube"]
    document["lines"] |= {f"line{n}": copy.deepcopy(tube) for n in range(1, count)}
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    client = aiohttp.ClientSession(f"http://{document['web']['listen']}")

    async def caught_up():
        await asyncio.sleep(1)
        figures = await scrape(client)
        is_fed = figures.get("broker_connected") and figures["cycles_total"] > 5
        return figures if is_fed and figures["broker_backlog_cycles"] <= 1 else None

    await broker.start()
    try:
        async with client, subscribed(broker) as plant:
            with started("simulate", "--port", plc_port):
                with started("run", path) as service:
                    await eventually(caught_up, 300)
                    await broker.stop()
                    await asyncio.sleep(OUTAGE_S)
                    await broker.start()
                    back_s = time.monotonic()
                    figures = await eventually(caught_up, 300)
                    print(
                        f"Caught up {time.monotonic() - back_s:.0f} s after an outage of "
                        f"{OUTAGE_S} s; {figures['late_cycles_total']:.0f} of "
                        f"{figures['cycles_total']:.0f} cycles were late"
                    )
                    await broker.stop()
                    await asyncio.sleep(5)
                    service.kill()
                await broker.start()
                with started("run", path) as service:
                    await eventually(caught_up, 300)
                    service.kill()
                    await eventually(lambda: not plant.payloads("/status")[-1]["online"])
                    print("The last will arrived after kill -9")
    finally:
        await broker.stop()
    report(plant, list(document["lines"]))


def report(plant, lines):
    received = {line: [] for line in lines}
    for message in plant.payloads(""):
        if "cycle" in message:
            received[message["line"]].append(message["cycle"])
    firsts = [list(dict.fromkeys(cycles)) for cycles in received.values()]
    total = sum(map(len, received.values()))
    print(
        f"{len(lines)} lines: {total} messages, "
        f"{sum(max(cycles) - min(cycles) + 1 - len(cycles) for cycles in firsts)} missing, "
        f"{total - sum(map(len, firsts))} repeated, "
        f"{sum(cycles != sorted(cycles) for cycles in firsts)} lines out of order"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), parser.parse_args().lines))


if __name__ == "__main__":
    main()
