"""Times the commands that read no long log, and the service's start. Simulated data."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from asyncua.sync import Client

from benchmarks.logs import measure
from benchmarks.processes import ROOT, free_port, running

GATEWAY = (sys.executable, "-m", "extruder_gateway")


def first_value_s(config: Path) -> float:
    """From starting `run`, with the PLC already up, until an HMI reads a Good pressure."""
    plc, hmi, page = free_port(), free_port(), free_port()
    text = config.read_text()
    for default, port in (("4840", plc), ("4841", hmi), ("8080", page)):
        text = text.replace(f":{default}", f":{port}")
    config.write_text(text)
    with running(*GATEWAY, "simulate", "--port", plc, stdout=subprocess.PIPE) as simulator:
        simulator.stdout.readline()
        start = time.perf_counter()
        with running(*GATEWAY, "run", config, stderr=subprocess.PIPE) as service:
            next(line for line in service.stderr if '"started"' in line)
            with Client(f"opc.tcp://127.0.0.1:{hmi}") as client:
                best = client.get_node("ns=2;s=tube.p3.Best")
                while not best.read_data_value(False).StatusCode.is_good():
                    time.sleep(0.02)
                return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("config", "models/demo"):
            shutil.copytree(ROOT / part, folder / part)
        tube, pvc = folder / "config/tube-line.yaml", folder / "config/pvc-tube-60.yaml"
        runs, points = folder / "runs.csv", folder / "points.csv"
        measure("--help", "--help")
        measure("56 runs", "simulate", "--profile", "pvc-tube-60", "--steady-runs", "--out", runs)
        measure("train flow: those runs", "train", "flow", pvc, runs)
        for rows in (3, 20_000):
            settings = {"screw_speed": np.linspace(40, 140, rows), "melt_temperature": 225}
            pd.DataFrame(settings | {"head": 155}).to_csv(points, index=False)
            measure(f"predict: {rows:,} rows", "predict", tube, points, "--out", folder / "out.csv")
        print(f"run: the first Good value after {first_value_s(tube):.1f} s")


if __name__ == "__main__":
    main()
