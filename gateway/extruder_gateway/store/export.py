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
CYCLE_MS = 1000

_CHUNK = f"""{LINE_ROWS} WHERE number BETWEEN :first AND :last
    AND +time_ms BETWEEN :start AND :end ORDER BY number"""


class RisingClock:
    """Runs on where the wall clock stepped back, until a gap lets it rejoin. A reader that sorts by
    time would otherwise shuffle two stretches of production together."""

    def __init__(self) -> None:
        self._last: tuple[int, int] | None = None

    def follow(self, wall_ms: np.ndarray) -> np.ndarray:
        last_wall_ms, last_ms = self._last or (wall_ms[0] - CYCLE_MS,) * 2
        steps_ms = np.diff(wall_ms, prepend=last_wall_ms)
        elapsed_ms = np.cumsum(np.where(steps_ms > 0, np.minimum(steps_ms, CYCLE_MS), CYCLE_MS))
        rising_ms: np.ndarray = elapsed_ms + np.maximum.accumulate(
            np.maximum(wall_ms - elapsed_ms, last_ms)
        )
        self._last = wall_ms[-1], rising_ms[-1]
        return rising_ms


class HistoryExport:
    """Iterates over pieces of text, each with its number of rows, in the order of recording."""

    def __init__(
        self,
        folder: Path,
        name: str,
        line: LineConfig,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> None:
        self._folder = folder
        self._clock = RisingClock()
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

    def __iter__(self) -> Iterator[tuple[str, int]]:
        header = ["time", *self._tags, *self._outputs, "time_shift_s", "simulated"]
        yield csv_text([map(spreadsheet_safe, header)]), 0
        first = self._first
        while first is not None and first <= self._last:
            last = first + CYCLES_PER_CHUNK - 1
            chunk = self._range | {"slot": self._slot, "first": first, "last": last}
            with HISTORY.reading(self._folder) as connection:
                rows = connection.execute(_CHUNK, chunk).fetchall()
                following = "SELECT min(number) FROM cycles WHERE number > ?"
                first = connection.execute(following, (last,)).fetchone()[0]
            for key, group in groupby(intact(rows, self._layouts), itemgetter(2)):
                alike = list(group)
                yield self._format(self._layouts[key], alike), len(alike)

    def _format(self, layout: Layout, rows: list[Any]) -> str:
        _, times_ms, _, numbers, packed_marks, _ = zip(*rows, strict=True)
        matrix, empty = layout.matrix(numbers), [""] * len(rows)
        marks = {packed: read_marks(packed) for packed in set(packed_marks)}
        rising_ms = self._clock.follow(np.array(times_ms))
        times = np.datetime_as_string(rising_ms.astype("datetime64[ms]"), timezone="UTC")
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
        shifts_ms = (rising_ms - np.array(times_ms)).tolist()
        columns.append([str(shift_ms / 1000) if shift_ms else "" for shift_ms in shifts_ms])
        columns.append(["1" if marks[packed].simulated else "" for packed in packed_marks])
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
