"""Rows and columns of a CSV file, whatever separates them."""

import codecs
import csv
import io
import itertools
from collections import deque
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TextIO

import pandas as pd

from extruder_gateway.config.files import encoding_of
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import TOP_ROWS, CellError, Cells, is_value
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.ragged import CheckedRows
from extruder_gateway.logs.spool import Spool

# In order of preference, where two split a file equally well.
SEPARATORS = "\t;,|"
SEPARATOR_SAMPLE_LINES = 60
ROW_LIMIT = 10_000_000
CELL_LIMIT = 100_000_000
# pandas judges whether a column is numbers or text in blocks of up to so many cells.
BLOCK_CELLS = 2**20
# These would otherwise send a column of numbers down the slow path for text.
_NOT_NUMBERS = ["", "NaN", "nan", "NULL", "null"]


class TextFile:
    def __init__(
        self, path: Path, start: bytes, is_whole: bool, encoding: str | None, is_log: bool
    ) -> None:
        self.path, self._is_log = path, is_log
        if not is_whole:
            # At a line's end and an even length, so that no character is cut in two.
            end = max(start.rfind(b"\n"), start.rfind(b"\r"), 0)
            start = start[: end + end % 2]
        self._encoding = encoding or encoding_of(start) or ""
        try:
            if codecs.lookup(self._encoding).name == "utf-8":
                self._encoding = "utf-8-sig"
            text = start.decode(self._encoding)
        except (LookupError, UnicodeError) as error:
            raise UserError(
                f"{path}: this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
                "Save it as CSV or xlsx, or name its encoding, as in --encoding cp1251."
            ) from error
        lines = io.StringIO(text.replace("\0", ""), newline=None).readlines()
        self.separator = self._pick_separator(lines)
        self.top = list(itertools.islice(self._split(lines, self.separator), TOP_ROWS))

    def last_row(self) -> list[str]:
        with self._open() as file:
            return next(self._split(deque(filter(str.strip, file), 1), self.separator), [])

    def read(
        self, skip: int, width: int, columns: Collection[int], texts: Collection[int], mark: str
    ) -> dict[int, FileColumn]:
        """The cells below the first `skip` rows. Columns in `texts` stay as they were typed."""
        most_rows = min(ROW_LIMIT, CELL_LIMIT // len(columns))
        spool, rows = Spool(), 0
        blocks: dict[int, list[Callable[[], Cells]]] = {column: [] for column in columns}
        for table in self._tables(skip, width, columns, texts, mark):
            table.index = pd.RangeIndex(len(table)) + (skip + 1 + rows)
            rows += len(table)
            if rows > most_rows:
                raise UserError(
                    f"{self.path}: more than the limit of {ROW_LIMIT:,} rows, or {CELL_LIMIT:,} "
                    "cells in the columns to read. Export fewer tags or a shorter time."
                )
            for column, kept in blocks.items():
                kept.append(spool.keep(table[str(column)]))
        lines = pd.RangeIndex(skip + 1, skip + 1 + rows)
        return {column: FileColumn(kept, lines) for column, kept in blocks.items()}

    def _tables(
        self, skip: int, width: int, columns: Collection[int], texts: Collection[int], mark: str
    ) -> Iterator[pd.DataFrame]:
        with self._open() as file:
            deque(itertools.islice(self._split(file, self.separator), skip), 0)
            try:
                yield from pd.read_csv(
                    CheckedRows(file, self.separator, width, skip, self._is_log),
                    chunksize=2 ** ((BLOCK_CELLS // width - 1).bit_length() - 1),
                    low_memory=False,
                    sep=self.separator,
                    usecols=list(columns),
                    index_col=False,
                    dtype={str(column): object for column in texts},
                    decimal=mark,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,
                    na_values={str(c): [""] if c in texts else _NOT_NUMBERS for c in columns},
                )
            except CellError as error:
                raise UserError(f"{self.path}:{error.line}: {error}") from error
            except (pd.errors.ParserError, csv.Error, UnicodeError) as error:
                if "out of memory" in str(error):
                    raise MemoryError from error
                raise self._malformed(error) from error

    def _open(self) -> TextIO:
        return self.path.open(encoding=self._encoding, errors="replace")

    def _pick_separator(self, lines: list[str]) -> str:
        """The one that leaves the most cells that look like numbers or times."""
        sample = [line[:2000] for line in lines[:TOP_ROWS] if line.strip()]
        sample = sample[-SEPARATOR_SAMPLE_LINES:]
        present = [s for s in SEPARATORS if 2 * sum(s in line for line in sample) >= len(sample)]

        def values(separator: str) -> int:
            return sum(is_value(cell) for row in self._split(sample, separator) for cell in row)

        return max(present or "\t ", key=values)

    def _split(self, lines: Collection[str] | TextIO, separator: str) -> Iterator[list[str]]:
        try:
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
                yield [cell.strip() for cell in row]
        except csv.Error as error:
            raise self._malformed(error) from error

    def _malformed(self, error: Exception) -> UserError:
        return UserError(
            f"{self.path}: this cannot be split into cells ({str(error).strip()}). "
            "Look for a quotation mark that is never closed, or export the file again."
        )
