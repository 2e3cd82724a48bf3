"""Runs the cycle over a log, and writes every output as CSV."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TextIO

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.config.published import Published
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.values import Kind, Output, Status
from extruder_gateway.logs.signals import LineLog
from extruder_gateway.training.replay import frames

BLOCK_ROWS = 1000


def write_replay(
    settings: LineSettings, found: LineLog, file: TextIO, units: Units = STANDARD_UNITS
) -> Iterator[int]:
    """Yields the number of rows after each block. The last column names what is Uncertain."""
    cycle = Cycle(settings)
    published = Published(cycle.outputs, units)
    # One format call for a row is a third quicker than one for each cell and a CSV writer.
    format_for = lru_cache(256)(partial(_row_format, published.outputs))
    in_words: dict[int, Callable[[Any], str]] = {
        index: output.labels.__getitem__ if output.kind is Kind.CHOICE else _text_cell
        for index, output in enumerate(published.outputs)
        if output.kind in (Kind.CHOICE, Kind.TEXT)
    }
    file.write(",".join(["time", *(output.name for output in published.outputs), "Uncertain\n"]))
    remaining = frames(found.time_s, found.signals)
    for start in range(0, len(found.time_s), BLOCK_ROWS):
        times = found.log.iso(found.time_s[start : start + BLOCK_ROWS])
        for time, frame in zip(times, islice(remaining, len(times)), strict=True):
            values, statuses = zip(*published.values(cycle.step(frame).values), strict=True)
            cells = list(values)
            for index, as_text in in_words.items():
                if cells[index] is not None:
                    cells[index] = as_text(cells[index])
            file.write(time + format_for(statuses).format(*cells))
        yield len(times)


def _row_format(outputs: Sequence[Output], statuses: Sequence[Status]) -> str:
    """All of a row after its time."""
    fields, uncertain = [""], []
    for index, (output, status) in enumerate(zip(outputs, statuses, strict=True)):
        style = f":z.{output.decimals}f" if output.kind is Kind.NUMBER else ""
        fields.append("" if status.is_bad else f"{{{index}{style}}}")
        if status and not status.is_bad:
            uncertain.append(output.name)
    return ",".join([*fields, " ".join(uncertain)]) + "\n"


@lru_cache(256)
def _text_cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text
