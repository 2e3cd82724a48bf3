"""Times the commands that read no long log, and the service's start. Simulated data."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from asyncua.sync import Client

from benchmarks.processes import demo_config, gateway, measure


def first_value_s(config: Path, plc: int, hmi: int) -> float:
    """From starting `run`, with the PLC already up, until an HMI reads a Good pressure."""
    with gateway("simulate", "--port", plc, stdout=subprocess.PIPE) as simulator:
        simulator.stdout.readline()
        start = time.perf_counter()
        with gateway("run", config, stderr=subprocess.PIPE) as service:
            next(line for line in service.stderr if '"started"' in line)
            with Client(f"opc.tcp://127.0.0.1:{hmi}") as client:
                best = client.get_node("ns=2;s=tube.p3.Best")
                while not best.read_data_value(False).StatusCode.is_good():
                    time.sleep(0.02)
                return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tube, plc, hmi, _ = demo_config(folder)
        pvc = tube.with_name("pvc-tube-60.yaml")
        runs, points = folder / "runs.csv", folder / "points.csv"
        measure("--help", "--help")
        measure("56 runs", "simulate", "--profile", "pvc-tube-60", "--steady-runs", "--out", runs)
        measure("train flow: those runs", "train", "flow", pvc, runs)
        for rows in (3, 20_000):
            settings = {"screw_speed": np.linspace(40, 140, rows), "melt_temperature": 225}
            pd.DataFrame(settings | {"head": 155}).to_csv(points, index=False)
            measure(f"predict: {rows:,} rows", "predict", tube, points, "--out", folder / "out.csv")
        print(f"run: the first Good value after {first_value_s(tube, plc, hmi):.1f} s")


if __name__ == "__main__":
    main()
