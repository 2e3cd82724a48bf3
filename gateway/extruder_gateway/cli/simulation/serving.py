"""The simulator's server as a foreground process."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_sim.scenario import Scenario
from extruder_sim.serving.line import serve_line
from extruder_sim.serving.recording import Recording, serve_recording
from extruder_sim.serving.server import NAMESPACE, PortError
from extruder_sim.simulation import Simulation


@dataclass(frozen=True)
class Pace:
    speed: float
    until_s: float


def run_until_stopped(job: Coroutine[None, None, None], port_option: str) -> None:
    """Ctrl-C and SIGTERM cancel the job, and are not errors."""

    async def cancellable() -> None:
        task = asyncio.create_task(job)
        for number in (signal.SIGINT, signal.SIGTERM):
            # A second signal would interrupt the cleaning up.
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: task.cancelling() or task.cancel()
            )
        with suppress(asyncio.CancelledError):
            await task

    # It logs a traceback for a port in use, which is reported below.
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    try:
        asyncio.run(cancellable())
    except PortError as error:
        raise UserError(f"{error} Stop what uses it, or choose another {port_option}.") from error


def serve_scenario(scenario: Scenario, port: int, pace: Pace) -> None:
    async def serve() -> None:
        async with serve_line(Simulation(scenario), port) as line:
            print(
                f"Simulating {scenario.profile} at {line.tags.endpoint}. {scenario.description}\n"
                "Change speeds or inject faults under Objects/Control. Ctrl-C stops it.",
                flush=True,
            )
            await line.tags.follow(line.values_at, pace.speed, pace.until_s)

    run_until_stopped(serve(), "--port")


def serve_log(path: Path, reading: ReadOptions, start: str | None, port: int, pace: Pace) -> None:
    from rich.console import Console

    from extruder_gateway.logs.log import read_log

    with Console(stderr=True).status("Reading"):
        log = read_log(path, reading)
    start_s = log.parse_time(start) if start else float(log.time_s[0])
    first, last = log.iso(log.time_s[[0, -1]])
    if not log.time_s[0] <= start_s <= log.time_s[-1]:
        raise UserError(f'--start: "{start}" is outside {path}. Use a time from {first} to {last}.')
    recording = Recording(log.time_s, {name: log.column(name) for name in log.tags}, start_s)

    async def serve() -> None:
        async with serve_recording(recording, port) as tags:
            print(
                *log.notes,
                f"Serving {path}, {start or first} to {last}, at {tags.endpoint}.",
                f"Its {len(recording.columns)} tags are nsu={NAMESPACE};s=<column>."
                " After its end they are Bad. Ctrl-C stops it.",
                sep="\n",
                flush=True,
            )
            await tags.follow(recording.values_at, pace.speed, pace.until_s)

    run_until_stopped(serve(), "--port")
