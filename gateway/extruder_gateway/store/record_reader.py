"""Reads alarms, samples and the audit record, newest first."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from extruder_gateway.store.entries import (
    EVERY_LINE,
    AlarmEntry,
    AuditEntry,
    SampleEntry,
    between,
    from_ms,
)
from extruder_gateway.store.records import SAMPLE_JSON


@dataclass(frozen=True, slots=True)
class Selection:
    line: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    limit: int = -1
    earlier_names: Sequence[str] = ()


def read_alarms(connection: sqlite3.Connection, selection: Selection) -> list[AlarmEntry]:
    rows = _select(connection, "alarm, change, message FROM alarms WHERE", selection)
    return [AlarmEntry(from_ms(time_ms), *rest) for time_ms, *rest in rows]


def read_audit(connection: sqlite3.Connection, selection: Selection) -> list[AuditEntry]:
    columns = "user, action, old, new, note, parameters FROM audit WHERE"
    rows = _select(connection, columns, selection)
    return [AuditEntry(from_ms(time_ms), *rest) for time_ms, *rest in rows]


def read_samples(connection: sqlite3.Connection, selection: Selection) -> list[SampleEntry]:
    columns = "user, sample, undone, simulated FROM samples WHERE sample IS NOT NULL AND"
    return [
        SampleEntry(
            from_ms(ms),
            line,
            user,
            SAMPLE_JSON.validate_json(sample),
            bool(undone),
            bool(simulated),
        )
        for ms, line, user, sample, undone, simulated in _select(connection, columns, selection)
    ]


def _select(connection: sqlite3.Connection, columns: str, selection: Selection) -> sqlite3.Cursor:
    names = json.dumps([selection.line, *selection.earlier_names, EVERY_LINE])
    return connection.execute(
        f"""SELECT time_ms, line, {columns}
        (:line IS NULL OR line IN (SELECT value FROM json_each(:names)))
        AND time_ms BETWEEN :start AND :end ORDER BY id DESC LIMIT :limit""",
        between(selection.start, selection.end)
        | {"line": selection.line, "names": names, "limit": selection.limit},
    )
