"""Times `inspect` on large made-up logs, with each command's peak memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import ROOT, measure

ROWS = 670_000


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


if __name__ == "__main__":
    if sys.argv[1:]:
        write_logs(Path(sys.argv[1]))
    else:
        main()
