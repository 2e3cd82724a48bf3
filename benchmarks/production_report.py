"""A report against the simulator's truth, and how long a month's takes. All simulated.

python -m benchmarks.production_report [--first-seed N] [--seeds 10] [--days 30]
"""

import argparse
import asyncio
import logging
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from extruder_gateway.service.log_setup import configure_logging
from extruder_gateway.store.history_schema import HISTORY, layouts_of
from extruder_gateway.store.layout import Packed
from testbed.commands import rows_of
from testbed.rig import Rig
from testbed.simulated_service import START
from testbed.two_products import (
    SHIFT_S,
    play,
    two_products,
)

SETUPS = {"as trained": {}, "calibrated": {"calibrated": True}, "feeder": {"feeder": True}}


def report(config: Path, name: str, *options: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU, for the whole command."""
    command = [sys.executable, "-m", "extruder_gateway", "report", config, *options]
    started_s, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "--out", config.with_name(name)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started_s, sum(after[:2]) - sum(before[:2])


def errors(seed: int, **setup: bool) -> Iterator[list[float]]:
    """For each run: of its mass, length and share in tolerance, in percent of the truth."""
    with TemporaryDirectory() as folder:
        rig, truth = asyncio.run(play(Path(folder), seed, **setup))
        report(rig.path, "runs.csv")
        for row in rows_of(Path(folder, "runs.csv")):
            made = truth[row["product"]]
            true = {
                "mass_kg": made["kg"],
                "length_m": made["m"],
                "in_tolerance_percent": 100 * made["inside_m"] / made["m"],
            }
            yield [100 * (float(row[name]) / value - 1) for name, value in true.items()]


async def month(folder: Path, days: float) -> None:
    """The same hour over and over, with its stop, its alarms and its two products."""
    rig, _ = await play(folder, 1)
    with HISTORY.reading(rig.config.state_dir) as connection:
        layouts = layouts_of(connection, None)
        stored = connection.execute("SELECT layout, numbers, marks FROM readings ORDER BY id")
        rows = [Packed(layouts[key], *rest) for key, *rest in stored]
    rig = await Rig(folder, two_products(history={"days": days})).open()
    for hour in range(1, round(24 * days)):
        for second, row in enumerate(rows, hour * SHIFT_S):
            rig.store.record_cycle(START + timedelta(seconds=second), [row])
        await rig.store.flush()
    await rig.close()
    summed = rig.config.state_dir / "production.db"
    print(f"{days:g} days: {summed.name} has {summed.stat().st_size / 1e6:.1f} MB")
    day = f"{START + timedelta(days=1):%Y-%m-%d}"
    for what, *arguments in (
        ("all as HTML", "all.html"),
        ("all as CSV", "all.csv"),
        ("one day as HTML", "day.html", "--from", day, "--to", day),
    ):
        print("  {}: {:.1f} s ({:.1f} s of CPU)".format(what, *report(rig.path, *arguments)))
    aside = summed.rename(summed.with_suffix(".aside"))
    print("  all, not summed up: {:.1f} s ({:.1f} s of CPU)".format(*report(rig.path, "raw.html")))
    aside.rename(summed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=8101)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--days", type=float, default=30)
    options = parser.parse_args()
    configure_logging(logging.ERROR)
    for name, setup in SETUPS.items() if options.seeds else ():
        found = [
            run for n in range(options.seeds) for run in errors(options.first_seed + n, **setup)
        ]
        print(f"{len(found)} runs, {name}; errors in %:")
        for what, each in zip(("mass", "length", "in tolerance"), np.transpose(found), strict=True):
            within = np.sum(np.abs(each) <= 2)
            print(f"  {what}: {each.min():+.2f} to {each.max():+.2f}, {within} within 2")
    if options.days:
        with TemporaryDirectory() as folder:
            asyncio.run(month(Path(folder), options.days))


if __name__ == "__main__":
    main()
