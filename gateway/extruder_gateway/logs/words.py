"""Columns of text: states, tag names, and numbers with their unit."""

import re

import numpy as np
import pandas as pd

from extruder_gateway.config.units import is_unit
from extruder_gateway.logs.cells import Cells, as_text, plain
from extruder_gateway.logs.clock import Rows
from extruder_models.network import Floats

_WITH_UNIT = re.compile(r"([-+]?[\d.,]+) ?(\S.{0,11})")


def words_in(cells: Cells) -> tuple[Rows, list[str]]:
    """A code for each cell, -1 if it is empty, and the distinct words that the codes index."""
    codes, distinct = pd.factorize(cells)
    merged, words = pd.factorize(np.array([as_text(cell) for cell in distinct], dtype=object))
    return np.append(merged, -1)[codes], list(words)


def rows_by_tag(names: Cells, seconds: Floats) -> dict[str, Rows]:
    """Two spellings of a name are one tag, unless both have a sample at the same time."""
    codes, words = words_in(names.where(~np.isnan(seconds)))
    by_code = pd.Series(codes).groupby(codes).indices
    rows_of: dict[str, Rows] = {}
    first_spelling: dict[str, str] = {}
    for code, name in enumerate(words):
        # WinCC marks its own starts and stops with names such as $RT_OFF$.
        if not name or name[0] == name[-1] == "$":
            continue
        rows = np.asarray(by_code[code])
        first = first_spelling.setdefault(plain(name).casefold().rstrip("."), name)
        if first != name and not np.isin(seconds[rows], seconds[rows_of[first]]).any():
            rows_of[first] = np.union1d(rows_of[first], rows)
        else:
            rows_of[name] = rows
    return rows_of


def without_unit(cells: Cells) -> tuple[Cells, str] | None:
    """For a column of cells such as "150 bar", all in one unit: the numbers, and that unit."""
    matches = {cell: _WITH_UNIT.fullmatch(plain(str(cell))) for cell in cells.dropna().unique()}
    units = {match[2] for match in matches.values() if match}
    if len(units) != 1 or not is_unit(unit := units.pop()):
        return None
    return cells.map({cell: match[1] if match else cell for cell, match in matches.items()}), unit
