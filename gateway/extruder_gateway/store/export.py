"""A line's history as CSV that `train pressure` and `replay` read with the same config."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.config.line import LineConfig
from extruder_gateway.core.values import Kind, Output
from extruder_gateway.store.entries import between
from extruder_gateway.store.history_reader import LINE_ROWS
from extruder_gateway.store.history_schema import HISTORY, intact, layouts_of, slot_of
from extruder_gateway.store.layout import READING_DIGITS, Layout, read_marks

# Each chunk is its own read, so that a slow download holds up no checkpoint.
CYCLES_PER_CHUNK = 1000

_CHUNK = f"""{LINE_ROWS} WHERE number BETWEEN :first AND :last
    AND +time_ms BETWEEN :start AND :end ORDER BY number"""


class HistoryExport:
    """Iterates over the header and then chunks of rows, in the order they were recorded."""

    def __init__(
        self,
        folder: Path,
        name: str,
        line: LineConfig,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> None:
        self.rows = 0
        self._folder = folder
        self._range = between(start, end)
        self._tags = {tag.column: tag for tag in line.tags.values()}
        with HISTORY.reading(folder) as connection:
            self._layouts = layouts_of(connection, name)
            self._slot = slot_of(connection, name)
            self._first, self._last, self.cycles = connection.execute(
                "SELECT min(number), max(number), count(*) FROM cycles "
                "WHERE time_ms BETWEEN :start AND :end",
                self._range,
            ).fetchone()
        widest_first = sorted(self._layouts.values(), key=lambda layout: -len(layout.outputs))
        names = dict.fromkeys(output.name for layout in widest_first for output in layout.outputs)
        self._outputs = [output for output in names if output not in self._tags]

    def __iter__(self) -> Iterator[str]:
        header = ["time", *self._tags, *self._outputs, "simulated"]
        yield csv_text([map(spreadsheet_safe, header)])
        first = self._first
        while first is not None and first <= self._last:
            last = first + CYCLES_PER_CHUNK - 1
            chunk = self._range | {"slot": self._slot, "first": first, "last": last}
            with HISTORY.reading(self._folder) as connection:
                rows = connection.execute(_CHUNK, chunk).fetchall()
                following = "SELECT min(number) FROM cycles WHERE number > ?"
                first = connection.execute(following, (last,)).fetchone()[0]
            for key, group in groupby(intact(rows, self._layouts), itemgetter(2)):
                yield self._format(self._layouts[key], list(group))

    def _format(self, layout: Layout, rows: list[Any]) -> str:
        _, times_ms, _, numbers, packed_marks, _ = zip(*rows, strict=True)
        matrix, empty = layout.matrix(numbers), [""] * len(rows)
        marks = {packed: read_marks(packed) for packed in set(packed_marks)}
        times = np.datetime_as_string(np.array(times_ms, "datetime64[ms]"), timezone="UTC")
        columns: list[Sequence[str]] = [times.tolist()]
        for tag in self._tags.values():
            if tag.name in layout.signals:
                readings = matrix[:, layout.columns[tag.name]]
                converted = (readings - tag.from_log.offset) / tag.from_log.scale
                columns.append(_numbers(converted, f"%.{READING_DIGITS}g"))
            else:
                columns.append(empty)
        for name in self._outputs:
            index = layout.positions.get(name)
            if index is None:
                columns.append(empty)
            elif name in layout.columns:
                columns.append(_cells(layout.outputs[index], matrix[:, layout.columns[name]]))
            else:
                texts = {p: _quoted(layout.text_of(index, m) or "") for p, m in marks.items()}
                columns.append([texts[packed] for packed in packed_marks])
        columns.append(["1" if marks[packed].simulated else "" for packed in packed_marks])
        self.rows += len(rows)
        return "\r\n".join(map(",".join, zip(*columns, strict=True))) + "\r\n"


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _quoted(text: str) -> str:
    return text and csv_text([[spreadsheet_safe(text)]]).removesuffix("\r\n")


def _cells(output: Output, numbers: np.ndarray) -> list[str]:
    labels = ("False", "True") if output.kind is Kind.FLAG else output.labels
    if labels:
        return ["" if math.isnan(number) else labels[int(number)] for number in numbers.tolist()]
    return _numbers(numbers, f"%.{output.decimals}f")


def _numbers(numbers: np.ndarray, style: str) -> list[str]:
    """One format call for the whole column is several times faster than one for each cell."""
    finite = np.where(np.isfinite(numbers), numbers, np.nan).tolist()
    return (",".join([style] * len(finite)) % tuple(finite)).replace("nan", "").split(",")
