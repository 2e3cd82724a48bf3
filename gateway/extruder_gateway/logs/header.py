"""Finds the row of column names among titles, export details and units."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from extruder_gateway.config.units import is_signal_unit, is_unit, one_unit, unit_in
from extruder_gateway.logs.cells import is_moment, is_value
from extruder_gateway.logs.names import TIME_NAME, UNIT_NAME, split_unit
from extruder_gateway.text import folded

BODY_SAMPLE_ROWS = 30
# Written like a unit, as tr/mn and °Ré are and as I/O and N/A are not.
_LIKE_A_UNIT = re.compile(r"(?!\w/\w$)[^\W\d_]{1,4}/[^\W\d_]{1,3}[23]?|°\w{1,2}")
Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    units: list[str | None]
    data_start: int
    """The number of rows above the data."""

    @classmethod
    def of(cls, names: Row, unit_row: Row, data_start: int) -> "Header":
        given = [*map(unit_in, unit_row), *[None] * len(names)]
        units = [one_unit(split_unit(name)[1], given[i]) for i, name in enumerate(names)]
        return cls(list(names), units, data_start)


def find_header(rows: Sequence[Row], skip_descriptions: bool) -> Header | None:
    """The row above the data that names the most columns of values. Rows are of equal length.

    A row of words below it describes the columns in a log, and is a row of bad cells in a table.
    """
    body = [row for row in rows if any(map(is_value, row))]
    if not body:
        return None
    body = body[len(body) // 2 :][-BODY_SAMPLE_ROWS:]
    valued = [c for c in range(len(body[0])) if any(is_value(row[c]) for row in body)]

    def values(row: Row) -> int:
        return sum(is_value(row[column]) for column in valued)

    usual = statistics.median_low(map(values, body))
    # A line of export details is not as full as the data's rows.
    fewest = min(map(_filled, body))
    first_full = next(
        i for i, row in enumerate(rows) if values(row) >= usual and _filled(row) >= fewest
    )

    def merit(index: int) -> tuple[int, bool, int, int, int]:
        row = rows[index]
        named = {row[c] for c in valued if row[c] and not is_value(row[c])}
        names_time = any(TIME_NAME.fullmatch(folded(cell)) for cell in row)
        blank_rows_above = sum(not any(above) for above in rows[:index])
        return len(named), names_time, _filled(row), blank_rows_above, -index

    def is_unit_row(at: int) -> bool:
        return at > 0 and _filled(rows[at - 1]) >= _filled(rows[at]) and _holds_units(rows[at])

    candidates = [
        index
        for index, row in enumerate(rows[:first_full])
        if any(row) and not any(map(is_moment, row)) and not is_unit_row(index)
    ]
    if not candidates:
        return None
    at = max(candidates, key=merit)
    start = next(index for index in range(at + 1, len(rows)) if values(rows[index]))
    above = [i for i in range(at) if _filled(rows[i]) >= max(2, len(valued) - 1)]
    below = range(at + 1, start)
    partly = (i for i in below if any(map(_is_plainly_a_unit, rows[i])))
    units_at = next((i for i in (*below, *above) if _holds_units(rows[i])), next(partly, at))
    names = _with_groups(rows[at], rows[at - 1] if at and units_at != at - 1 else [])
    unit_row = rows[units_at] if units_at != at else []
    return Header.of(names, unit_row, start if skip_descriptions else max(at, units_at) + 1)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_plainly_a_unit(cell: str) -> bool:
    return (is_signal_unit(cell) and len(cell) > 1) or _LIKE_A_UNIT.fullmatch(cell) is not None


def _holds_units(row: Row) -> bool:
    filled = [cell for cell in row if cell]
    units = sum(is_unit(cell) or cell[0] + cell[-1] in ("[]", "()") for cell in filled)
    is_headed = (match := UNIT_NAME.fullmatch(folded(row[0]))) and len(match["tag"]) < 2
    return (units > 0 and 2 * units >= len(filled)) or bool(is_headed and len(filled) > 2)


def _with_groups(names: Row, above: Row) -> list[str]:
    """Where names repeat, as in Time, Value, Time, Value, the row above tells them apart."""
    if _filled(above) < 2:
        return list(names)
    counts, group, result = Counter(names), "", []
    for name, heading in zip(names, above, strict=True):
        group = heading or group
        if name and counts[name] > 1 and not TIME_NAME.fullmatch(folded(name)):
            name = group if folded(name) in ("value", "wert") else f"{group} {name}".strip()
        result.append(name)
    return result
