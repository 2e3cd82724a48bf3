"""A plain table without times: flow runs, operating points, rheometer readings."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import as_text
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.names import find_name, require_name, unit_beyond
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.text import folded, quoted
from extruder_models.arrays import Floats

_SUMMARY = re.compile(r"(grand)?totals?|sum|summe|mean|average|mittelwert|gesamt")


class PlainTable:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self.path = grid.path
        self.names = [name for name in grid.names if name]
        self.aliases: dict[str, str] = {}
        """The headers that stand for our own names."""
        named = [column for column, name in enumerate(grid.names) if name]
        columns = grid.read([], named)
        cells = pd.DataFrame({column: columns[column].whole() for column in named})
        texts = pd.DataFrame({column: cells[column].map(as_text) for column in named})
        is_data = (texts != "").any(axis=1) & ~texts[named[0]].str.startswith("```")
        for line in texts.index[is_data][-1:]:
            is_data[line] = not any(_SUMMARY.fullmatch(folded(text)) for text in texts.loc[line])
        self._cells, self._texts = cells[is_data], texts[is_data]

    def __len__(self) -> int:
        return len(self._cells)

    def find(self, name: str) -> str | None:
        return self.aliases.get(name) or find_name(self.path, name, self.names)

    def require(self, name: str) -> str:
        return self.aliases.get(name) or require_name(self.path, name, self.names)

    def unit(self, name: str) -> str | None:
        return self._grid.units[self._column(name)] or unit_beyond(name, self.require(name))

    def texts(self, name: str) -> list[str]:
        return list(self._texts[self._column(name)])

    def numbers(self, name: str, allow_empty: bool = False) -> Floats:
        column = self._column(name)
        values = self._grid.numbers(column, FileColumn.of(self._cells[column]))
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if text := self._texts[column].iloc[row]:
                raise UserError(
                    f"{self.place(row, name)}: {quoted(text)} is not a number. "
                    "Correct it, or delete the row."
                )
            if not allow_empty:
                raise UserError(
                    f"{self.place(row, name)}: the cell is empty. Fill it in, or delete the row."
                )
        return values

    def place(self, row: int, name: str | None = None) -> str:
        column = None if name is None else self._column(name)
        return self._grid.place(self._cells.index[row], column)

    def _column(self, name: str) -> int:
        return self._grid.names.index(self.require(name))


def read_table(path: Path, options: ReadOptions | None = None) -> PlainTable:
    return PlainTable(Grid(path, options or ReadOptions(), is_log=False))
