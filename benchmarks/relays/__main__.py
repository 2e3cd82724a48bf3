"""CPU and memory of the whole service beside two relays that only compute and republish.

All three run at once, on one PLC, each with its own copy of one HMI. Needs `npm ci` in
tests/node_opcua.

The HMIs sample at 0, which is node-opcua at its best: at any other interval it polls each watched
output, changed or not. The other two send on change, whatever the interval up to a second.

python -m benchmarks.relays [LINES...] [--seconds 60] [--sampling-ms 0]
"""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.processes import ROOT, free_port, probed_cycles, probed_service, running
from benchmarks.relays.plan import write_config, write_plan, write_readings

HERE = Path(__file__).parent
# The tube's outputs begin when the first piece has travelled from the die to the laser.
WARM_UP_S = 42
# For the first values of all outputs to drain, where subscribing took longer than that.
SETTLE_S = 5
PATIENCE_S = 120


@dataclass
class Contender:
    name: str
    relay: psutil.Popen
    hmi: psutil.Popen

    def totals(self) -> np.ndarray:
        """Seconds, seconds of CPU in all threads, and values delivered."""
        self.hmi.stdin.write("\n")
        self.hmi.stdin.flush()
        delivered, cpu = int(answer(self.hmi, "delivered")), self.relay.cpu_times()
        return np.array([time.monotonic(), cpu.user + cpu.system, delivered])

    def wait_for_values(self) -> None:
        """A relay that is still subscribing to the PLC would be measured doing nothing."""
        deadline_s, rises, delivered = time.monotonic() + PATIENCE_S, 0, self.totals()[2]
        while rises < 2:
            if time.monotonic() > deadline_s:
                raise RuntimeError(f"{self.name} delivers no values.")
            time.sleep(1.5)
            before, delivered = delivered, self.totals()[2]
            rises = rises + 1 if delivered > before else 0


def answer(process: psutil.Popen, word: str) -> str:
    """What follows the word. node-opcua writes its own remarks to the same stream."""
    for line in process.stdout:
        if line.startswith(word):
            return line.removeprefix(word)
    raise RuntimeError(f"{process.args} ended.")


def compare(folder: Path, count: int, seconds: int, sampling_ms: int) -> None:
    lines = [f"line{number}" for number in range(count)]
    plc, ours, script, relay = (f"opc.tcp://127.0.0.1:{free_port()}" for _ in range(4))
    plan, config = write_plan(folder, lines, plc), write_config(folder, lines, plc, ours)
    readings = write_readings(folder, lines, WARM_UP_S + seconds + 20)
    with ExitStack() as stack:
        start = stack.enter_context

        def node(program: str, *arguments: object, stdout: int = PIPE) -> psutil.Popen:
            command = "node", HERE / program, plan, *arguments
            return start(running(*command, stdin=PIPE, stdout=stdout))

        answer(node("plc.js", plc, readings), "ready")
        relays = {
            ("extruder-gateway", ours): start(probed_service(config)),
            ("asyncua script", script): start(
                running(sys.executable, HERE / "script.py", plan, script)
            ),
            ("node-opcua", relay): node("relay.js", relay, stdout=DEVNULL),
        }
        contenders = [
            Contender(name, process, node("hmi.js", endpoint, sampling_ms))
            for (name, endpoint), process in relays.items()
        ]
        for contender in contenders:
            answer(contender.hmi, "ready")
        for contender in contenders:
            contender.wait_for_values()
        time.sleep(max(WARM_UP_S - len(probed_cycles(config)), SETTLE_S))
        measure(contenders, config, count, seconds)


def measure(contenders: list[Contender], config: Path, count: int, seconds: int) -> None:
    before, earlier = [contender.totals() for contender in contenders], probed_cycles(config)
    time.sleep(seconds)
    cycles = probed_cycles(config)[len(earlier) :]
    late_ms = 1000 * np.percentile([cycle["late_s"] for cycle in cycles], 99)
    punctuality = f"{cycles[-1]['skipped'] - earlier[-1]['skipped']:9}{late_ms:13.0f}"
    for contender, first in zip(contenders, before, strict=True):
        elapsed_s, cpu_s, delivered = contender.totals() - first
        print(
            f"{count:5}  {contender.name:17}{1000 * cpu_s / elapsed_s:9.1f}"
            f"{contender.relay.memory_info().rss / 1e6:11.0f}{delivered / elapsed_s:10.0f}"
            f"{punctuality if contender is contenders[0] else ''}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=int, nargs="*", default=[1, 50, 200])
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--sampling-ms", type=int, default=0)
    options = parser.parse_args()
    os.environ["NODE_PATH"] = str(ROOT / "tests" / "node_opcua" / "node_modules")
    print(f"Simulated readings. The HMIs sample at {options.sampling_ms} ms.")
    print("lines  relay             CPU ms/s  memory MB  values/s  skipped  p99 late ms")
    for count in options.lines:
        with TemporaryDirectory() as folder:
            compare(Path(folder), count, options.seconds, options.sampling_ms)


if __name__ == "__main__":
    main()
