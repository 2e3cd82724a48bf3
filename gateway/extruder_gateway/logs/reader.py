"""Gathers each tag's samples from a file's cells, in order of time."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extruder_gateway.config.spelling import counted, quoted
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import Cells, as_text
from extruder_gateway.logs.clock import Rows
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.layout import ValueColumn, find_layout
from extruder_gateway.logs.names import find_name, split_unit
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.ordering import in_order, spread_over_minutes
from extruder_gateway.logs.samples import Samples
from extruder_gateway.logs.timeline import read_times
from extruder_gateway.logs.validity import valid_rows
from extruder_gateway.logs.words import rows_by_tag, without_unit, words_in
from extruder_models.network import Floats


class LogReader:
    def __init__(self, path: Path, options: ReadOptions, wanted: Collection[str] | None) -> None:
        self._grid = grid = Grid(path, options, is_log=True)
        self._options, self._wanted = options, wanted
        self._layout = layout = find_layout(grid)
        self.notes = grid.notes
        self.tags: dict[str, Samples] = {}
        self.texts: dict[str, NDArray[np.object_]] = {}
        self.rows_s: Floats | None = None
        columns = layout.values
        if layout.tag_names is None:
            if wanted is None:
                columns = _numbered(columns)
            self.names = [column.name for column in columns]
            chosen = self._chosen()
            columns = [column for column in columns if column.name in chosen]
        self._read_cells(columns)
        if layout.tag_names is not None:
            self.form = "long form, a row for each sample"
            self._gather_long(columns[0], self._cells[layout.tag_names])
        elif layout.is_wide:
            self.form = "wide form, a column for each tag"
            self._gather_wide(columns)
        else:
            self.form = "a time column for each tag"
            self._gather_pairs(columns)

    def _chosen(self) -> set[str | None]:
        if self._wanted is None:
            return set(self.names)
        return {find_name(self._grid.path, name, self.names) for name in self._wanted}

    def _read_cells(self, columns: list[ValueColumn]) -> None:
        times = list(dict.fromkeys(column.time for column in columns or self._layout.values[:1]))
        numbers = {column.column for column in columns}
        numbers |= {time.main for time in times if time.is_numeric}
        numbers |= {time.witness for time in times if time.witness is not None}
        texts = {self._layout.tag_names, self._layout.tag_units}
        texts |= {column.flag for column in columns} | {time.date for time in times}
        texts |= {time.main for time in times if not time.is_numeric}
        self._cells = self._grid.read(numbers, {index for index in texts if index is not None})
        order = self._options.date_order
        self._times = {time: read_times(self._grid, self._cells, time, order) for time in times}
        self.notes += [found.note for found in self._times.values() if found.note]
        if len({found.is_utc for found in self._times.values()}) > 1:
            raise UserError(
                f"{self._grid.path}: some time columns have a time zone and others none. "
                "Write all times alike."
            )

    def _gather_wide(self, columns: list[ValueColumn]) -> None:
        [found] = self._times.values()
        [(rows, time_s)] = self._in_order([(found.seconds, np.arange(len(found.seconds)))])
        if (spread := spread_over_minutes(time_s)) is not None:
            time_s = spread
            self.notes.append("Times have no seconds. Rows were spread evenly over each minute.")
        if repeats := int(np.sum(np.diff(time_s) == 0)):
            self.notes.append(f"{counted(repeats, 'row')} had the time of the row before.")
        self.rows_s = time_s
        for column in columns:
            cells = self._cells[column.column]
            values = self._values(column)[rows]
            del self._cells[column.column]
            source = np.arange(len(rows))
            if self._options.hold:
                source = np.maximum.accumulate(np.where(cells.notna().to_numpy()[rows], source, 0))
            if not np.isnan(values).all():
                unit = self._grid.units[column.column]
                self.tags[column.name] = Samples(time_s, values[source], unit)
            elif cells.notna().any():
                codes, words = words_in(cells)
                self.texts[column.name] = np.array([*words, ""], dtype=object)[codes[rows][source]]

    def _gather_pairs(self, columns: list[ValueColumn]) -> None:
        filled = [
            (self._times[column.time].seconds, np.flatnonzero(self._cells[column.column].notna()))
            for column in columns
        ]
        for column, (rows, time_s) in zip(columns, self._in_order(filled), strict=True):
            values = self._values(column)[rows]
            self.tags[column.name] = Samples(time_s, values, self._grid.units[column.column])

    def _gather_long(self, column: ValueColumn, names: Cells) -> None:
        seconds = self._times[column.time].seconds
        rows_of = rows_by_tag(names, seconds)
        self.names = list(rows_of)
        chosen = self._chosen()
        rows_of = {name: rows for name, rows in rows_of.items() if name in chosen}
        values = self._values(column)
        ordered = self._in_order((seconds, rows) for rows in rows_of.values())
        for name, (rows, time_s) in zip(rows_of, ordered, strict=True):
            unit = (
                self._stated_unit(name, rows)
                or split_unit(name)[1]
                or self._grid.units[column.column]
            )
            self.tags[name] = Samples(time_s, values[rows], unit)

    def _stated_unit(self, tag: str, rows: Rows) -> str | None:
        if self._layout.tag_units is None:
            return None
        _, words = words_in(self._cells[self._layout.tag_units].iloc[rows])
        units = list({word.casefold(): word for word in words if word}.values())
        if len(units) > 1:
            raise UserError(
                f"{self._grid.path}: {quoted(tag)} is in {quoted(units[0])} and in "
                f"{quoted(units[1])}. Split the file where its unit changes."
            )
        return units[0] if units else None

    def _values(self, column: ValueColumn) -> Floats:
        cells = self._cells[column.column]
        values = self._grid.numbers(column.column, cells)
        if np.isnan(values).all() and (split := without_unit(cells)):
            cells, self._grid.units[column.column] = split
            values = self._grid.numbers(column.column, cells)
        has_time = ~np.isnan(self._times[column.time].seconds)
        timeless = ~np.isnan(values) & self._cells[column.time.main].isna().to_numpy()
        if timeless.any():
            self.notes.append(
                f"Left out values that have no time, the first on line {cells.index[timeless][0]}."
            )
        unread = cells[np.isnan(values) & cells.notna().to_numpy() & has_time]
        if len(unread) and not np.isnan(values).all():
            self.notes.append(
                f"{quoted(column.name)}: {counted(len(unread), 'cell')} had no number, and so no "
                f"value: the first is {quoted(as_text(unread.iloc[0]))} on line {unread.index[0]}."
            )
        if column.flag is not None:
            name = self._grid.names[column.flag]
            with self._grid.blaming(column.flag):
                invalid = ~valid_rows(name, self._cells[column.flag]) & has_time
            values[invalid] = np.nan
            if invalid.any():
                self.notes.append(
                    f"{quoted(name)} marks {counted(invalid.sum(), 'row')} as invalid."
                )
        return values

    def _in_order(self, tags: Iterable[tuple[Floats, Rows]]) -> list[tuple[Rows, Floats]]:
        is_utc = any(found.is_utc for found in self._times.values())
        self.clock, ordered = in_order(self._grid, tags, is_utc, self._options.timezone)
        return ordered


def _numbered(columns: list[ValueColumn]) -> list[ValueColumn]:
    counts = Counter(column.name for column in columns)
    return [
        replace(c, name=f"{c.name} (column {c.column + 1})") if counts[c.name] > 1 else c
        for c in columns
    ]
