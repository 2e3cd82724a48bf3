"""How long a stale value reaches the cycle after each fault, and how long recovery takes.

python -m benchmarks.plc_faults
"""

import asyncio
import random
import tempfile
import time
from pathlib import Path

from benchmarks.processes import free_port
from extruder_gateway.opcua.plc.failures import silence_logs
from extruder_gateway.opcua.plc.timing import Timing
from testbed.plc import TAGS, Network, Plc, config, line, node, reading
from testbed.waiting import running

ROUNDS = 3
OUTAGE_S = 8


async def measure(fault: str, folder: Path) -> str:
    port, plc_port, in_run = free_port(), free_port(), asyncio.Event()
    heartbeat = {"heartbeat": node("Beat")} if fault == "STOP, with a heartbeat" else {}

    async def program() -> None:
        while await in_run.wait():
            for name, level in (TAGS | {"Beat": 0.0}).items():
                await plc.set(name, random.gauss(level, 0.5))
            await asyncio.sleep(1)

    def head() -> object:
        return reader.frame("a", time.monotonic()).readings["head"]

    async def cycles_until(has_value: bool) -> float:
        started_s = time.monotonic()
        while (type(head()) is float) is not has_value:  # noqa: ASYNC110
            await asyncio.sleep(1)
        return time.monotonic() - started_s

    async def cycles_for(seconds: int) -> None:
        for _ in range(seconds):
            head()
            await asyncio.sleep(1)

    def switch(healthy: bool) -> None:
        if fault == "Packets vanish":
            network.vanishing = not healthy
        else:
            (in_run.set if healthy else in_run.clear)()

    in_run.set()
    stale, recovery = [], []
    async with (
        Plc(plc_port, TAGS | {"Beat": 0.0}) as plc,
        Network(port, plc_port) as network,
        running(program()),
        reading(config(folder, a=line(port, heartbeat)), Timing()) as reader,
    ):
        for _ in range(ROUNDS):
            await cycles_for(20)
            await asyncio.sleep(random.random())
            switch(healthy=False)
            stale.append(await cycles_until(has_value=False))
            await cycles_for(OUTAGE_S)
            switch(healthy=True)
            recovery.append(await cycles_until(has_value=True))
    return f"{fault}: stale for at most {max(stale):.1f} s, back within {max(recovery):.1f} s"


async def main() -> None:
    silence_logs()
    faults = "Packets vanish", "STOP, with a heartbeat", "STOP, without one"
    with tempfile.TemporaryDirectory() as scratch:
        print(*await asyncio.gather(*(measure(f, Path(scratch)) for f in faults)), sep="\n")


if __name__ == "__main__":
    asyncio.run(main())
