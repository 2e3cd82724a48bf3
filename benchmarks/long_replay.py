"""CPU time and peak memory of `replay` and `report --log` on a long log at 1 s. Simulated.

The log repeats six simulated hours of the demo's line, with flow and tube. A month takes a quarter
of an hour for each command, and 2 GB of disk. With `--checkout`, another checkout is measured.

python -m benchmarks.long_replay [--days 30] [--commands replay report] [--checkout FOLDER]
"""

import argparse
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import ROOT, measure

START = datetime(2026, 3, 1, tzinfo=UTC)
SIMULATED_S = 6 * 3600


def write_log(path: Path, rows: int) -> None:
    seconds = min(rows, SIMULATED_S)
    measure(f"simulate: {seconds:,} s", "simulate", "--duration", seconds, "--out", path)
    header, *lines = path.read_text().splitlines()
    with path.open("w") as file:
        print(header, file=file)
        for row, line in zip(range(rows), cycle(lines)):
            time = (START + timedelta(seconds=row)).isoformat()
            print(time, line.partition(",")[2], sep=",", file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=30)
    parser.add_argument("--commands", nargs="+", choices=["replay", "report"], default=["replay"])
    parser.add_argument("--checkout", type=Path, default=ROOT)
    given = parser.parse_args()
    rows, config = round(given.days * 86400), given.checkout / "config/tube-line.yaml"
    with TemporaryDirectory() as name:
        log = Path(name, "log.csv")
        write_log(log, rows)
        arguments = {
            "replay": (log, "--out", log.with_name("outputs.csv")),
            "report": ("--log", log, "--out", log.with_name("report.html")),
        }
        for command in given.commands:
            label = f"{command}: {rows:,} rows"
            cpu_s = measure(label, command, config, *arguments[command], checkout=given.checkout)
            print(f"{cpu_s / rows * 1e6:.0f} µs of CPU a row, with start-up and reading")


if __name__ == "__main__":
    main()
