"""Rows and columns of a spreadsheet."""

import datetime as dt
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from extruder_gateway.config.files import MEGABYTE
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import TOP_ROWS, Cells, as_text
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.text import folded, quoted

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A sheet is held whole, at about 70 bytes a cell, empty cells included.
UNPACKED_LIMIT = 300 * MEGABYTE
CELL_LIMIT = 10_000_000
_CELL_COLUMN = re.compile(rb"r=[\"']([A-Za-z]{1,7})\d")
_CELL_ROW = re.compile(rb"r=[\"'][A-Za-z]{0,7}(\d{3,12})")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si(?:/>|\b.*?(?:</(?:\w+:)?si>|\Z))", re.DOTALL)
_TEXT_CELL = re.compile(rb"t=[\"']s[\"'][^<>]{0,80}>\s*<(?:\w+:)?v>(\d{1,12})")
# Shorter texts cost little more than the cells that hold them.
_SHORT_TEXT_BYTES = 100


class Workbook:
    separator = ""

    def __init__(self, path: Path, sheet: str | None) -> None:
        try:
            if zipfile.is_zipfile(path):
                _refuse_oversized(path)
            with (
                path.open("rb") as file,
                CalamineWorkbook.from_filelike(file) as book,
            ):
                self._rows = _pick_sheet(path, book, sheet)
        except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise UserError(
                f"{path}: this is not a workbook that can be read ({error}). "
                "Save it again as xlsx or CSV, without a password."
            ) from error
        self.top = [[_text(cell) for cell in row] for row in self._rows[:TOP_ROWS]]

    def last_row(self) -> list[str]:
        return [_text(cell) for cell in self._rows[-1]]

    def read(
        self, skip: int, width: int, columns: Collection[int], texts: Collection[int], mark: str
    ) -> dict[int, FileColumn]:
        rows = self._rows[skip:]
        lines = pd.RangeIndex(skip + 1, skip + 1 + len(rows))

        def cells(column: int) -> Cells:
            given = [row[column] if column < len(row) else "" for row in rows]
            kept = [x if type(x) in (float, int) else _text(x) or np.nan for x in given]
            return pd.Series(kept, lines, dtype=object).infer_objects()

        return {column: FileColumn.of(cells(column)) for column in columns}


def _text(cell: object) -> str:
    if isinstance(cell, dt.timedelta):
        return repr(cell.total_seconds())
    return as_text(cell)


def _pick_sheet(
    path: Path, book: CalamineWorkbook, wanted: str | None
) -> Sequence[Sequence[object]]:
    if wanted is None:
        shown = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        names = list(shown)
    else:
        names = [name for name in book.sheet_names if folded(name) == folded(wanted)]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    # A cover sheet or a page of notes is no table.
    tables = [s for s in sheets if len(names) == 1 or (s.height > 1 and s.width > 1)]
    if len(tables) != 1:
        listed = ", ".join(map(quoted, book.sheet_names))
        raise UserError(f"{path}: pick one of the workbook's sheets with --sheet: {listed}.")
    return tables[0].to_python(skip_empty_area=False)


def _refuse_oversized(path: Path) -> None:
    remedy = "Save the sheet as CSV, or split it."
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > UNPACKED_LIMIT or _repeated_text_bytes(archive) > UNPACKED_LIMIT:
            raise UserError(
                f"{path}: the workbook unpacks to more than the limit of "
                f"{UNPACKED_LIMIT // MEGABYTE} MB. {remedy}"
            )
        # Reading each member also proves that it is no larger than it claims.
        if sum(_area(archive, member) for member in archive.infolist()) > CELL_LIMIT:
            raise UserError(
                f"{path}: the workbook spans more than the limit of {CELL_LIMIT:,} cells. {remedy}"
            )


def _repeated_text_bytes(archive: zipfile.ZipFile) -> int:
    """A text is stored once, and copied into every cell that shows it."""
    stored = (name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
    texts = (text for name in stored for text in _SHARED_TEXT.finditer(archive.read(name)))
    sizes = (text.end() - text.start() for text in texts)
    long = {index: size for index, size in enumerate(sizes) if size > _SHORT_TEXT_BYTES}
    if not long:
        return 0
    blocks = (block for member in archive.infolist() for block in _blocks(archive, member))
    return sum(long.get(int(index), 0) for block in blocks for index in _TEXT_CELL.findall(block))


def _area(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    rows, columns = 100, 0
    for block in _blocks(archive, member):
        rows = max([rows, *map(int, set(_CELL_ROW.findall(block)))])
        for letters in set(_CELL_COLUMN.findall(block)):
            places = enumerate(reversed(letters.upper()))
            columns = max(columns, sum((code - 64) * 26**place for place, code in places))
    return rows * columns


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap, so that no cell's reference is cut in two."""
    carried = b""
    with archive.open(member) as file:
        while block := file.read(MEGABYTE):
            yield carried + block
            carried = block[-32:]
