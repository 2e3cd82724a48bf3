"""Reads stored cycles: one series by time, or whole rows in the order they were recorded."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from heapq import merge
from operator import itemgetter
from typing import Any

from extruder_gateway.core.values import Status, Value
from extruder_gateway.store.clock_errors import IN_PERIOD, Period, periods
from extruder_gateway.store.entries import Row, StoredValue, between, from_ms
from extruder_gateway.store.history_schema import SLOTS, intact, layouts_of
from extruder_gateway.store.layout import read_marks
from extruder_gateway.store.stored_line import StoredLine


def read_series(
    connection: sqlite3.Connection,
    line: StoredLine,
    name: str,
    start: datetime,
    end: datetime,
    limit: int,
    newest_first: bool,
) -> list[StoredValue]:
    layouts = {
        key: layout
        for key, layout in line.layouts.items()
        if name in layout.positions or name in layout.signals
    }
    points: list[StoredValue] = []
    if not layouts or limit <= 0:
        return points
    order = "DESC" if newest_first else "ASC"
    query = f"{line.rows} WHERE {IN_PERIOD} ORDER BY time_ms {order}"

    def rows_of(period: Period) -> Iterator[Any]:
        rows = connection.execute(query, period.within(**between(start, end)))
        return ((ms + period.shift_ms, *rest) for _, ms, *rest in intact(rows, layouts))

    found = map(rows_of, periods(connection))
    for time_ms, key, packed, marks, _ in merge(*found, key=itemgetter(0), reverse=newest_first):
        layout = layouts[key]
        numbers = layout.unpack(packed)
        if name in layout.positions:
            value = layout.value(layout.positions[name], numbers, read_marks(marks))
        else:
            reading = layout.reading(name, numbers)
            value = Value(reading, Status.BadNoCommunication if reading is None else Status.Good)
        points.append(StoredValue(from_ms(time_ms), value))
        if len(points) == limit:
            break
    return points


def read_rows_after(connection: sqlite3.Connection, after: int, cycles: int) -> list[Row]:
    layouts = layouts_of(connection, None)
    query = f"""
        SELECT number, time_ms, layout, numbers, marks, checksum
        FROM (SELECT * FROM cycles WHERE number > ? ORDER BY number LIMIT ?)
        CROSS JOIN readings ON id >= number * {SLOTS} AND id < (number + 1) * {SLOTS}
        ORDER BY number, id"""
    rows: list[Row] = []
    # Cycles whose rows were lost to damage must not look like the end of the history.
    while not rows and (stored := connection.execute(query, (after, cycles)).fetchall()):
        after = stored[-1][0]
        for number, time_ms, key, packed, packed_marks, _ in intact(stored, layouts):
            layout, marks = layouts[key], read_marks(packed_marks)
            numbers, outputs, time = layout.unpack(packed), layout.outputs, from_ms(time_ms)
            values = [layout.value(index, numbers, marks) for index in range(len(outputs))]
            readings = {name: layout.reading(name, numbers) for name in layout.signals}
            rows.append(Row(number, time, layout.line, marks.simulated, outputs, values, readings))
    return rows
