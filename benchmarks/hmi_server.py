"""What the OPC UA server alone costs: `python -m benchmarks.hmi_server [LINES...]`.

Every number of every line changes in each cycle, which is more than a plant asks. One encrypted HMI
in another process watches every output at 500 ms. The results are made up, and the time spent on
making them is left out.
"""

import asyncio
import logging
import multiprocessing
import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

import psutil
import yaml
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from benchmarks.processes import free_port
from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.live_lines import LiveLine, LiveLines, Snapshot
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.values import Kind, Value
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.server.hmi_server import HmiServer
from extruder_gateway.service.log_setup import configure_logging
from extruder_gateway.store.store import Store

SECONDS = 15
# Five numbers each, so 45 changing values a line and a heartbeat, among 76 outputs.
PRESSURES = 9


def watch(endpoint: str, folder: Path, names: list[str], received: "Synchronized[int]") -> None:
    class Counter:
        def datachange_notification(self, *_: object) -> None:
            received.value += 1

    async def run() -> None:
        identity, client = own_identity(folder), Client(endpoint, 60, watchdog_intervall=600)
        await client.set_security(
            SecurityPolicyBasic256Sha256, identity.certificate_path, identity.key_path
        )
        await client.connect()
        subscription = await client.create_subscription(500, Counter())
        nodes = [client.get_node(ua.NodeId(name, 2)) for name in names]
        await subscription.subscribe_data_change(nodes, sampling_interval=500)
        await asyncio.Event().wait()

    logging.disable()
    asyncio.run(run())


def make_live_lines(folder: Path, lines: int) -> LiveLines:
    endpoint = f"opc.tcp://127.0.0.1:{free_port()}"
    line = {
        "inputs": {"screw_speed": {"range": [0, 200]}},
        "pressures": {f"p{n}": {"range": [0, 500], "alarm_high": 400} for n in range(PRESSURES)},
    }
    path = folder / "gateway.yaml"
    all_lines = {f"line{number}": line for number in range(lines)}
    path.write_text(yaml.safe_dump({"server": {"endpoint": endpoint}, "lines": all_lines}))
    config = load_config(path)
    settings = {name: load_settings(config, name) for name in config.lines}
    live = {n: LiveLine(n, config.lines[n], s, Cycle(s)) for n, s in settings.items()}
    return LiveLines(config, live)


async def step(live_lines: LiveLines, number: int) -> float:
    """Gives the CPU time that was not the server's."""
    started_s, now = time.process_time(), datetime.now(UTC)
    made_up = {Kind.NUMBER: 100.0123 + number, Kind.COUNT: number, Kind.TEXT: "Healthy"}
    for line in live_lines.lines.values():
        values = [Value(made_up.get(output.kind, 0)) for output in line.cycle.outputs]
        frame = Frame(number, {})
        like = line.latest.result if line.latest else line.cycle.step(frame)
        result = replace(like, values=values, alarms=(), time_s=number)
        line.latest = Snapshot(number, now, frame, result)
    spent_s = time.process_time() - started_s
    live_lines.announce_cycle()
    await asyncio.sleep(1)
    return spent_s


async def measure(folder: Path, lines: int) -> None:
    live_lines, process = make_live_lines(folder, lines), psutil.Process()
    config = live_lines.config
    own_identity(config.state_dir)
    store = Store(config.state_dir, config.history)
    names = [f"{n}.{o.name}" for n, line in live_lines.lines.items() for o in line.cycle.outputs]
    spawn = multiprocessing.get_context("spawn")
    received = spawn.Value("q", 0)
    hmi = spawn.Process(target=watch, args=(config.server.endpoint, folder, names, received))
    before, started_s = process.memory_info().rss, time.process_time()
    async with HmiServer(
        config, live_lines, ActionRunner(live_lines, store), Accounts(folder), store
    ) as server:
        start_s = time.process_time() - started_s
        running = asyncio.create_task(server.run())
        hmi.start()
        try:
            while received.value < len(names):
                assert hmi.is_alive()
                await step(live_lines, 0)
            received.value, started_s = 0, time.process_time()
            other_s = sum([await step(live_lines, number + 1) for number in range(SECONDS)])
            cpu_ms = (time.process_time() - started_s - other_s) / SECONDS * 1000
        finally:
            hmi.kill()
            running.cancel()
        print(
            f"{lines:4} lines: start {start_s:.2f} s of CPU, {cpu_ms:.1f} ms/s for "
            f"{received.value / SECONDS:.0f} values/s delivered, "
            f"{(process.memory_info().rss - before) / 2**20:.0f} MB added"
        )


def measure_afresh(lines: int) -> None:
    configure_logging(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), lines))


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1, 50, 200)):
        run = multiprocessing.get_context("spawn").Process(target=measure_afresh, args=(count,))
        run.start()
        run.join()
