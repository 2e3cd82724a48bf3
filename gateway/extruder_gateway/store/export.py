"""A line's history as CSV that `train pressure` and `replay` read with the same config."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.config.published import Published
from extruder_gateway.core.values import Kind, Output
from extruder_gateway.store.history_scan import Block, HistoryScan
from extruder_gateway.store.layout import READING_DIGITS, read_marks
from extruder_gateway.store.wiring import SignalWiring


class HistoryExport:
    """Iterates over pieces of text, each with its number of rows, in the order of recording."""

    def __init__(self, scan: HistoryScan, every_s: int = 1, units: Units = STANDARD_UNITS) -> None:
        self._scan, self._every_s, self._units = scan, every_s, units
        self._wirings = wirings = scan.line.signals
        layouts = sorted(scan.line.layouts.values(), key=lambda layout: -len(layout.outputs))
        self._published = {
            layout: {c.output.name: c for c in Published(layout.outputs, units).columns}
            for layout in layouts
        }
        names = dict.fromkeys(name for columns in self._published.values() for name in columns)
        # Signals of which no wiring was stored keep their own names, and standard units.
        self._columns = {name: self._header(name, wiring) for name, wiring in wirings.items()}
        self._columns |= {n: n for layout in layouts for n in layout.signals if n not in wirings}
        self._outputs = [output for output in names if output not in self._columns.values()]

    def __iter__(self) -> Iterator[tuple[str, int]]:
        header = ["time", *self._columns.values(), *self._outputs, "time_shift_s", "simulated"]
        yield csv_text([map(spreadsheet_safe, header)]), 0
        for block in self._scan.every(self._every_s):
            yield self._format(block), len(block.cycles)

    def _header(self, name: str, wiring: SignalWiring) -> str:
        """Unless it is as a log would have it, it says what it is, so that any config reads it."""
        unit = self._units.of(wiring.unit).unit
        is_as_logged = unit == wiring.unit and (wiring.column == name or self._units.are_standard)
        return wiring.column if is_as_logged or not unit else f"{name} ({unit})"

    def _format(self, block: Block) -> str:
        layout, matrix, empty = block.layout, block.matrix, [""] * len(block.cycles)
        marks = {packed: read_marks(packed) for packed in set(block.marks)}
        times = np.datetime_as_string(block.time_ms.astype("datetime64[ms]"), timezone="UTC")
        columns: list[Sequence[str]] = [times.tolist()]
        for name in self._columns:
            if name in block.readings:
                readings = block.readings[name]
                if wiring := self._wirings.get(name):
                    scale, offset = wiring.from_log
                    readings = self._units.of(wiring.unit).shown((readings - offset) / scale)
                columns.append(_numbers(readings, f"%.{READING_DIGITS}g"))
            else:
                columns.append(empty)
        for name in self._outputs:
            column = self._published[layout].get(name)
            if column is None:
                columns.append(empty)
            elif column.held.name in layout.columns:
                numbers = matrix[:, layout.columns[column.held.name]]
                columns.append(_cells(column.output, (column.convert or np.asarray)(numbers)))
            else:
                held = {p: layout.text_of(column.index, m) or "" for p, m in marks.items()}
                texts = {p: _quoted((column.convert or str)(text)) for p, text in held.items()}
                columns.append([texts[packed] for packed in block.marks])
        columns.append([str(ms / 1000) if ms else "" for ms in block.shift_ms.tolist()])
        columns.append(["1" if marks[packed].simulated else "" for packed in block.marks])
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
