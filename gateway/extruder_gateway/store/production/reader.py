"""A line's spells in a period: from production.db where that serves, and from the history."""

import json
import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from extruder_gateway.store.clock_errors import CYCLE_MS, JITTER_MS, Period, periods_of
from extruder_gateway.store.entries import StorageError, between
from extruder_gateway.store.history_scan import HistoryScan
from extruder_gateway.store.history_schema import HISTORY, SLOTS, layouts_of
from extruder_gateway.store.layout import RowLayout
from extruder_gateway.store.production.schema import PRODUCTION, STORED_SPELL_MS, unpacked
from extruder_gateway.store.production.spell import Spell
from extruder_gateway.store.production.summing import SpellPace, sum_up
from extruder_gateway.store.records import RECORDS
from extruder_gateway.store.stored_line import StoredLine
from extruder_gateway.store.wiring import Wiring

# Up to so many rows, about two days, are read afresh, which gives finer plots.
MOST_ROWS = 200_000
# No overpressure alarm that a reading raised is over sooner.
THINNEST_S = 30
SPELL_CHOICES_MS = (5_000, 20_000, 60_000, STORED_SPELL_MS)
ENOUGH_SPELLS = 1500
SCREEN_CHANGE = "RecordScreenChange"


class ScreenChange(NamedTuple):
    cycle: int
    note: str


class Recorded(NamedTuple):
    spells: list[Spell]
    """In the order of recording, with true times."""
    screen_changes: list[ScreenChange] | None
    """None where there is no record of them to read."""
    notes: list[str]
    slack_ms: int
    """How long after the period's start the first spell may begin, with nothing missing."""


def spell_ms_for(seconds: float) -> int:
    fitting = (ms for ms in SPELL_CHOICES_MS if 1000 * seconds / ms <= ENOUGH_SPELLS)
    return next(fitting, STORED_SPELL_MS)


def read_production(
    folder: Path,
    name: str,
    present: Mapping[str, Wiring],
    start: datetime | None,
    end: datetime | None,
) -> Recorded:
    scan = HistoryScan(folder, name, present, start, end)
    notes, slack_ms = scan.line.notes.copy(), JITTER_MS
    try:
        stored = _stored(folder, scan, between(start, end))
    except StorageError as error:
        stored = []
        notes.append(f"Only what the history still holds is reported. {error}")
    if stored and stored[0].first < (scan.oldest or math.inf) and (start or end):
        slack_ms = STORED_SPELL_MS
        notes.append(
            "The gateway keeps only five-minute sums of some or all of this period. An end of the "
            "period that lies there is moved on to a whole five minutes."
        )
    rest = list(_uncovered(scan.periods, stored))
    rows = sum(last - first + 1 for first, last in rest)
    every_s = min(max(math.ceil(rows / MOST_ROWS), 1), THINNEST_S)
    if every_s > 1:
        notes.append(
            f"Much of this history is not summed up yet, so one reading in {every_s} was taken "
            "from it, and shorter events may be missing. The running gateway catches up by itself."
        )
    pace = SpellPace(spell_ms_for(scan.cycles), every_s * CYCLE_MS)
    spells = sorted([*stored, *sum_up(scan.stretches(rest, every_s), pace)], key=lambda s: s.first)
    try:
        changes = _screen_changes(folder, scan.line, present, spells)
    except StorageError as error:
        changes = None
        notes.append(f"Screen changes are left out. {error}")
    return Recorded(spells, changes, notes, slack_ms + pace.row_ms)


def _stored(folder: Path, scan: HistoryScan, times: Mapping[str, int]) -> list[Spell]:
    if not (folder / PRODUCTION.file_name).exists():
        return []
    with HISTORY.reading(folder) as connection:
        layouts = layouts_of(connection, None)
    with PRODUCTION.reading(folder) as connection:
        reader = _SpellReader(connection, scan.line, layouts)
        may_be_older = not scan.periods or scan.periods[0].first == scan.oldest
        found = reader.older_than(scan.oldest, times) if may_be_older else []
        if scan.cycles > MOST_ROWS:
            found += [spell for period in scan.periods for spell in reader.within(period)]
    # What was salvaged after damage may overlap what was summed up again.
    spells = found[:1]
    for spell in found:
        if spell.first > spells[-1].last:
            spells.append(spell)
    return spells


class _SpellReader:
    def __init__(
        self, connection: sqlite3.Connection, line: StoredLine, layouts: Mapping[int, RowLayout]
    ) -> None:
        self._connection = connection
        # A name may have been another line's. Where the history was lost, it is all there is.
        others = [key for key in layouts if key not in line.layouts]
        self._line = {"names": json.dumps(line.names), "others": json.dumps(others)}
        self._renamed = {
            key: {
                f"{old}.Best": f"{new}.Best"
                for old, new in zip(layouts[key].signals, today.signals, strict=True)
                if old != new
            }
            for key, today in line.layouts.items()
            if key in layouts
        }

    def within(self, period: Period, start: int = -(2**62), end: int = 2**62) -> Iterator[Spell]:
        """Those that lie wholly in its cycles, and start in the range."""
        where = f"""id BETWEEN :first * {SLOTS} AND (:last + 1) * {SLOTS} AND last <= :last
            AND start_ms + :shift_ms BETWEEN :start AND :end"""
        limits = period._asdict() | {"start": start, "end": end}
        for *row, rest, key in self._select(", rest, layout", where, limits):
            if spell := unpacked(row[0], row[1], row[2], row[3], rest):
                if names := self._renamed.get(key):
                    stats = {names.get(name, name): each for name, each in spell.stats.items()}
                    spell = spell._replace(stats=stats)
                yield spell.shifted(period.shift_ms)

    def older_than(self, oldest: int | None, times: Mapping[str, int]) -> list[Spell]:
        """Those that start before the history does. Their own times show where a clock erred."""
        rows = self._select("", "true", {}).fetchall()
        if not rows:
            return []
        first, last, start_ms, end_ms = np.array(rows).T
        last_ms = end_ms - CYCLE_MS
        steps_ms = start_ms[1:] - last_ms[:-1] - (first[1:] - last[:-1]) * CYCLE_MS
        ends = np.flatnonzero(np.append(np.abs(steps_ms) > JITTER_MS, True))
        starts = np.append(0, ends[:-1] + 1)
        stretches = np.column_stack([first[starts], start_ms[starts], last[ends], last_ms[ends]])
        final = int(last[first < (oldest or math.inf)].max(initial=0))
        return [
            spell
            for period in periods_of(stretches)
            for spell in self.within(period._replace(last=min(period.last, final)), **times)
        ]

    def _select(self, more: str, where: str, parameters: Mapping[str, Any]) -> sqlite3.Cursor:
        query = f"""SELECT id / {SLOTS}, last, start_ms, end_ms{more} FROM spells
            WHERE line IN (SELECT value FROM json_each(:names))
            AND layout NOT IN (SELECT value FROM json_each(:others))
            AND last - id / {SLOTS} BETWEEN 0 AND 1e4 AND end_ms - start_ms BETWEEN 0 AND 1e7
            AND {where} ORDER BY id"""
        return self._connection.execute(query, {**self._line, **parameters})


def _uncovered(periods: Sequence[Period], spells: Sequence[Spell]) -> Iterator[tuple[int, int]]:
    for first, last, _ in periods:
        for spell in spells:
            if spell.last >= first and spell.first <= last:
                if spell.first > first:
                    yield first, spell.first - 1
                first = spell.last + 1
        if first <= last:
            yield first, last


def _screen_changes(
    folder: Path, line: StoredLine, present: Mapping[str, Wiring], spells: Sequence[Spell]
) -> list[ScreenChange] | None:
    if not spells or not (folder / RECORDS.file_name).exists():
        return None
    # Records have only a name to go by, and another line may have an earlier one now.
    names = [line.names[0], *(name for name in line.names if name not in present)]
    query = """SELECT cycle, note FROM audit WHERE action = ? AND cycle BETWEEN ? AND ?
        AND line IN (SELECT value FROM json_each(?)) ORDER BY id"""
    with RECORDS.reading(folder) as connection:
        wanted = SCREEN_CHANGE, spells[0].first, spells[-1].last, json.dumps(names)
        return [ScreenChange(*row) for row in connection.execute(query, wanted)]
