"""Packs one cycle of one line into a row, and unpacks it by the layout it was written with."""

import hashlib
import json
import math
import struct
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extruder_gateway.core.frame import Reading
from extruder_gateway.core.values import Kind, Output, Status, Value
from extruder_gateway.store.wiring import SignalWiring, Wiring

_LARGEST_SINGLE = 3.4e38
# All that single precision holds.
READING_DIGITS = 7


class RowMarks(NamedTuple):
    """The part of a row that seldom changes, and compresses well."""

    simulated: bool
    statuses: list[Status]
    texts: list[str | None]


class Packed(NamedTuple):
    layout: "RowLayout"
    numbers: bytes
    marks: bytes


class RowLayout:
    """Numbers are readings, then outputs with a range, in single precision; then totals and
    counts in double. A missing one is NaN."""

    def __init__(
        self,
        line: str,
        signals: Sequence[str],
        outputs: Sequence[Output],
        wiring: Wiring | None = None,
    ) -> None:
        self.wiring = wiring
        self.line, self.signals, self.outputs = line, tuple(signals), tuple(outputs)
        described = [[o.name, o.kind.name, o.unit, o.range, o.decimals, o.labels] for o in outputs]
        wired = {"address": wiring.address, "wiring": wiring.signals} if wiring else {}
        stored = {"line": line, "signals": self.signals, "outputs": described, **wired}
        self.text = json.dumps(stored)
        self.key = int.from_bytes(hashlib.sha256(self.text.encode()).digest()[:5])
        self._texts = [i for i, o in enumerate(outputs) if o.kind is Kind.TEXT]
        wide = [i for i, o in enumerate(outputs) if _is_wide(o)]
        narrow = [i for i, o in enumerate(outputs) if o.kind is not Kind.TEXT and not _is_wide(o)]
        self._numbers = narrow + wide
        singles = len(signals) + len(narrow)
        self._struct = struct.Struct(f"<{singles}f{len(wide)}d")
        self._dtype = np.dtype([("narrow", "<f4", (singles,)), ("wide", "<f8", (len(wide),))])
        names = [*signals, *(outputs[i].name for i in self._numbers)]
        self.columns = {name: column for column, name in enumerate(names)}
        self.positions = {output.name: i for i, output in enumerate(outputs)}
        self._text_columns = {index: column for column, index in enumerate(self._texts)}
        self._last_marks: object = None
        self._last_packed_marks = b""

    def pack(
        self, readings: Mapping[str, Reading | None], values: Sequence[Value], simulated: bool
    ) -> Packed:
        nan = math.nan
        cells, statuses = zip(*values, strict=True)
        numbers = [r if isinstance(r := readings.get(s), float) else nan for s in self.signals]
        numbers += [nan if (cell := cells[i]) is None else cell for i in self._numbers]
        marks = (simulated, statuses, [cells[i] for i in self._texts])
        if marks != self._last_marks:
            self._last_marks = marks
            self._last_packed_marks = zlib.compress(json.dumps(marks).encode())
        try:
            packed = self._struct.pack(*numbers)
        except OverflowError:
            packed = self._struct.pack(*np.clip(numbers, -_LARGEST_SINGLE, _LARGEST_SINGLE))
        return Packed(self, packed, self._last_packed_marks)

    def unpack(self, numbers: bytes) -> tuple[float, ...]:
        return self._struct.unpack(numbers)

    def matrix(self, rows: Sequence[bytes]) -> NDArray[np.float64]:
        """One row for each, with the numbers in the order of `columns`."""
        table = np.frombuffer(b"".join(rows), self._dtype)
        return np.hstack([table["narrow"], table["wide"]])

    def reading(self, name: str, numbers: Sequence[float]) -> float | None:
        number = numbers[self.columns[name]]
        return float(f"{number:.{READING_DIGITS}g}") if math.isfinite(number) else None

    def text_of(self, index: int, marks: RowMarks) -> str | None:
        return marks.texts[self._text_columns[index]]

    def value(self, index: int, numbers: Sequence[float], marks: RowMarks) -> Value:
        output, status = self.outputs[index], marks.statuses[index]
        if output.kind is Kind.TEXT:
            return Value(self.text_of(index, marks), status)
        number = numbers[self.columns[output.name]]
        if math.isnan(number):
            return Value(None, status)
        if output.kind is Kind.NUMBER:
            return Value(round(number, output.decimals), status)
        return Value(bool(number) if output.kind is Kind.FLAG else int(number), status)


def _is_wide(output: Output) -> bool:
    return output.kind is Kind.COUNT or (output.kind is Kind.NUMBER and output.range is None)


@lru_cache(maxsize=1024)
def read_layout(text: str) -> RowLayout:
    stored = json.loads(text)
    outputs = [
        Output(name, Kind[kind], "", unit, scale and tuple(scale), decimals, tuple(labels))
        for name, kind, unit, scale, decimals, labels in stored["outputs"]
    ]
    signals = {name: SignalWiring.from_json(w) for name, w in stored.get("wiring", {}).items()}
    wiring = Wiring(stored["address"], signals) if signals else None
    return RowLayout(stored["line"], stored["signals"], outputs, wiring)


@lru_cache(maxsize=1024)
def read_marks(packed: bytes) -> RowMarks:
    simulated, statuses, texts = json.loads(zlib.decompress(packed))
    return RowMarks(simulated, [Status(status) for status in statuses], texts)


def checksum(first: bytes, second: bytes) -> int:
    """SQLite has none, and would hand out a damaged row as a reading."""
    return zlib.crc32(second, zlib.crc32(first))
