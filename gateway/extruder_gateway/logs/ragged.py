"""Rows of a CSV file that have fewer cells than their neighbours."""

import csv
import io
import math
from typing import TextIO

from extruder_gateway.logs.cells import CellError

# A value belongs to another column when it is this many times closer to that column's.
_CLOSER = 4


class CheckedRows(io.TextIOBase):
    """Gives pandas the rows under a header of our own, which fixes the number of columns.

    pandas pads a short row at its end, which is right only if the empty cells were the last.
    """

    def __init__(
        self, file: TextIO, separator: str, width: int, skipped: int, is_log: bool
    ) -> None:
        self._file, self._separator, self._is_log = file, separator, is_log
        self._header = separator.join(map(str, range(width))) + "\n"
        self._latest: list[str] = []
        self._lines_read = skipped

    def read(self, size: int | None = -1, /) -> str:
        text = (self._file.read(size or -1) + self._file.readline()).replace("\0", "")
        header, self._header = self._header, ""
        return header + (self._checked(text) if self._is_log else text)

    def _checked(self, text: str) -> str:
        *whole, unfinished = text.split("\n")
        lines = self._latest + whole
        self._refuse_shifted([*lines, unfinished], self._lines_read - len(self._latest) + 1)
        self._latest, self._lines_read = lines[-2:], self._lines_read + len(whole)
        if lines and unfinished.count(self._separator) < lines[-1].count(self._separator):
            # The logger was stopped in mid-line, so 15 may be the start of 155.
            return text.removesuffix(unfinished) + unfinished.rpartition(self._separator)[0]
        return text

    def _refuse_shifted(self, lines: list[str], first_line: int) -> None:
        counts = [line.count(self._separator) for line in lines]
        for at in range(1, len(lines) - 1):
            if counts[at - 1] != counts[at] != counts[at + 1]:
                three = lines[at - 1 : at + 2]
                rows = list(csv.reader(three, delimiter=self._separator, skipinitialspace=True))
                if len(rows) == len(three) and _has_shifted(*rows):
                    raise CellError(
                        first_line + at,
                        "this row has fewer cells than its neighbours, and its values have moved "
                        "left. Put the missing cell back, or delete the row.",
                    )


def _has_shifted(above: list[str], row: list[str], below: list[str]) -> bool:
    """Whether a short row ends as its neighbours do, unlike the column that it ends in."""
    if not any(row[1:]) or not len(row) < len(above) == len(below):
        return False
    own, last = (min(_apart(row[-1], r[at]) for r in (above, below)) for at in (len(row) - 1, -1))
    # Where that column is otherwise empty, the row may be one of its rare samples.
    return bool(above[len(row) - 1] and below[len(row) - 1]) and _CLOSER * last < own


def _apart(one: str, other: str) -> float:
    try:
        return abs(float(one.replace(",", ".")) - float(other.replace(",", ".")))
    except ValueError:
        return 0 if one == other else math.inf
