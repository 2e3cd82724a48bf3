"""Reads alarms, samples and the audit record, newest first."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.store.clock_errors import Period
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
    skip: int = 0
    wrong_clock: Sequence[Period] = ()
    """Times in these are put right, as the history's are."""


class StoredSample(NamedTuple):
    number: int
    entry: SampleEntry
    is_superseded: bool
    """The line's state was lost since, and its samples are counted anew."""


class Author(NamedTuple):
    user: str
    time: datetime


def read_alarms(connection: sqlite3.Connection, selection: Selection) -> list[AlarmEntry]:
    return _alarms(connection, selection, "TRUE")


def read_failures(connection: sqlite3.Connection, selection: Selection) -> list[AlarmEntry]:
    failures = f"change = 'raised' AND alarm GLOB '{AlarmKind.TransducerFailed}:*'"
    return _alarms(connection, selection, failures)


def read_audit(connection: sqlite3.Connection, selection: Selection) -> list[AuditEntry]:
    return read_actions(connection, selection, None)


def read_actions(
    connection: sqlite3.Connection, selection: Selection, actions: Sequence[str] | None
) -> list[AuditEntry]:
    columns = """user, action, old, new, note, parameters FROM audit
        WHERE (:actions IS NULL OR action IN (SELECT value FROM json_each(:actions))) AND"""
    wanted = None if actions is None else json.dumps(actions)
    rows = _select(connection, columns, selection, actions=wanted)
    return [AuditEntry(from_ms(time_ms), *rest) for time_ms, *rest in rows]


def read_samples(connection: sqlite3.Connection, selection: Selection) -> list[SampleEntry]:
    return [stored.entry for stored in read_stored_samples(connection, selection)]


def read_stored_samples(connection: sqlite3.Connection, selection: Selection) -> list[StoredSample]:
    columns = (
        "id, number, user, sample, undone, simulated FROM samples WHERE sample IS NOT NULL AND"
    )
    last_restart = """SELECT coalesce(max(id), 0) FROM (
        SELECT id, number <= lag(number) OVER (ORDER BY id) AS anew FROM samples WHERE line = ?)
        WHERE anew"""
    (counted_from,) = connection.execute(last_restart, (selection.line,)).fetchone()
    stored = []
    for ms, line, id_, number, user, text, undone, simulated in _select(
        connection, columns, selection
    ):
        sample = SAMPLE_JSON.validate_json(text)
        entry = SampleEntry(from_ms(ms), line, user, sample, bool(undone), bool(simulated))
        stored.append(StoredSample(number, entry, id_ < counted_from))
    return stored


def read_authors(connection: sqlite3.Connection, line: str, first: int) -> dict[int, Author]:
    """Who entered each sample or measured length from number `first` on, and when."""
    query = "SELECT number, user, time_ms FROM samples WHERE line = ? AND number >= ? ORDER BY id"
    rows = connection.execute(query, (line, first))
    return {number: Author(user, from_ms(time_ms)) for number, user, time_ms in rows}


def _alarms(connection: sqlite3.Connection, selection: Selection, where: str) -> list[AlarmEntry]:
    rows = _select(connection, f"alarm, change, message FROM alarms WHERE {where} AND", selection)
    return [AlarmEntry(from_ms(time_ms), *rest) for time_ms, *rest in rows]


def _select(
    connection: sqlite3.Connection, columns: str, selection: Selection, **more: object
) -> sqlite3.Cursor:
    names = json.dumps([selection.line, *selection.earlier_names, EVERY_LINE])
    shifts = (
        f"WHEN cycle BETWEEN {first:d} AND {last:d} THEN {shift_ms:d}"
        for first, last, shift_ms in selection.wrong_clock
    )
    true_ms = f"time_ms + CASE WHEN FALSE THEN 0 {' '.join(shifts)} ELSE 0 END"
    return connection.execute(
        f"""SELECT {true_ms} AS true_ms, line, {columns}
        (:line IS NULL OR line IN (SELECT value FROM json_each(:names)))
        AND true_ms BETWEEN :start AND :end ORDER BY id DESC LIMIT :limit OFFSET :skip""",
        {
            **between(selection.start, selection.end),
            **more,
            "line": selection.line,
            "names": names,
            "limit": selection.limit,
            "skip": selection.skip,
        },
    )
