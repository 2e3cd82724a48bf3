"""The time of each row, from the columns that hold it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from extruder_gateway.config.units import is_unit, unit_in
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import MIDNIGHT, Cells, as_text, is_moment, is_number
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.times import parsing
from extruder_gateway.logs.times.finding_columns import TimeColumns
from extruder_gateway.logs.times.parsing import DAY_S, ParsedTimes
from extruder_gateway.text import counted, quoted

FOOTER_LINES = 10
# 1900 to 2200.
_EARLIEST_S, _LATEST_S = -2.2e9, 7.2e9


def read_times(grid: Grid, cells: Mapping[int, FileColumn], time: TimeColumns) -> ParsedTimes:
    """NaN in rows that are not data: empty ones, totals, a header that comes again."""
    with grid.blaming(time.main), np.errstate(over="ignore"):
        found = _combined(grid, cells, time)
    is_time = (found.seconds > _EARLIEST_S) & (found.seconds < _LATEST_S)
    own, order = cells[time.main], grid.options.date_order
    unread = own.where(~is_time & own.filled).astype(str)
    if time.date is not None:
        dates = cells[time.date].on_lines(unread.index).reindex(unread.index)
        unread = (dates.fillna("").astype(str) + " " + unread).str.strip()
    end = own.lines[-1 - int(np.argmax(is_time[::-1]))] if is_time.any() else np.inf
    for line in unread.index[unread.str.contains(r"\d") & ~unread.str.startswith("#")]:
        is_footer = line > end and unread.index[-1] - end <= FOOTER_LINES
        if not is_footer or is_moment(unread[line]):
            raise UserError(
                f"{grid.place(line, time.main)}: {quoted(unread[line])} is not a time "
                + (f"in the order {order}" if order else "like the others")
                + ". Correct it, or delete the row."
            )
    _refuse_other_headers(grid, cells, time, unread)
    if not is_time.any() and own.filled.any():
        raise UserError(f"{grid.place(own.lines[0], time.main)}: the column holds no times.")
    if len(unread):
        grid.notes.append(
            f"Left out {counted(len(unread), 'row')} without a time, from line {unread.index[0]}."
        )
    found.seconds[~is_time] = np.nan
    found.seconds.round(3, out=found.seconds)
    return found


def _combined(grid: Grid, cells: Mapping[int, FileColumn], time: TimeColumns) -> ParsedTimes:
    own, order = cells[time.main], grid.options.date_order
    if time.date is None and time.is_numeric:
        return parsing.from_numbers(grid.numbers(time.main, own), time.unit)
    witness = None
    if time.witness is not None:
        numbers = grid.numbers(time.witness, cells[time.witness])
        witness = parsing.from_numbers(numbers, None).seconds
    if time.date is None:
        return parsing.from_texts(own, order, witness)
    # A row without a date has that of the row above.
    codes, distinct = cells[time.date].distinct()
    codes = codes[np.maximum.accumulate(np.arange(len(codes), dtype=np.int32) * (codes >= 0))]

    def dates_spelt(spellings: list[Any]) -> Callable[[Cells], Cells]:
        """Gives the dates of the rows of a block."""
        by_code = pd.Series([*spellings, np.nan]).to_numpy()
        return lambda block: pd.Series(by_code[codes[block.index - own.lines[0]]], block.index)

    first, dates = str(distinct[0]), own.changed(dates_spelt(distinct))
    if is_number(first) and first.count(".") < 2 and len(first) != len("20260304"):
        days = parsing.from_spreadsheet_days(grid.numbers(time.date, dates))
    elif time.is_numeric:
        days = parsing.from_texts(dates, order).seconds
    else:
        spelt = dates_spelt([MIDNIGHT.sub("", as_text(date)) for date in distinct])
        joined = own.changed(lambda clocks: spelt(clocks).astype(str) + " " + clocks.astype(str))
        return parsing.from_texts(joined, order, witness)
    if not time.is_numeric:
        return ParsedTimes(days + parsing.from_texts(own, order).seconds % DAY_S)
    into_day = grid.numbers(time.main, own)
    return ParsedTimes(days + np.where((into_day >= 0) & (into_day <= 1), into_day * DAY_S, np.nan))


def _refuse_other_headers(
    grid: Grid, cells: Mapping[int, FileColumn], time: TimeColumns, unread: Cells
) -> None:
    """Exports pasted one below another must have their columns in the same order."""
    lines = unread.index[cells[time.main].on_lines(unread.index) == grid.names[time.main]]
    for column, values in cells.items():
        name = "".join(grid.names[column : column + 1])
        unit = "".join(filter(None, grid.units[column : column + 1]))
        below = values.on_lines(lines + 1).astype(str).map(lambda cell: unit_in(cell) or "")
        units = below[[bool(unit) and is_unit(cell) for cell in below]]
        for first, repeats in ((name, values.on_lines(lines)), (unit, units)):
            for line, cell in repeats.items():
                if not first.endswith(str(cell).strip()):
                    raise UserError(
                        f"{grid.path}:{line}: a second header has {quoted(str(cell))} where the "
                        f"first has {quoted(first)}. Split the file there."
                    )
