"""Numbers with either decimal mark. One that could be read two ways is refused."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from extruder_gateway.logs.cells import CellError, Cells, plain
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.options import DecimalMark
from extruder_gateway.text import quoted
from extruder_models.arrays import Floats

_SIGNED = re.compile(r"\((?P<bracketed>.+)\)|(?P<trailing>.+)-")
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_WITH_MARK = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_SWITCH_STATES = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
# A signal comes back to the same values, block after block.
_REMEMBERED_TEXTS = 2**16


def marks_in(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove."""
    return {mark for text in texts if (mark := _mark_in(text))}


def _mark_in(text: str) -> str | None:
    fitting = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(text)]
    return fitting[0] if len(fitting) == 1 else None


def _mark_of(column: FileColumn) -> str | None:
    """The one decimal mark that the column's texts prove."""
    mark_in = lru_cache(_REMEMBERED_TEXTS)(lambda text: _mark_in(_signed(text)))
    worded = (cells for _, cells in column if not pd.api.types.is_numeric_dtype(cells))
    texts = (cell for cells in worded for cell in cells.unique().tolist() if isinstance(cell, str))
    marks = set(map(mark_in, texts)) - {None}
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class NumberStyle:
    mark: str | None
    """The file's decimal mark; None where its columns differ."""
    separator: str
    is_stated: bool = False

    @classmethod
    def of(cls, sample: Iterable[str], separator: str, stated: DecimalMark | None) -> "NumberStyle":
        if stated is not None:
            return cls("," if stated is DecimalMark.COMMA else ".", separator, is_stated=True)
        marks = marks_in(map(plain, set(sample))) or {"," if separator == ";" else "."}
        return cls(marks.pop() if len(marks) == 1 else None, separator)

    def read(self, column: FileColumn) -> Floats:
        """NaN wherever a cell holds no finite number."""
        column_mark = cache(lambda: _mark_of(column))
        number = lru_cache(_REMEMBERED_TEXTS)(lambda text: self._number(_signed(text), column_mark))
        values = column.gather(lambda cells: _numbers(cells, number), np.float64)
        values[np.isinf(values)] = np.nan
        return values

    def _number(self, text: str, column_mark: Callable[[], str | None]) -> float | None:
        if two_ways := _TWO_WAYS.fullmatch(text):
            file_settles = two_ways[1] == self.mark or (two_ways[1] == self.separator == ",")
            mark = self.mark if self.is_stated else column_mark() or (file_settles and self.mark)
            if not mark:
                return None
        else:
            mark = next((m for m, pattern in _WITH_MARK.items() if pattern.fullmatch(text)), None)
            if mark is None:
                return _SWITCH_STATES.get(text.lower(), math.nan)
        for grouping in " '" + ("," if mark == "." else "."):
            text = text.replace(grouping, "")
        return float(text.replace(",", "."))


def _numbers(cells: Cells, number_in: Callable[[str], float | None]) -> Floats:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(dtype=np.float64)
    codes, distinct = pd.factorize(cells)
    given = distinct.tolist()
    numbers = [number_in(cell) if isinstance(cell, str) else cell for cell in given]
    if None in numbers:
        code = numbers.index(None)
        raise CellError(
            cells.index[int(np.argmax(codes == code))],
            f"{quoted(_signed(given[code]))} may have a decimal mark or a thousands mark. "
            "Pass --decimal point or --decimal comma.",
        )
    return np.array([*numbers, np.nan], dtype=np.float64)[codes]


def _signed(text: str) -> str:
    """Accountants write -1.5 as (1.5), and some ERP systems as 1.5-. ">700" is a clamped 700."""
    text = plain(text).lstrip(">≥= ")
    negative = _SIGNED.fullmatch(text)
    return "-" + (negative["bracketed"] or negative["trailing"]) if negative else text
