"""Numbers with either decimal mark. One that could be read two ways is refused."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from extruder_gateway.logs.cells import CellError, Cells, plain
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


def marks_in(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove."""
    marks = set()
    for text in texts:
        fitting = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(text)]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks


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

    def read(self, cells: Cells) -> Floats:
        """NaN wherever a cell holds no finite number."""
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy(dtype=np.float64)
            return np.where(np.isfinite(values), values, np.nan)
        codes, distinct = pd.factorize(cells)
        given = [_signed(cell) if isinstance(cell, str) else cell for cell in distinct.tolist()]
        marks = marks_in(cell for cell in given if isinstance(cell, str))
        column_mark = marks.pop() if len(marks) == 1 else None
        numbers = np.full(len(given) + 1, np.nan)
        for code, cell in enumerate(given):
            number = self._number(cell, column_mark) if isinstance(cell, str) else cell
            if number is None:
                raise CellError(
                    cells.index[int(np.argmax(codes == code))],
                    f"{quoted(cell)} may have a decimal mark or a thousands mark. "
                    "Pass --decimal point or --decimal comma.",
                )
            numbers[code] = number if math.isfinite(number) else np.nan
        return numbers[codes]

    def _number(self, text: str, column_mark: str | None) -> float | None:
        if two_ways := _TWO_WAYS.fullmatch(text):
            file_settles = two_ways[1] == self.mark or (two_ways[1] == self.separator == ",")
            mark = self.mark if self.is_stated else column_mark or (file_settles and self.mark)
            if not mark:
                return None
        else:
            mark = next((m for m, pattern in _WITH_MARK.items() if pattern.fullmatch(text)), None)
            if mark is None:
                return _SWITCH_STATES.get(text.lower(), math.nan)
        for grouping in " '" + ("," if mark == "." else "."):
            text = text.replace(grouping, "")
        return float(text.replace(",", "."))


def _signed(text: str) -> str:
    """Accountants write -1.5 as (1.5), and some ERP systems as 1.5-. ">700" is a clamped 700."""
    text = plain(text).lstrip(">≥= ")
    negative = _SIGNED.fullmatch(text)
    return "-" + (negative["bracketed"] or negative["trailing"]) if negative else text
