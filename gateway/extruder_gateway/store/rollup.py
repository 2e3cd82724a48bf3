"""Keeps each minute's lowest and highest values, so that a long trend has its peaks."""

import sqlite3
from collections import defaultdict

import numpy as np

from extruder_gateway.store.database import insert
from extruder_gateway.store.history_schema import SLOTS, intact, layouts_of
from extruder_gateway.store.layout import checksum

SPAN_CYCLES = 60
# A span ends early at a restart or a step of the clock, so that it covers no more than this.
LONGEST_SPAN_MS = 65_000
# Bounds one turn of the writer while it catches up.
ROWS_PER_TURN = 20_000


def last_rolled_up(connection: sqlite3.Connection) -> int:
    row = connection.execute("SELECT last_number FROM spans ORDER BY number DESC").fetchone()
    return 0 if row is None else int(row[0])


def roll_up(connection: sqlite3.Connection) -> bool:
    """Works from the stored rows, so a crash loses no peak. True when nothing is left to do."""
    layouts = layouts_of(connection, None)
    done = 0
    while done < ROWS_PER_TURN:
        span = _next_span(connection)
        if span is None:
            return True
        first, last, _ = span
        query = "SELECT * FROM readings WHERE id >= ? AND id < ?"
        rows = connection.execute(query, (first * SLOTS, (last + 1) * SLOTS))
        # A reload may change a line's layout within the span. Each then gets a span of its own.
        by_slot: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        keys: dict[int, int] = {}
        for row_id, key, numbers, _, _ in intact(rows, layouts):
            number, slot = divmod(row_id, SLOTS)
            if keys.setdefault(slot, key) != key:
                last = number - 1
                break
            by_slot[slot].append((number, numbers))
        extremes = []
        for slot, stored in by_slot.items():
            if kept := [numbers for number, numbers in stored if number <= last]:
                matrix = layouts[keys[slot]].matrix(kept)
                low, high = (_singles(pick.reduce(matrix)) for pick in (np.fmin, np.fmax))
                extremes.append((first * SLOTS + slot, keys[slot], low, high, checksum(low, high)))
        insert(connection, "REPLACE", "extremes", extremes)
        insert(connection, "REPLACE", "spans", [(first, last, span[2])])
        done += SPAN_CYCLES * max(len(by_slot), 1)
    return False


def _next_span(connection: sqlite3.Connection) -> tuple[int, int, int] | None:
    query = "SELECT number, time_ms FROM cycles WHERE number > ? ORDER BY number LIMIT ?"
    cycles = connection.execute(query, (last_rolled_up(connection), SPAN_CYCLES + 1)).fetchall()
    for index in range(1, len(cycles)):
        (first, start_ms), (last, last_ms) = cycles[0], cycles[index - 1]
        if index == SPAN_CYCLES or not last_ms <= cycles[index][1] <= start_ms + LONGEST_SPAN_MS:
            return first, last, start_ms
    return None


def _singles(numbers: np.ndarray) -> bytes:
    with np.errstate(over="ignore"):
        return numbers.astype("<f4").tobytes()
