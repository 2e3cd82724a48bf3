"""CPU of the PLC client alone, and the time that `discover` takes. The PLC is another process.

python -m benchmarks.plc_client
"""

import asyncio
import logging
import multiprocessing
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asyncua import Server, ua

from benchmarks.processes import free_port
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.source import SourceConfig
from extruder_gateway.opcua.plc.discovery.survey import Survey
from extruder_gateway.opcua.plc.failures import silence_logs
from extruder_gateway.opcua.plc.reader import PlcReader

URI = "urn:benchmark"
INPUTS = [
    "screw_speed",
    "motor_current",
    "mandrel_turns",
    "melt_temperature",
    "outer_diameter",
    "line_speed",
]
PRESSURES = [f"pressure{number}" for number in range(6)]
MEASURED_S = 15


async def serve(port: int, lines: int, spare_tags: int, changing: bool, ready) -> None:
    logging.disable(logging.CRITICAL)
    server = Server()
    await server.init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{port}")
    index = await server.register_namespace(URI)
    folders = {f"line{n}": INPUTS + PRESSURES for n in range(lines)}
    folders |= {f"DB{n}": [f"Word{n}_{i}" for i in range(100)] for n in range(spare_tags // 100)}
    tags = []
    for name, signals in folders.items():
        folder = await server.nodes.objects.add_folder(ua.NodeId(name, index), name)
        for signal in signals:
            tags.append(
                await folder.add_variable(ua.NodeId(f"{name}.{signal}", index), signal, 80.0)
            )
    async with server:
        ready.set()
        while True:
            for tag in tags if changing else ():
                await server.write_attribute_value(tag.nodeid, ua.DataValue(random.gauss(80, 1)))
            await asyncio.sleep(1 - time.monotonic() % 1)


def run_server(*arguments) -> None:
    asyncio.run(serve(*arguments))


@contextmanager
def plc(lines: int, spare_tags: int = 0, changing: bool = False) -> Iterator[str]:
    port = free_port()
    ready = multiprocessing.Event()
    process = multiprocessing.Process(
        target=run_server, args=(port, lines, spare_tags, changing, ready)
    )
    process.start()
    try:
        assert ready.wait(600)
        yield f"opc.tcp://127.0.0.1:{port}"
    finally:
        process.kill()
        process.join()


async def client_cpu(endpoint: str, lines: int, folder: Path) -> str:
    def tags(line: str, names: list[str], **more: float) -> dict[str, object]:
        return {n: {"node": f"nsu={URI};s={line}.{n}", "range": [0, 200], **more} for n in names}

    sections = {
        name: {
            "plc": {"endpoint": endpoint},
            "inputs": tags(name, INPUTS),
            "pressures": tags(name, PRESSURES, alarm_high=150),
        }
        for name in (f"line{n}" for n in range(lines))
    }
    reader = PlcReader(
        GatewayConfig.model_validate({"lines": sections}, context={"folder": folder})
    )

    async def cycles(count: int) -> int:
        missing = 0
        for _ in range(count):
            await asyncio.sleep(1)
            for name in sections:
                readings = reader.frame(name, time.monotonic()).readings
                missing += any(type(reading) is not float for reading in readings.values())
        return missing

    async with asyncio.TaskGroup() as tasks:
        reading = tasks.create_task(reader.run())
        while await cycles(3):
            pass
        started_s, cpu_s = time.monotonic(), time.process_time()
        missing = await cycles(MEASURED_S)
        load = (time.process_time() - cpu_s) / (time.monotonic() - started_s)
        reading.cancel()
    return f"{1000 * load:.1f} ms/s, {missing} frames incomplete"


def main() -> None:
    silence_logs()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for lines, changing in ((1, True), (50, True), (200, True), (200, False)):
            with plc(lines, changing=changing) as endpoint:
                result = asyncio.run(client_cpu(endpoint, lines, folder))
            print(
                f"{lines} lines of 12 {'changing' if changing else 'constant'} tags: {result}",
                flush=True,
            )
        with plc(1, spare_tags=50_000) as endpoint:
            started_s, cpu_s = time.monotonic(), time.process_time()
            asyncio.run(Survey(SourceConfig(endpoint=endpoint), folder).draft(folder))
            took_s, cpu_s = time.monotonic() - started_s, time.process_time() - cpu_s
            print(f"discover on 50,000 nodes: {took_s:.1f} s, of which our CPU {cpu_s:.1f} s")


if __name__ == "__main__":
    main()
