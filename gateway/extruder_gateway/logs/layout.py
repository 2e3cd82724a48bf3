"""Which columns hold times, values and flags: wide form, long form, or a time for each tag."""

from dataclasses import dataclass

from extruder_gateway.config.spelling import quoted
from extruder_gateway.errors import UserError
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.time_columns import (
    Content,
    SampledColumn,
    TimeColumns,
    find_time_columns,
)
from extruder_gateway.logs.validity import FLAG_NAME, holds_flags

_TAG_NAMES = {
    *("tag", "tagname", "tagpath", "tagid", "varname", "variable", "variablename", "name"),
    *("signal", "signalname", "item", "point", "pointname", "sensor", "parameter", "channel"),
    *("metric", "field", "nodeid", "messstelle"),
}
_VALUE_NAMES = {"value", "varvalue", "tagvalue", "val", "reading", "wert", "messwert", "valeur"}
_MEAN_NAMES = {"avg", "average", "mean", "mittelwert"}
_UNIT_NAMES = {"unit", "units", "uom", "engunits", "einheit", "unité"}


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


def find_layout(grid: Grid) -> Layout:
    columns = [
        SampledColumn(index, name, [row[index] for row in grid.sample if row[index]])
        for index, name in enumerate(grid.names)
    ]
    times = find_time_columns(grid, columns)
    taken = {index for time in times for index in (time.main, time.date, time.witness)}
    rest = [c for c in columns if c.index not in taken and (c.name or c.cells)]
    if not rest:
        raise UserError(f"{grid.path}: the file has times and no values. Export it again.")
    layout = _long_form(grid, rest, times[0]) or _by_column(grid, rest, times)
    keys = [
        index for index in (times[0].main, times[0].date, layout.tag_names) if index is not None
    ]
    flags = {value.flag for value in layout.values}
    for column in rest:
        is_label = column.content is Content.TEXT and column.index not in {*flags, layout.tag_units}
        if (
            is_label
            and 3 * len(set(column.cells)) <= len(column.cells)
            and _tells_rows_apart(grid, column, keys)
        ):
            raise UserError(
                f"{grid.path}: column {quoted(column.name)} tells apart rows of the same time, as "
                "if of several machines. Export each to a file of its own."
            )
    return layout


def _long_form(grid: Grid, rest: list[SampledColumn], time: TimeColumns) -> Layout | None:
    flags = [c for c in rest if (match := FLAG_NAME.fullmatch(c.key)) and not match["tag"]]
    unit = next((c for c in rest if c.key in _UNIT_NAMES), None)
    others = [c for c in rest if c not in flags and c is not unit]
    tags = [c for c in others if c.key in _TAG_NAMES]
    numbers = [c for c in others if c.content is Content.NUMBER and c not in tags]
    named = [c for c in others if c.key in _VALUE_NAMES]
    values = named or [c for c in numbers if tags and c.key in _MEAN_NAMES] or numbers
    if not tags:
        labels = [c for c in others if c.content is Content.TEXT or (named and c.key == "id")]
        tags = [c for c in labels if _tells_rows_apart(grid, c, [time.main])]
    if not tags or len(values) != 1:
        return None
    tag = next((c for c in tags if c.content is Content.TEXT), tags[0])
    flags.sort(key=lambda c: ("opc" not in c.key, c.key.startswith(("status", "flag"))))
    value = ValueColumn(values[0].name, values[0].index, time, flags[0].index if flags else None)
    return Layout([value], tag.index, unit.index if unit else None)


def _tells_rows_apart(grid: Grid, column: SampledColumn, keys: list[int]) -> bool:
    """Whether rows that are alike in the `keys` columns are many, and differ in this one."""

    def distinct(indexes: list[int]) -> float:
        return len({tuple(row[i] for i in indexes) for row in grid.sample}) / len(grid.sample)

    return distinct(keys) <= 2 / 3 and distinct([*keys, column.index]) >= 0.9


def _by_column(grid: Grid, rest: list[SampledColumn], times: list[TimeColumns]) -> Layout:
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
