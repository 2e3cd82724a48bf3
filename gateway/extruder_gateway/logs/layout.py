"""Which columns hold times, values and flags: wide form, long form, or a time for each tag."""

import re
from dataclasses import dataclass

from extruder_gateway.config.units import is_unit
from extruder_gateway.errors import UserError
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.names import UNIT_NAME
from extruder_gateway.logs.side_by_side import TimedRows
from extruder_gateway.logs.times.finding_columns import (
    Content,
    SampledColumn,
    TimeColumns,
    find_times,
)
from extruder_gateway.logs.times.row_times import read_times
from extruder_gateway.logs.validity import FLAG_NAME, holds_flags
from extruder_gateway.text import folded, quoted

_TAG_NAME = re.compile(
    r"(tag|var|variable|signal|point|series|channel|sensor|metric|item)(name|path|id)?"
    r"|name|parameter|field|nodeid|messstelle"
)
_NUMBERED_LABEL = re.compile(r"id|(line|linie|machine|maschine|extruder|device)(id|no|nr|number)?")
_VALUE_NAMES = {"value", "varvalue", "tagvalue", "val", "reading", "wert", "messwert", "valeur"}
_MEAN_NAMES = {"avg", "average", "mean", "mittelwert"}


@dataclass(frozen=True)
class ValueColumn:
    name: str
    column: int
    time: TimeColumns
    flag: int | None = None
    unit: int | None = None


@dataclass(frozen=True)
class LogLayout:
    values: list[ValueColumn]
    tag_names: int | None = None
    """In long form, the column that names each row's tag."""


def find_layout(grid: Grid) -> LogLayout:
    columns = [
        SampledColumn(index, name, [row[index] for row in grid.sample if row[index]])
        for index, name in enumerate(grid.names)
    ]
    times = find_times(grid, columns)
    taken = {index for time in times for index in time.numbers | time.texts}
    rest = [c for c in columns if c.index not in taken and (c.name or c.cells)]
    if not rest:
        raise UserError(f"{grid.path}: the file has times and no values. Export it again.")
    flags = [c for c in rest if (match := FLAG_NAME.fullmatch(c.key)) and not match["tag"]]
    unit = next((c for c in rest if (m := UNIT_NAME.fullmatch(c.key)) and not m["tag"]), None)
    others = [c for c in rest if c not in flags and c is not unit]
    tags = [c for c in others if _TAG_NAME.fullmatch(c.key)]
    labels = [c for c in others if c.content is Content.TEXT or _NUMBERED_LABEL.fullmatch(c.key)]
    named = [c for c in others if c.key in _VALUE_NAMES]
    tags = tags or [c for c in labels if others == [c, *named] and named]
    numbers = [c for c in others if c.content is Content.NUMBER and c not in tags + labels]
    values = named or [c for c in numbers if tags and c.key in _MEAN_NAMES] or numbers
    tag = next((c for c in tags if c in labels), tags[0]) if tags and len(values) == 1 else None
    labels = [c for c in labels + tags if c is not tag and c not in values]
    splitting = _series_labels(grid, times[0], labels, tag, values[:1])
    if tag is None and len(values) == 1 and splitting:
        tag = splitting.pop(0)
        splitting = _series_labels(grid, times[0], splitting, tag, values)
    for column in splitting:
        raise UserError(
            f"{grid.path}: column {quoted(column.name)} tells apart rows of the same time, as "
            "if of several machines. Export each to a file of its own."
        )
    if tag is None:
        return _by_column(grid, rest, times)
    flags.sort(key=lambda c: ("opc" not in c.key, c.key.startswith(("status", "flag"))))
    companions = (flags[0].index if flags else None, unit.index if unit else None)
    value = ValueColumn(values[0].name, values[0].index, times[0], *companions)
    return LogLayout([value], tag.index)


def _series_labels(
    grid: Grid,
    time: TimeColumns,
    labels: list[SampledColumn],
    tag: SampledColumn | None,
    values: list[SampledColumn],
) -> list[SampledColumn]:
    """The columns that, over the whole file, name series which run side by side."""
    if not labels or not values:
        return []
    texts = {*time.texts, *(column.index for column in (*labels, tag) if column)}
    cells = grid.read({values[0].index, *time.numbers}, texts)
    rows = TimedRows(
        read_times(grid, cells, time).seconds,
        grid.numbers(values[0].index, cells[values[0].index]),
        cells[tag.index].distinct()[0] if tag else None,
    )
    return [label for label in labels if rows.run_side_by_side(cells[label.index].distinct()[0])]


def _companions(rest: list[SampledColumn], name: re.Pattern[str]) -> dict[int, re.Match[str]]:
    """Columns such as "Quality" and "head_unit", which speak of other columns."""
    known = {"", *(key for column in rest for key in (column.key, folded(column.name)))}
    matches = ((column.index, name.fullmatch(column.key)) for column in rest)
    return {index: match for index, match in matches if match and match["tag"] in known}


def _by_column(grid: Grid, rest: list[SampledColumn], times: list[TimeColumns]) -> LogLayout:
    flags, units = _companions(rest, FLAG_NAME), _companions(rest, UNIT_NAME)
    cells = grid.read([], [*flags, *units]) if flags or units else {}
    flags = {i: match for i, match in flags.items() if holds_flags(match, cells[i])}
    units = {i: m for i, m in units.items() if m["tag"] or any(map(is_unit, cells[i].words()[1]))}
    rest = [column for column in rest if column.index not in flags | units]
    indexes = {column.index for column in rest}
    # Of two times side by side, such as local and UTC, the first serves.
    times = [
        time
        for before, time in zip([None, *times], times, strict=False)
        if before is None or indexes & set(range(before.main, time.main))
    ]
    times_follow = min(indexes, default=0) < times[0].main and max(indexes) < times[-1].main
    values = []
    for column in rest:
        if times_follow:
            time = next(time for time in times if time.main > column.index)
        else:
            time = next((time for time in times[::-1] if time.main < column.index), times[0])
        flag = _companion(column, flags, for_all=len(flags) == len(times) == 1)
        unit = _companion(column, units, for_all=len(rest) == 1)
        name = column.name
        if len(times) > 1 and (not name or column.key in _VALUE_NAMES):
            name = grid.names[time.main]
        if name:
            values.append(ValueColumn(name, column.index, time, flag, unit))
    if not values:
        raise UserError(f"{grid.path}: no column of values has a name. Add names above the data.")
    return LogLayout(values)


def _companion(of: SampledColumn, among: dict[int, re.Match[str]], for_all: bool) -> int | None:
    own = (i for i, m in among.items() if m["tag"] and m["tag"] in (of.key, folded(of.name)))
    bare = (i for i, m in among.items() if not m["tag"] and (for_all or i == of.index + 1))
    return next(own, next(bare, None))
