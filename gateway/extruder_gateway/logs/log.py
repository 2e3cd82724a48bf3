"""A log as tags with times and values."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import CellError, is_moment, plain
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.layout import ValueColumn, find_layout
from extruder_gateway.logs.logged_tag import LoggedTag
from extruder_gateway.logs.names import find_name, require_name
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.spool import Spool, SpooledArray
from extruder_gateway.logs.times.parsing import from_texts
from extruder_gateway.logs.times.row_times import read_times
from extruder_gateway.logs.times.sorting import in_order, spread_over_minutes
from extruder_gateway.logs.values import Values
from extruder_gateway.text import counted, quoted
from extruder_models.arrays import Flags, Floats, Indices


class Log:
    def __init__(self, grid: Grid, wanted: Collection[str] | None) -> None:
        self._grid, self._wanted, self.path, self.options = grid, wanted, grid.path, grid.options
        self.tags: dict[str, LoggedTag] = {}
        self.texts: dict[str, SpooledArray] = {}
        """Columns of a wide log that hold words."""
        self.rows_s: Floats | None = None
        """The time of each row of a wide log."""
        self.spool = Spool()
        layout = find_layout(grid)
        columns = layout.values
        if layout.tag_names is None:
            columns = _numbered(columns) if wanted is None else columns
            chosen = self._choose([column.name for column in columns])
            columns = [column for column in columns if column.name in chosen]
        self._read_cells(columns or layout.values[:1], layout.tag_names)
        if layout.tag_names is not None:
            self.form = "long form, a row for each sample"
            self._gather_long(columns[0], self._cells[layout.tag_names])
        elif len({column.time for column in layout.values}) == 1:
            self.form = "wide form, a column for each tag"
            self._gather_wide(columns)
        else:
            self.form = "a time column for each tag"
            filled = [(c, np.flatnonzero(self._cells[c.column].filled)) for c in columns]
            for column, (rows, time_s) in zip(columns, self._in_order(filled), strict=True):
                values = self._values(column)
                self.tags[column.name] = values.samples(column.name, rows, time_s, self.spool)
        self.notes = list(dict.fromkeys(grid.notes))
        del self._grid, self._cells, self._times, self._has_time

    @cached_property
    def time_s(self) -> Floats:
        """A wide log's rows; otherwise every time at which a tag that was read has a sample."""
        if self.rows_s is not None:
            return self.rows_s
        return np.unique(np.concatenate([[], *(tag.time_s for tag in self.tags.values())]))

    def find(self, name: str) -> str | None:
        return find_name(self.path, name, self.names)

    def require(self, name: str, remedy: str = "") -> str:
        return require_name(self.path, name, self.names, remedy)

    def column(self, name: str, doubted_too: bool = False) -> Floats:
        """A tag's values on `time_s`, NaN where it has none."""
        samples = self.tags.get(self.require(name))
        if samples is None:
            return np.full(len(self.time_s), np.nan)
        if doubted_too and samples.doubted is not None:
            samples = replace(samples, valid=samples.doubted)
        if self.rows_s is not None:
            return samples.values
        return samples.at(self.time_s, self.options.hold)

    def text(self, name: str) -> NDArray[np.object_]:
        """A column of words on `time_s`, "" where it has none."""
        words = self.texts.get(self.require(name))
        return words[:] if words else np.full(len(self.time_s), "", dtype=object)

    def iso(self, time_s: Floats) -> list[str]:
        return self.clock.iso(time_s)

    def parse_time(self, text: str) -> float:
        """A time as `iso` shows them. Without a date, it is on the log's first day."""
        first = self.iso(self.time_s[:1])[0]
        dated = text if not is_moment(f"{first[:10]} {text}") else f"{first[:10]} {text}"
        try:
            found = from_texts(FileColumn.of(pd.Series([dated])), self.options.date_order)
        except CellError as error:
            raise UserError(str(error)) from error
        if np.isnan(found.seconds[0]):
            raise UserError(f"{quoted(text)} is not a time. Write it like {first}.")
        return float((found.seconds if found.is_utc else self.clock.steady(found.seconds))[0])

    def _choose(self, names: list[str]) -> set[str | None]:
        self.names = names
        """Every tag in the file, read or not."""
        return set(names if self._wanted is None else map(self.find, self._wanted))

    def _read_cells(self, columns: list[ValueColumn], tag_names: int | None) -> None:
        numbers = {i for c in columns for i in (c.column, *c.time.numbers)}
        texts = {i for c in columns for i in (tag_names, c.flag, c.unit, *c.time.texts)}
        if tag_names is None:
            texts |= {column.column for column in columns if self._holds_words(column)}
        self._cells = self._grid.read(numbers, {index for index in texts if index is not None})
        times = dict.fromkeys(column.time for column in columns)
        self._times = {time: read_times(self._grid, self._cells, time) for time in times}
        self._has_time = {time: ~np.isnan(found.seconds) for time, found in self._times.items()}
        self._grid.notes += [found.note for found in self._times.values() if found.note]
        if len({found.is_utc for found in self._times.values()}) > 1:
            raise UserError(
                f"{self.path}: some time columns have a time zone and others none. "
                "Write all times alike."
            )

    def _gather_wide(self, columns: list[ValueColumn]) -> None:
        [(time, has_time)], notes = self._has_time.items(), self._grid.notes
        any_tag = ValueColumn("", time.main, time)
        [(rows, time_s)] = self._in_order([(any_tag, np.arange(len(has_time)))])
        self._times.clear()
        if (spread := spread_over_minutes(time_s)) is not None:
            time_s = spread
            notes.append("Times have no seconds. Rows were spread evenly over each minute.")
        if repeats := int(np.sum(np.diff(time_s) == 0)):
            notes.append(f"{counted(repeats, 'row')} had the time of the row before.")
        self.rows_s = time_s
        for column in columns:
            self._gather_column(column, rows, time_s)

    def _gather_column(self, column: ValueColumn, rows: Indices, time_s: Floats) -> None:
        cells = self._cells[column.column]
        source = _held(rows, cells.filled) if self.options.hold else rows
        values = None if self._holds_words(column) else self._values(column)
        del self._cells[column.column]
        if values and not np.isnan(values.doubted)[rows].all():
            self.tags[column.name] = values.samples(column.name, source, time_s, self.spool)
        elif cells.filled.any():
            codes, words = cells.words()
            texts = np.array([*words, ""], dtype=object)
            self.texts[column.name] = SpooledArray(self.spool, texts, codes[source])

    def _gather_long(self, column: ValueColumn, names: FileColumn) -> None:
        rows_of = _rows_by_tag(names, self._times[column.time].seconds)
        chosen, values = self._choose(list(rows_of)), self._values(column)
        tags = [(replace(column, name=n), rows) for n, rows in rows_of.items() if n in chosen]
        for (tag, _), (rows, time_s) in zip(tags, self._in_order(tags), strict=True):
            self.tags[tag.name] = values.samples(tag.name, rows, time_s, self.spool)

    def _holds_words(self, column: ValueColumn) -> bool:
        return any(find_name(self.path, name, [column.name]) for name in self.options.as_words)

    def _values(self, column: ValueColumn) -> Values:
        return Values(self._grid, self._cells, column, self._has_time[column.time])

    def _in_order(self, tags: list[tuple[ValueColumn, Indices]]) -> list[tuple[Indices, Floats]]:
        is_utc = any(found.is_utc for found in self._times.values())
        timed = ((self._times[column.time].seconds, rows) for column, rows in tags)
        self.clock, ordered = in_order(self._grid, timed, is_utc)
        return ordered


def _held(rows: Indices, filled: Flags) -> Indices:
    """For each of the rows, the latest whose cell is filled."""
    latest = np.arange(len(rows), dtype=np.int32) * filled[rows]
    return rows[np.maximum.accumulate(latest, out=latest)]


def _rows_by_tag(names: FileColumn, seconds: Floats) -> dict[str, Indices]:
    """Two spellings of a name are one tag, unless both have a sample at the same time."""
    codes, words = names.words(among=~np.isnan(seconds))
    by_code = pd.Series(codes).groupby(codes).indices
    rows_of: dict[str, Indices] = {}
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


def _numbered(columns: list[ValueColumn]) -> list[ValueColumn]:
    counts = Counter(column.name for column in columns)
    return [
        replace(c, name=f"{c.name} (column {c.column + 1})") if counts[c.name] > 1 else c
        for c in columns
    ]


def read_log(
    path: Path, options: ReadOptions | None = None, wanted: Collection[str] | None = None
) -> Log:
    """Reads the tags that `wanted` names and the file has, or all of them."""
    return Log(Grid(path, options or ReadOptions(), is_log=True), wanted)
