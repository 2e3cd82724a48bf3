"""What was read from a log, tag by tag."""

from dataclasses import dataclass

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from extruder_gateway.config.spelling import counted, printable, quoted
from extruder_gateway.logs.log import Log
from extruder_gateway.logs.samples import Samples


@dataclass(frozen=True)
class Summary:
    """Of the valid samples only."""

    samples: int
    first: str
    last: str
    period_s: float | None
    """The median interval; None for a single sample."""
    min: float
    mean: float
    max: float


def summarise(log: Log) -> dict[str, Summary]:
    valid = {name: tag for name, tag in log.tags.items() if not np.isnan(tag.values).all()}
    return {name: _summary(log, tag) for name, tag in valid.items()}


def show(log: Log, console: Console) -> None:
    summaries = summarise(log)
    console.print(f"{log.path}: {log.form}, {counted(len(summaries), 'tag')}", soft_wrap=True)
    if len(log.time_s):
        first, last = log.iso(log.time_s[[0, -1]])
        console.print(f"From {first} to {last}")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Tag", overflow="fold")
    for heading in ("Samples", "Every", "Min", "Mean", "Max"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, found in summaries.items():
        unit = log.tags[name].unit
        table.add_row(
            printable(f"{name} [{unit}]" if unit and not name.endswith((")", "]")) else name),
            f"{found.samples:,}",
            "" if found.period_s is None else f"{found.period_s:g} s",
            *(f"{value:.6g}" for value in (found.min, found.mean, found.max)),
        )
    console.print(table)
    if without := [quoted(name) for name in log.names if name not in summaries]:
        console.print(f"No valid numbers in: {', '.join(without)}.")
    for note in log.notes:
        console.print(note)


def _summary(log: Log, tag: Samples) -> Summary:
    is_valid = ~np.isnan(tag.values)
    time_s, values = tag.time_s[is_valid], tag.values[is_valid]
    intervals = np.diff(time_s)
    intervals = intervals[intervals > 0]
    period_s = round(float(np.median(intervals)), 3) if len(intervals) else None
    first, last = log.iso(time_s[[0, -1]])
    # Summing shares cannot overflow, and twelve digits hide the noise of doing so.
    mean = float(f"{np.sum(values / len(values)):.12g}")
    return Summary(
        len(values), first, last, period_s, float(values.min()), mean, float(values.max())
    )
