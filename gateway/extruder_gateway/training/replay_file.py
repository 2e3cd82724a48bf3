"""Runs the cycle over a log, and writes every output as CSV."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from operator import itemgetter
from typing import Any, TextIO

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.config.published import Published
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.values import Kind, Status
from extruder_gateway.logs.signals import LineLog
from extruder_gateway.training.log_products import Products, with_products
from extruder_gateway.training.replay import frames

BLOCK_ROWS = 1000
_MINUS_ZERO = re.compile(r",-(0(?:\.0+)?)(?=,)")


def write_replay(
    settings: LineSettings,
    found: LineLog,
    file: TextIO,
    units: Units = STANDARD_UNITS,
    products: Products = None,
) -> Iterator[int]:
    """Yields the number of rows after each block. The last column names what is Uncertain."""
    cycle = Cycle(settings)
    published = Published(cycle.outputs, units)
    format_for = lru_cache(256)(partial(_RowFormat, published))
    file.write(",".join(["time", *(output.name for output in published.outputs), "Uncertain\n"]))
    remaining = with_products(frames(found.time_s, found.signals), products)
    for start in range(0, len(found.time_s), BLOCK_ROWS):
        times = found.log.iso(found.time_s[start : start + BLOCK_ROWS])
        rows = []
        for time, frame in zip(times, islice(remaining, len(times)), strict=True):
            values, statuses = zip(*cycle.step(frame).values, strict=True)
            rows.append(format_for(statuses).row(time, values))
        file.write("".join(rows))
        yield len(times)


class _RowFormat:
    """Of all rows with these statuses. One `%` for a row takes half the time of a CSV writer."""

    def __init__(self, published: Published, statuses: Sequence[Status]) -> None:
        shown = [column for column in published.columns if not statuses[column.index].is_bad]
        # The first cell is for the time.
        self._pick = itemgetter(0, *(column.index for column in shown))
        self._changes: list[tuple[int, Callable[[Any], Any]]] = []
        for at, column in enumerate(shown, 1):
            if column.convert:
                self._changes.append((at, column.convert))
            if column.output.kind is Kind.CHOICE:
                self._changes.append((at, column.output.labels.__getitem__))
            elif column.output.kind is Kind.TEXT:
                self._changes.append((at, _text_cell))
        fields = ["%s"]
        for column in published.columns:
            style = f"%.{column.output.decimals}f" if column.output.kind is Kind.NUMBER else "%s"
            fields.append("" if statuses[column.index].is_bad else style)
        uncertain = " ".join(column.output.name for column in shown if statuses[column.index])
        self._format = ",".join([*fields, uncertain]) + "\n"

    def row(self, time: str, values: Sequence[object]) -> str:
        cells = list(self._pick(values))
        cells[0] = time
        for at, change in self._changes:
            cells[at] = change(cells[at])
        row = self._format % tuple(cells)
        return _without_minus_zero(row) if _MINUS_ZERO.search(row) else row


def _without_minus_zero(row: str) -> str:
    """Texts in quotes stay as they are."""
    parts = row.split('"')
    parts[::2] = [_MINUS_ZERO.sub(r",\1", part) for part in parts[::2]]
    return '"'.join(parts)


@lru_cache(256)
def _text_cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text
