"""The tables of history.db.

Rows are keyed by the cycle's number and the line's slot, never by the wall clock. So every write
is an append however many lines there are, and a clock that steps disturbs nothing.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from extruder_gateway.store.database import Schema
from extruder_gateway.store.layout import RowLayout, checksum, read_layout

SLOTS = 65536

HISTORY = Schema(
    "history.db",
    migrations=(
        """
        CREATE TABLE layouts (
            key INTEGER PRIMARY KEY, line TEXT NOT NULL, slot INTEGER NOT NULL, text TEXT NOT NULL);
        CREATE INDEX layouts_by_line ON layouts (line);
        CREATE TABLE cycles (number INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL);
        CREATE INDEX cycles_by_time ON cycles (time_ms);
        CREATE TABLE readings (
            id INTEGER PRIMARY KEY,  -- number * 65536 + slot
            layout INTEGER NOT NULL, numbers BLOB NOT NULL, marks BLOB NOT NULL, checksum INTEGER);
        CREATE TABLE spans (  -- up to a minute of cycles with no step of the clock or new layout
            number INTEGER PRIMARY KEY, last_number INTEGER NOT NULL, time_ms INTEGER NOT NULL);
        CREATE INDEX spans_by_time ON spans (time_ms);
        CREATE TABLE extremes (
            id INTEGER PRIMARY KEY,  -- the span's number * 65536 + slot
            layout INTEGER NOT NULL, low BLOB NOT NULL, high BLOB NOT NULL, checksum INTEGER)
        """,
    ),
    small_tables=("layouts",),
    large_tables=("cycles", "spans", "extremes", "readings"),
)


def layouts_of(connection: sqlite3.Connection, line: str | None) -> dict[int, RowLayout]:
    """By key. None stands for every line."""
    where, parameters = ("", ()) if line is None else ("WHERE line = ?", (line,))
    layouts = {}
    for key, text in connection.execute(f"SELECT key, text FROM layouts {where}", parameters):
        # A damaged layout costs its own rows only.
        with suppress(ValueError, KeyError, TypeError):
            layouts[key] = read_layout(text)
    return {key: layout for key, layout in layouts.items() if layout.key == key}


def intact(rows: Iterable[Any], layouts: dict[int, RowLayout]) -> Iterator[Any]:
    """Of rows that end in layout, two blobs and checksum, those that are as they were written."""
    for row in rows:
        key, first, second, expected = row[-4:]
        if (
            key in layouts
            and type(first) is type(second) is bytes
            and checksum(first, second) == expected
        ):
            yield row
