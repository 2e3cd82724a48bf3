"""production.db: every line's spells, which outlast the history that they were summed from."""

import json
import zlib
from typing import Any

from extruder_gateway.core.values import LineState
from extruder_gateway.store.database import Schema
from extruder_gateway.store.production.spell import Job, Spell, Stats

# Every time zone's hours begin at a multiple of this, and so does nearly every shift.
STORED_SPELL_MS = 300_000

PRODUCTION = Schema(
    "production.db",
    migrations=(
        """
        CREATE TABLE spells (
            id INTEGER PRIMARY KEY,  -- its first cycle's number * 65536 + slot
            line TEXT, layout INTEGER, last INTEGER, start_ms INTEGER, end_ms INTEGER, rest BLOB);
        CREATE INDEX spells_by_line ON spells (line, layout, last, start_ms, end_ms)
        """,
    ),
    small_tables=(),
    large_tables=("spells",),
)


def packed(spell: Spell) -> bytes:
    """All that follows its times."""
    stats = {name: [float(f"{x:.7g}") for x in each] for name, each in spell.stats.items()}
    return zlib.compress(json.dumps([*spell[4:-1], stats], separators=(",", ":")).encode())


def unpacked(first: int, last: int, start_ms: int, end_ms: int, rest: bytes) -> Spell | None:
    """None for a damaged one."""
    try:
        fields: list[Any] = json.loads(zlib.decompress(rest))
    except (zlib.error, TypeError):
        return None
    state, (product, material, limits), alarms, *sums, stats = fields
    job = Job(product, material, tuple(map(tuple, limits)))
    stats = {name: Stats(*each) for name, each in stats.items()}
    return Spell._make(
        (first, last, start_ms, end_ms, LineState(state), job, tuple(alarms), *sums, stats)
    )
