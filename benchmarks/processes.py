"""The programs that a benchmark starts, and their ports."""

import json
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(*command: object, **options) -> Iterator[psutil.Popen]:
    # As `run` sets it for itself. Threads would only spin over arrays this small.
    options["env"] = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with psutil.Popen([str(part) for part in command], cwd=ROOT, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


@contextmanager
def probed_service(config: Path) -> Iterator[psutil.Popen]:
    """Waits for its first cycle. Its log and its figures go beside the config."""
    command = sys.executable, "-m", "benchmarks.probed_service", "run", config
    with (
        config.with_name("cycles.jsonl").open("w") as cycles,
        config.with_name("log.jsonl").open("w") as log,
        running(*command, stdout=cycles, stderr=log) as process,
    ):
        while not probed_cycles(config):
            if process.poll() is not None:
                raise RuntimeError(f"The service did not start:\n{Path(log.name).read_text()}")
            time.sleep(0.2)
        yield process


def probed_cycles(config: Path) -> list[dict[str, float]]:
    *complete, _ = config.with_name("cycles.jsonl").read_text().split("\n")
    return [json.loads(line) for line in complete]
