"""Simulated runs as rows, and as CSV."""

import csv
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TextIO

from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run

Row = dict[str, str | float | None]

# Fixed, so that a seed always gives the same file.
_FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)


def log_rows(scenario: Scenario) -> Iterator[Row]:
    # Logs of different seeds fall on different days, as separate runs would.
    start = _FIRST_DAY + timedelta(days=scenario.seed % 365)
    for step in run(scenario):
        yield {
            "time": (start + timedelta(seconds=step.time_s)).isoformat(),
            **step.readings,
            **{f"true_{name}": value for name, value in step.true.items()},
            "simulated": 1,
        }


def write_rows(rows: Iterable[Row], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    for index, row in enumerate(rows):
        if index == 0:
            writer.writerow(row)
        writer.writerow([f"{x:z.3f}" if isinstance(x, float) else x for x in row.values()])
