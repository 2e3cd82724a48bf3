"""A column of values, with what its cells and its companions say of unit and validity."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from extruder_gateway.config.units import is_unit, same_unit, unit_in
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import Cells, as_text, plain
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.layout import ValueColumn
from extruder_gateway.logs.logged_tag import LoggedTag
from extruder_gateway.logs.names import split_unit
from extruder_gateway.logs.spool import Spool, SpooledArray
from extruder_gateway.logs.validity import judge_rows
from extruder_gateway.text import counted, quoted
from extruder_models.arrays import Flags, Floats, Indices

_WITH_UNIT = re.compile(r"([-+>]? ?\d[\d.,]*)( ?)([^\d\s.,:].{0,11})")
_OVER_RANGE = r"(?i)\W*(?:(?:over|above)\W?(?:range|flow|scale|limit)?|ov[rf]|o/?[lr])\W*|[+>]{3,}"
_DOUBTED = r"(?i)^([\d.,]+) ?(?:[?*+]|\W?(?:uncertain|questionable|over).*)$"


class Values:
    def __init__(
        self, grid: Grid, cells: Mapping[int, FileColumn], of: ValueColumn, has_time: Flags
    ):
        own = cells[of.column]
        self._path, self._header_unit = grid.path, grid.units[of.column]
        self.valid = self.doubted = values = grid.numbers(of.column, own)
        unread = own.where(np.isnan(values) & own.filled & has_time)
        numbers, units = _split_units(unread, int(np.sum(~np.isnan(values))))
        self._units = None
        if len(units):
            values[own.lines.get_indexer(units.index)] = grid.numbers(
                of.column, FileColumn.of(numbers)
            )
            unread = unread.drop(units.index)
            self._units = FileColumn.of(units.reindex(own.lines, fill_value="")).distinct()
        elif of.unit is not None:
            self._units = cells[of.unit].changed(lambda cells: cells.str.strip()).distinct()
        if len(unread) and not np.isnan(values).all():
            grid.notes.append(
                f"{quoted(of.name)}: {counted(len(unread), 'cell')} had no number, and so no "
                f"value: the first is {quoted(as_text(unread.iloc[0]))} on line {unread.index[0]}."
            )
            words = unread.astype(str)
            doubted = grid.numbers(of.column, FileColumn.of(words.str.extract(_DOUBTED)[0]))
            doubted[words.str.fullmatch(_OVER_RANGE).to_numpy()] = np.inf
            if not np.isnan(doubted).all():
                self.doubted = values.copy()
                self.doubted[own.lines.get_indexer(words.index)] = doubted
        for row in np.flatnonzero(~np.isnan(values) & ~cells[of.time.main].filled)[:1]:
            line = own.lines[row]
            grid.notes.append(f"Left out values that have no time, the first on line {line}.")
        if of.flag is not None:
            name = grid.names[of.flag]
            with grid.blaming(of.flag):
                valid, unsure = judge_rows(name, cells[of.flag])
            self.doubted = values.copy() if self.doubted is values else self.doubted
            self.doubted[~(valid | unsure | np.isinf(self.doubted))] = np.nan
            values[~valid] = np.nan
            if invalid := int(np.sum(~valid & has_time)):
                grid.notes.append(f"{quoted(name)} marks {counted(invalid, 'row')} as invalid.")

    def samples(self, tag: str, rows: Indices, time_s: Floats, spool: Spool) -> LoggedTag:
        named = self._header_unit or split_unit(tag)[1] or ""
        stated = [named] * bool(named)
        if self._units is not None:
            codes, units = self._units
            in_rows = pd.unique(codes[rows][~np.isnan(self.valid)[rows]])
            stated += [units[code] or named for code in in_rows if code >= 0]
        unit, *others = stated or [""]
        for other in (other for other in others if not same_unit(other, unit)):
            raise UserError(
                f"{self._path}: {quoted(tag)} is in {quoted(unit)} and in {quoted(other)}. "
                "State one unit throughout, or split the file where it changes."
            )
        doubted = None if self.doubted is self.valid else SpooledArray(spool, self.doubted, rows)
        return LoggedTag(time_s, SpooledArray(spool, self.valid, rows), unit_in(unit), doubted)


def _split_units(cells: Cells, plain_numbers: int) -> tuple[Cells, Cells]:
    """Cells such as "150 bar" as numbers and units, unless the column is mostly words."""
    matches = {cell: m for cell in cells.unique() if (m := _WITH_UNIT.fullmatch(plain(str(cell))))}
    counts = Counter(match[3] for match in matches.values())
    known = set(filter(is_unit, counts))
    # Unlike an error text such as "404 error", a unit that we do not know goes with any number.
    is_only = len(counts) - len(known) == 1 and not plain_numbers
    units = known | {unit for unit, count in counts.items() if is_only or count > 1}
    kept = {cell: m for cell, m in matches.items() if m[3] in (units if m[2] else known)}
    has_unit = cells.isin(kept)
    cells = cells[has_unit & (2 * has_unit.sum() + plain_numbers > len(cells))]
    return cells.map(lambda cell: kept[cell][1]), cells.map(lambda cell: kept[cell][3])
