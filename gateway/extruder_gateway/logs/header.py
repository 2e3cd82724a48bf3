"""Finds the row of column names among titles, export details and units."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from extruder_gateway.config.spelling import folded
from extruder_gateway.config.units import is_unit
from extruder_gateway.logs.cells import is_moment, is_value
from extruder_gateway.logs.names import TIME_NAME, split_unit

BODY_SAMPLE_ROWS = 30
Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    units: list[str | None]
    data_start: int
    """The number of rows above the data."""

    @classmethod
    def of(cls, names: Row, unit_row: Row, data_start: int) -> "Header":
        given = [cell.strip("[]() ") for cell in unit_row] + [""] * len(names)
        units = [split_unit(name)[1] or given[i] or None for i, name in enumerate(names)]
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
    first_full = next(i for i, row in enumerate(rows) if values(row) >= usual and _fills(row, body))

    def merit(index: int) -> tuple[int, bool, int, int, int]:
        row = rows[index]
        named = {row[c] for c in valued if row[c] and not is_value(row[c])}
        names_time = any(TIME_NAME.fullmatch(folded(cell)) for cell in row)
        blank_rows_above = sum(not any(above) for above in rows[:index])
        return len(named), names_time, _filled(row), blank_rows_above, -index

    def is_unit_row(index: int) -> bool:
        below_names = index > 0 and _filled(rows[index - 1]) >= _filled(rows[index])
        return below_names and _holds_units(rows[index])

    candidates = [
        index
        for index, row in enumerate(rows[:first_full])
        if any(row) and not any(map(is_moment, row)) and not is_unit_row(index)
    ]
    if not candidates:
        return None
    at = max(candidates, key=merit)
    start = next(index for index in range(at + 1, len(rows)) if values(rows[index]))
    units_at = next((index for index in range(at + 1, start) if _holds_units(rows[index])), at)
    names = _with_groups(rows[at], rows[at - 1] if at else [])
    unit_row = rows[units_at] if units_at > at else []
    return Header.of(names, unit_row, start if skip_descriptions else units_at + 1)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _fills(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row is as full as the data's are, which a line of export details is not."""
    return _filled(row) >= min(_filled(other) for other in body)


def _holds_units(row: Row) -> bool:
    filled = [cell for cell in row if cell]
    units = sum(is_unit(cell.strip("[]() ")) or cell[0] + cell[-1] == "[]" for cell in filled)
    return units > 0 and 2 * units >= len(filled)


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
