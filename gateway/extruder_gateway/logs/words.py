"""Columns of text: states and tag names."""

import numpy as np
import pandas as pd

from extruder_gateway.logs.cells import Cells, as_text, plain
from extruder_gateway.logs.times.summer_time import Rows
from extruder_models.arrays import Floats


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
