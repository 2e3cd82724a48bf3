"""Times `inspect` and `replay` on large made-up logs, with each command's peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
ROWS = 670_000
REPLAY_ROWS = 86_400


def measure(label: str, *arguments: object) -> float:
    command = [sys.executable, "-m", "extruder_gateway", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{label}: the command failed")
    cpu_s = usage.ru_utime + usage.ru_stime
    print(f"{label:<52}{seconds:6.1f} s{cpu_s:6.1f} s CPU{usage.ru_maxrss / 1024:6.0f} MB")
    return seconds


def write_logs(folder: Path) -> None:
    values = np.random.default_rng(0).normal(200, 20, (ROWS, 8)).round(2)
    wide = pd.DataFrame(values, pd.date_range("2026-03-10", periods=ROWS, freq="s", name="time"))
    wide = wide.add_prefix("tag")
    wide.to_csv(folder / "wide.csv")
    wide.to_csv(folder / "german.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")
    wide[: ROWS // 8].rename_axis(columns="tag").stack().rename("value").to_csv(folder / "long.csv")
    wide[: ROWS // 10].to_excel(folder / "wide.xlsx")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-m", "benchmarks.logs", name], check=True, cwd=ROOT)
        for file, label in {
            "wide.csv": f"{ROWS:,} rows of 8 tags",
            "german.csv": "the same with 14.03.2026 and 1,5",
            "long.csv": f"{ROWS:,} rows in long form",
            "wide.xlsx": f"xlsx, {ROWS // 10:,} rows of 8 tags",
        }.items():
            measure(f"inspect: {label}", "inspect", folder / file, "--json")
        config, log = ROOT / "config/tube-line.yaml", folder / "day.csv"
        measure("simulate: a day", "simulate", "--duration", REPLAY_ROWS, "--out", log)
        seconds = measure("replay: that day", "replay", config, log, "--out", folder / "out.csv")
        print(
            f"replay ran {REPLAY_ROWS / seconds:,.0f} times faster than real time (simulated log)"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        write_logs(Path(sys.argv[1]))
    else:
        main()
