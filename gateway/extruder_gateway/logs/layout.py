"""Which columns hold times, values and flags: wide form, long form, or a time for each tag."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from extruder_gateway.config.spelling import folded, quoted
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import MIDNIGHT, MOMENT, is_moment, is_number, plain
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.names import TIME_NAME, split_unit
from extruder_gateway.logs.validity import FLAG_NAME, holds_flags

_TAG_NAMES = {
    *("tag", "tagname", "tagpath", "tagid", "varname", "variable", "variablename", "name"),
    *("signal", "signalname", "item", "point", "pointname", "sensor", "parameter", "channel"),
    *("metric", "field", "nodeid", "messstelle"),
}
_VALUE_NAMES = {"value", "varvalue", "tagvalue", "val", "reading", "wert", "messwert", "valeur"}
_UNIT_NAMES = {"unit", "units", "uom", "engunits", "einheit", "unité"}
_UNIX_OR_SPREADSHEET_TIME = re.compile(r"[12]\d{9}(\d{3})*([.,]\d+)?|[345]\d{4}[.,]\d{4,}")


class Content(Enum):
    EMPTY = auto()
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    DATE_AND_CLOCK = auto()


@dataclass(frozen=True)
class TimeColumns:
    main: int
    is_numeric: bool
    unit: str | None = None
    date: int | None = None
    """Where the date has a column of its own."""
    witness: int | None = None
    """The same times as numbers."""


@dataclass(frozen=True)
class ValueColumn:
    name: str
    column: int
    time: TimeColumns
    flag: int | None = None


@dataclass(frozen=True)
class Layout:
    values: list[ValueColumn]
    tag_names: int | None = None
    """In long form, the column that names each row's tag."""
    tag_units: int | None = None

    @property
    def is_wide(self) -> bool:
        return self.tag_names is None and len({value.time for value in self.values}) == 1


@dataclass
class _Column:
    index: int
    name: str
    cells: list[str]
    key: str = field(init=False)
    content: Content = field(init=False)

    def __post_init__(self) -> None:
        self.key = folded(split_unit(self.name)[0])
        spaced = self.cells[:: len(self.cells) // 30 + 1]
        moments = [MOMENT.fullmatch(plain(cell)) for cell in spaced if is_moment(cell)]
        if not spaced:
            self.content = Content.EMPTY
        elif 2 * len(moments) < len(spaced):
            self.content = Content.NUMBER if any(map(is_number, spaced)) else Content.TEXT
        elif not any(match and match["date"] for match in moments):
            self.content = Content.CLOCK
        elif not any(m and m["clock"] and not MIDNIGHT.search(m[0]) for m in moments):
            self.content = Content.DATE
        else:
            self.content = Content.DATE_AND_CLOCK

    @property
    def is_numeric_time(self) -> bool:
        is_named = TIME_NAME.fullmatch(self.key) is not None
        return self.content is Content.NUMBER and (
            is_named or (self.index == 0 and self.counts_since_1970)
        )

    @property
    def is_named_in_letters(self) -> bool:
        match = TIME_NAME.fullmatch(self.key)
        return match is not None and match["letters"] is not None

    @property
    def counts_since_1970(self) -> bool:
        return _UNIX_OR_SPREADSHEET_TIME.fullmatch(self.cells[-1]) is not None


def find_layout(grid: Grid) -> Layout:
    columns = [
        _Column(index, name, [row[index] for row in grid.sample if row[index]])
        for index, name in enumerate(grid.names)
    ]
    times = _time_columns(grid, columns)
    taken = {index for time in times for index in (time.main, time.date, time.witness)}
    rest = [c for c in columns if c.index not in taken and (c.name or c.cells)]
    if not rest:
        raise UserError(f"{grid.path}: the file has times and no values. Export it again.")
    return _long_form(rest, times[0], columns[times[0].main]) or _by_column(grid, rest, times)


def _time_columns(grid: Grid, columns: list[_Column]) -> list[TimeColumns]:
    def holding(content: Content) -> list[_Column]:
        return [column for column in columns if column.content is content]

    numeric = [column for column in columns if column.is_numeric_time]
    # "T" may as well be a temperature.
    numeric = [c for c in numeric if not c.is_named_in_letters or c.counts_since_1970] or (
        [] if holding(Content.DATE_AND_CLOCK) or holding(Content.CLOCK) else numeric
    )
    stamps, clocks = holding(Content.DATE_AND_CLOCK), holding(Content.CLOCK)
    days = [column for column in numeric if column.key in ("date", "datum", "fecha")]
    dates = holding(Content.DATE) + days
    # A stamp under a name such as "Batch start" yields to a column that is named as the time.
    named = [c for c in stamps + clocks + numeric if TIME_NAME.fullmatch(c.key)]
    if named and not any(c in named or _varies(c) for c in stamps):
        stamps = []
    if found := stamps or clocks:
        first = next((column for column in found if column in named), found[0])
        witness = next((c.index for c in numeric if c not in days), None)

        def date_for(clock: _Column) -> int | None:
            distances = ((abs(date.index - clock.index), date.index) for date in dates)
            return None if stamps else min(distances, default=(0, None))[1]

        return [
            TimeColumns(column.index, False, date=date_for(column), witness=witness)
            for column in found
            if column is first or _varies(column) or column.key == first.key
        ]
    if dates and (fractions := [column for column in numeric if column not in dates]):
        return [TimeColumns(fractions[0].index, True, date=dates[0].index)]
    if numeric:
        alike = [column for column in numeric if column.name == numeric[0].name]
        return [TimeColumns(c.index, True, _time_unit(grid, c)) for c in alike]
    if len(columns) > 2 and {column.name for column in columns[:-1:2]} == {"Name"}:
        # TwinCAT Scope heads each tag's milliseconds so.
        return [TimeColumns(column.index, True, "ms") for column in columns[:-1:2]]
    if dates:
        return [TimeColumns(dates[0].index, False)]
    first = next((column for column in columns if TIME_NAME.fullmatch(column.key)), columns[0])
    raise UserError(
        f"{grid.path}: no column holds dates or times. Column {quoted(first.name)} starts with "
        f"{quoted(''.join(first.cells[:1]))}. Write times like 2026-03-04 06:00:00, or name a "
        'column of seconds or Unix times "time".'
    )


def _varies(column: _Column) -> bool:
    return 2 * len(set(column.cells)) > len(column.cells)


def _time_unit(grid: Grid, column: _Column) -> str | None:
    match = TIME_NAME.fullmatch(column.key)
    return (grid.units[column.index] or "").lower() or (match["unit"] if match else None)


def _long_form(rest: list[_Column], time: TimeColumns, times: _Column) -> Layout | None:
    flags = [c for c in rest if (match := FLAG_NAME.fullmatch(c.key)) and not match["tag"]]
    unit = next((c for c in rest if c.key in _UNIT_NAMES), None)
    others = [c for c in rest if c not in flags and c is not unit]
    tags = [c for c in others if c.key in _TAG_NAMES]
    numbers = [c for c in others if c.content is Content.NUMBER and c not in tags]
    values = [c for c in others if c.key in _VALUE_NAMES] or numbers
    if not tags and 3 * len(set(times.cells)) <= 2 * len(times.cells):
        tags = [c for c in others if c.content is Content.TEXT and _tells_rows_apart(c, times)]
    if not tags or len(values) != 1:
        return None
    tag = next((c for c in tags if c.content is Content.TEXT), tags[0])
    flags.sort(key=lambda c: ("opc" not in c.key, c.key.startswith(("status", "flag"))))
    value = ValueColumn(values[0].name, values[0].index, time, flags[0].index if flags else None)
    return Layout([value], tag.index, unit.index if unit else None)


def _tells_rows_apart(column: _Column, times: _Column) -> bool:
    return len(set(zip(times.cells, column.cells, strict=False))) >= 0.9 * len(times.cells)


def _by_column(grid: Grid, rest: list[_Column], times: list[TimeColumns]) -> Layout:
    flags = {
        column.index: match["tag"]
        for column in rest
        if (match := FLAG_NAME.fullmatch(column.key))
        and (not match["tag"] or any(match["tag"] == other.key for other in rest))
        and holds_flags(match, column.cells)
    }
    bare = [index for index, tag in flags.items() if not tag]
    rest = [column for column in rest if column.index not in flags]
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
        flag = next((index for index, tag in flags.items() if tag and tag == column.key), None)
        if flag is None and bare:
            for_all = len(bare) == 1 and len(times) == 1
            flag = next((i for i in bare if for_all or i == column.index + 1), None)
        name = column.name
        if len(times) > 1 and (not name or column.key in _VALUE_NAMES):
            name = grid.names[time.main]
        if name:
            values.append(ValueColumn(name, column.index, time, flag))
    if not values:
        raise UserError(f"{grid.path}: no column of values has a name. Add names above the data.")
    return Layout(values)
