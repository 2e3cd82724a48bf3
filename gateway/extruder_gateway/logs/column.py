"""One column of a file. A month of text would fill the memory, so it is seen a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from extruder_gateway.logs.cells import Cells, as_text
from extruder_models.arrays import Flags

Codes = NDArray[np.int32]


class FileColumn:
    def __init__(self, blocks: Sequence[Callable[[], Cells]], lines: "pd.Index[int]") -> None:
        """There is at least one block, and `lines` numbers the rows of them all."""
        self._blocks, self.lines = blocks, lines

    @classmethod
    def of(cls, cells: Cells) -> "FileColumn":
        return cls([lambda: cells], cells.index)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[tuple[slice, Cells]]:
        """Each block, after the rows that it covers."""
        start = 0
        for read in self._blocks:
            cells = read()
            yield slice(start, start + len(cells)), cells
            start += len(cells)

    @cached_property
    def filled(self) -> Flags:
        return self.gather(lambda cells: cells.notna().to_numpy(), bool)

    def gather(self, convert: Callable[[Cells], NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
        found = np.empty(len(self), dtype)
        for rows, cells in self:
            found[rows] = convert(cells)
        return found

    def changed(self, change: Callable[[Cells], Cells]) -> "FileColumn":
        def read_changed(read: Callable[[], Cells]) -> Cells:
            return change(read())

        return FileColumn([partial(read_changed, read) for read in self._blocks], self.lines)

    def whole(self) -> Cells:
        return self.where(np.ones(len(self), dtype=bool))

    def where(self, chosen: Flags) -> Cells:
        if not chosen.any():
            return pd.Series([], self.lines[:0], dtype=object)
        found: Cells = pd.concat([cells[chosen[rows]] for rows, cells in self])
        return found

    def on_lines(self, lines: "pd.Index[int]") -> Cells:
        """The cells there that are not empty."""
        chosen = np.zeros(len(self), dtype=bool)
        rows = self.lines.get_indexer(lines)
        chosen[rows[rows >= 0]] = True
        return self.where(chosen).dropna()

    def distinct(self, among: Flags | None = None) -> tuple[Codes, list[Any]]:
        """A code for each cell, -1 if it is empty, and the distinct cells that the codes index."""
        codes = np.empty(len(self), np.int32)
        code_of: dict[Any, int] = {}
        for rows, cells in self:
            own, found = pd.factorize(cells if among is None else cells.where(among[rows]))
            known = [code_of.setdefault(cell, len(code_of)) for cell in found.tolist()]
            codes[rows] = np.array([*known, -1])[own]
        return codes, list(code_of)

    def words(self, among: Flags | None = None) -> tuple[Codes, list[str]]:
        """As `distinct`, with the cells that read alike as one word."""
        codes, cells = self.distinct(among)
        merged, words = pd.factorize(np.array([as_text(cell) for cell in cells], dtype=object))
        return np.append(merged, -1).astype(np.int32)[codes], list(words)
