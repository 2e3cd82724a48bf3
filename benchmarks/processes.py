"""The programs that a benchmark starts, and their ports."""

import json
import os
import re
import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from subprocess import DEVNULL

import psutil

ROOT = Path(__file__).parents[1]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(*command: object, checkout: Path = ROOT, **options) -> Iterator[psutil.Popen]:
    # As `run` sets it for itself. Threads would only spin over arrays this small.
    options["env"] = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if checkout != ROOT:
        packages = (str(checkout.absolute() / part) for part in ("gateway", "models", "simulators"))
        options["env"]["PYTHONPATH"] = os.pathsep.join(packages)
    with psutil.Popen([str(part) for part in command], cwd=ROOT, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def gateway(*arguments: object, **options) -> AbstractContextManager[psutil.Popen]:
    return running(sys.executable, "-m", "extruder_gateway", *arguments, **options)


def measure(label: str, *arguments: object, checkout: Path = ROOT) -> float:
    """Prints the times and the peak memory of a command, and returns its CPU time."""
    start = time.perf_counter()
    with gateway(*arguments, checkout=checkout, stdout=DEVNULL, stderr=DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if status:
        raise SystemExit(f"{label}: the command failed")
    print(f"{label:<52}{seconds:6.1f} s{cpu_s:6.1f} s CPU{usage.ru_maxrss * 1024 / 1e6:6.0f} MB")
    return cpu_s


def demo_config(folder: Path, checkout: Path = ROOT) -> tuple[Path, int, int, int]:
    """A copy in `folder`, and its ports: the PLC's, the HMIs' and the page's."""
    for part in ("config", "models/demo"):
        shutil.copytree(checkout / part, folder / part, ignore=shutil.ignore_patterns("state"))
    config, ports = folder / "config/tube-line.yaml", (free_port(), free_port(), free_port())
    moved = dict(zip((":4840", ":4841", ":8080"), ports, strict=True))
    config.write_text(re.sub("|".join(moved), lambda old: f":{moved[old[0]]}", config.read_text()))
    return config, *ports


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
