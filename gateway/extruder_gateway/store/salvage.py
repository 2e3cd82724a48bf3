"""Reads what is left of a table in a damaged file, by stepping over the holes."""

import sqlite3
from collections.abc import Iterator
from typing import Any

ROWS_AT_A_TIME = 1000
_LARGEST_KEY = 2**63 - 1


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def copy_table(wreck: sqlite3.Connection, table: str) -> Iterator[list[Any]]:
    """Batches of rows, in the order of their keys."""
    after, limit = -1, ROWS_AT_A_TIME
    while after < _LARGEST_KEY:
        rows = _read(wreck, table, after, limit)
        if rows is None and limit > 1:
            limit //= 2
        elif rows is None:
            after, limit = _end_of_hole(wreck, table, after), ROWS_AT_A_TIME
        elif rows:
            yield [row[1:] for row in rows]
            after = rows[-1][0]
        else:
            return


def _end_of_hole(wreck: sqlite3.Connection, table: str, start: int) -> int:
    """Doubles the stride until a row can be read, then halves it back to the first such row."""
    bad, good = start, start + 1
    while _read(wreck, table, good, 1) is None:
        if good == _LARGEST_KEY:
            return good
        bad, good = good, min(start + 2 * (good - start), _LARGEST_KEY)
    while good - bad > 1:
        middle = (bad + good) // 2
        if _read(wreck, table, middle, 1) is None:
            bad = middle
        else:
            good = middle
    return good


def _read(wreck: sqlite3.Connection, table: str, after: int, limit: int) -> list[Any] | None:
    query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"
    try:
        rows = wreck.execute(query, (after, limit)).fetchall()
    except sqlite3.Error:
        return None
    return None if rows and rows[-1][0] <= after else rows
