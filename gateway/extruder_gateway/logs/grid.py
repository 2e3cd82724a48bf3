"""A CSV file or a sheet as named columns of cells. Logs and plain tables both start here."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from extruder_gateway.config.files import MEGABYTE, read_start
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import CellError, is_moment, is_value
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.header import Header, find_header
from extruder_gateway.logs.numbers import NumberStyle
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.text_file import TextFile
from extruder_gateway.logs.workbook import SIGNATURES, Workbook
from extruder_gateway.text import quoted
from extruder_models.arrays import Floats

SIZE_LIMIT = 1000 * MEGABYTE
COLUMN_LIMIT = 5000
START_BYTES = 2 * MEGABYTE


class CellSource(Protocol):
    """One kind of file."""

    top: list[list[str]]
    """Its first rows as text, in which the header is sought."""
    separator: str
    """Empty where the file has none."""

    def last_row(self) -> list[str]: ...

    def read(
        self, skip: int, width: int, columns: Collection[int], texts: Collection[int], mark: str
    ) -> dict[int, FileColumn]:
        """The cells below the first `skip` rows, as numbers with that decimal `mark` or as text."""


class Grid:
    def __init__(self, path: Path, options: ReadOptions, is_log: bool) -> None:
        self.path, self.options = path, options
        self.notes: list[str] = []
        start = read_start(path, START_BYTES, SIZE_LIMIT, "Export fewer tags or a shorter time.")
        self._file: CellSource
        if start.startswith(SIGNATURES):
            self._file = Workbook(path, options.sheet)
        else:
            is_whole = len(start) < START_BYTES
            self._file = TextFile(path, start, is_whole, options.encoding, is_log)
        width = max(map(len, self._file.top), default=0)
        if width > COLUMN_LIMIT or (len(start) == START_BYTES and len(self._file.top) < 2):
            raise UserError(
                f"{path}: the rows are wider than the limit of {COLUMN_LIMIT} columns or "
                f"{START_BYTES // 2 // MEGABYTE} MB. Export fewer tags, with a row for each time."
            )
        rows = [row + [""] * (width - len(row)) for row in self._file.top]
        header = find_header(rows, skip_descriptions=is_log) or self._header_at_the_end(rows)
        self.names, self.units, self._skip = header.names, header.units, header.data_start
        self.sample = [row for row in rows[self._skip :] if any(row)]
        """The first rows of data, as text."""
        cells = (cell for row in self.sample for cell in row)
        self._style = NumberStyle.of(cells, self._file.separator, options.decimal)
        self._overflow = self._first_column_past_the_header()

    def read(self, numbers: Collection[int], texts: Collection[int]) -> dict[int, FileColumn]:
        columns = sorted({*numbers, *texts, self._overflow})
        mark = self._style.mark
        as_typed = texts if mark else columns
        cells = self._file.read(self._skip, len(self.names) + 1, columns, as_typed, mark or ".")
        overflow = cells[self._overflow]
        surplus = overflow.where(overflow.filled).astype(str).str.strip()
        for line in surplus.index[surplus != ""][:1]:
            raise UserError(
                f"{self.place(line)}: this row has more cells than there are column names. "
                "Name every column, and put quotes around any cell that holds the separator."
            )
        return cells

    def numbers(self, column: int, cells: FileColumn) -> Floats:
        with self.blaming(column):
            return self._style.read(cells)

    def place(self, line: int, column: int | None = None) -> str:
        if column is None:
            return f"{self.path}:{line}"
        name = self.names[column]
        return f"{self.path}:{line}: column {quoted(name) if name else column + 1}"

    @contextmanager
    def blaming(self, column: int) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise UserError(f"{self.place(error.line, column)}: {error}") from error

    def _header_at_the_end(self, rows: list[list[str]]) -> Header:
        """Sorting a sheet newest first moves its header there."""
        if not any(is_value(cell) for row in rows for cell in row):
            problem = "has no rows of numbers" if any(map(any, rows)) else "is empty"
            raise UserError(f"{self.path}: the file {problem}. Export it again, as CSV or xlsx.")
        last = self._file.last_row()
        if 2 * sum(map(bool, last)) <= len(rows[0]) or any(map(is_value, last)):
            raise UserError(
                f"{self.path}:1: no header row names the columns. Add one above the data."
            )
        self.notes.append("The column names were in the last row.")
        return Header.of(last + [""] * (len(rows[0]) - len(last)), [], 0)

    def _first_column_past_the_header(self) -> int:
        """Cells there mean that a row has shifted. Values may stand unnamed beside their times."""
        last = max(column for column, name in enumerate(self.names) if name)
        if any(is_moment(row[last]) for row in self.sample[:5]) and last + 1 < len(self.names):
            return last + 2
        return last + 1
