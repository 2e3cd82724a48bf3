"""Deletes the oldest history, by age, by size, and before it would fill the disk."""

import shutil
import sqlite3
import time
from pathlib import Path

from extruder_gateway.config.files import MEGABYTE
from extruder_gateway.config.history import HistoryConfig
from extruder_gateway.store.history_schema import SLOTS

CYCLES_PER_DAY = 86_400
# Left free for the audit record, the saved state and the rest of the PC.
RESERVE_BYTES = 100 * MEGABYTE
# Kept free inside a file that must not grow, for the rows until the next pruning.
HEADROOM = 0.02
SLICE_S = 0.2
PAGES_RELEASED_PER_TURN = 2000


def shortage(path: Path) -> str | None:
    try:
        if shutil.disk_usage(path.parent).free >= RESERVE_BYTES:
            return None
    except OSError as error:
        return f"{path.parent}: {error.strerror}. Check the disk."
    return (
        f"The disk of {path.parent} has under {RESERVE_BYTES // MEGABYTE} MB free, so the oldest "
        "history may be deleted early. Free some space, or lower history.max_size_mb."
    )


def prune(connection: sqlite3.Connection, path: Path, limits: HistoryConfig) -> bool:
    """Age is counted in cycles, so that a wrong clock cannot wipe the history. True when done."""
    deadline_s = time.monotonic() + SLICE_S
    newest = connection.execute("SELECT coalesce(max(number), 0) FROM cycles").fetchone()[0]
    page_bytes, pages = _pragma(connection, "page_size"), _pragma(connection, "page_count")
    most_pages = allowed_pages = limits.max_size_mb * MEGABYTE / page_bytes
    if shortage(path):
        # Stop growing, but give up nothing for the sake of whatever else fills the disk.
        allowed_pages = min(most_pages, max(pages, RESERVE_BYTES / page_bytes))
    while span := connection.execute("SELECT last_number FROM spans ORDER BY number").fetchone():
        used_pages = pages - _pragma(connection, "freelist_count")
        too_old = newest - span[0] > limits.days * CYCLES_PER_DAY
        if not too_old and used_pages <= allowed_pages * (1 - HEADROOM):
            break
        if time.monotonic() > deadline_s:
            return False
        for table in ("readings", "extremes"):
            connection.execute(f"DELETE FROM {table} WHERE id < ?", ((span[0] + 1) * SLOTS,))
        for table in ("cycles", "spans"):
            connection.execute(f"DELETE FROM {table} WHERE number <= ?", span)
    return _release(connection, pages, most_pages)


def _release(connection: sqlite3.Connection, pages: int, most_pages: float) -> bool:
    """Shrinks the file after a limit was lowered. Otherwise free pages are simply used again."""
    free = _pragma(connection, "freelist_count")
    surplus = min(free, int(max(pages - most_pages, free - pages / 4)))
    for _ in range(min(surplus, PAGES_RELEASED_PER_TURN)):
        connection.execute("PRAGMA incremental_vacuum(1)").fetchall()
    return surplus <= PAGES_RELEASED_PER_TURN


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])
