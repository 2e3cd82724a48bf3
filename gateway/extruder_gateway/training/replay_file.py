"""Runs the cycle over a log, and writes every output as CSV."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TextIO

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.values import Kind, Output
from extruder_gateway.logs.signals import LineLog
from extruder_gateway.training.replay import frames

BLOCK_ROWS = 1000


def write_replay(settings: LineSettings, found: LineLog, file: TextIO) -> Iterator[int]:
    """Yields the number of rows after each block. The last column names what is Uncertain."""
    cycle = Cycle(settings)
    names = [output.name for output in cycle.outputs]
    formats = [_format_of(output) for output in cycle.outputs]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["time", *names, "Uncertain"])
    remaining = frames(found.time_s, found.signals)
    for start in range(0, len(found.time_s), BLOCK_ROWS):
        times = found.log.iso(found.time_s[start : start + BLOCK_ROWS])
        for time, frame in zip(times, islice(remaining, len(times)), strict=True):
            row, uncertain = [time], []
            values = cycle.step(frame).values
            for name, as_text, (value, status) in zip(names, formats, values, strict=True):
                row.append("" if value is None else as_text(value))
                if status and value is not None:
                    uncertain.append(name)
            row.append(" ".join(uncertain))
            writer.writerow(row)
        yield len(times)


def _format_of(output: Output) -> Callable[[Any], str]:
    match output.kind:
        case Kind.NUMBER:
            return f"{{:z.{output.decimals}f}}".format
        case Kind.CHOICE:
            return output.labels.__getitem__
        case Kind.TEXT:
            return spreadsheet_safe
    return str
