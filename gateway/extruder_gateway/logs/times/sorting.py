"""Puts each tag's rows in order of time, whatever order the file has them in."""

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np

from extruder_gateway.errors import UserError
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.times.parsing import DAY_S, HOUR_S
from extruder_gateway.logs.times.summer_time import LogClock, may_end_summer_time
from extruder_models.arrays import Floats, Indices

# With fewer rows an hour, chance alone would double them.
_FEWEST_HOURLY_ROWS = 4


def in_order(
    grid: Grid, tags: Iterable[tuple[Floats, Indices]], is_utc: bool
) -> tuple[LogClock, list[tuple[Indices, Floats]]]:
    """For each tag's rows: those that have a time, oldest first, and their steady times."""
    logged = [_as_logged(grid, seconds, rows, is_utc) for seconds, rows in tags]
    clock = LogClock.of([seconds for _, seconds in logged], is_utc, grid.options.timezone)
    if clock.repeated_hours:
        grid.notes.append("The clock went back an hour, as summer time ended. Both were kept.")
    ordered = []
    for rows, seconds in logged:
        time_s = clock.steady(seconds)
        if (np.diff(time_s) < 0).any():
            grid.notes.append("Rows were out of order, and were sorted by time.")
            order = np.argsort(time_s, kind="stable")
            rows, time_s = rows[order], time_s[order]
        ordered.append((rows, time_s))
    return clock, ordered


def spread_over_minutes(seconds: Floats) -> Floats | None:
    """A spreadsheet drops the seconds when it saves a CSV file. None if that did not happen."""
    if (seconds % 60).any():
        return None
    minutes, first, counts = np.unique(seconds, return_index=True, return_counts=True)
    if len(minutes) < 2 or np.median(counts) < 3:
        return None
    slots = np.maximum(counts, np.median(counts))
    place = np.arange(len(seconds)) - np.repeat(first, counts)
    place[: counts[0]] += int(slots[0]) - counts[0]
    spread: Floats = seconds + np.round(60 * place / np.repeat(slots, counts), 3)
    return spread


def _as_logged(grid: Grid, seconds: Floats, rows: Indices, is_utc: bool) -> tuple[Indices, Floats]:
    if (untimed := np.isnan(seconds)[rows]).any():
        rows = rows[~untimed]
    seconds = seconds[rows]
    if np.sum(seconds[1:] < seconds[:-1]) > np.sum(seconds[1:] > seconds[:-1]):
        rows, seconds = rows[::-1], seconds[::-1]
        grid.notes.append("The newest rows came first.")
    if _lacks_am_pm(seconds):
        raise UserError(
            f"{grid.path}: the times run from 12:59 to 01:00 without AM and PM. "
            "Export them again with a 24-hour clock."
        )
    for hour in [] if is_utc else _mixed_hours(seconds):
        kept = seconds // HOUR_S != hour
        rows, seconds = rows[kept], seconds[kept]
        grid.notes.append(
            f"Left out the hour from {datetime.fromtimestamp(hour * HOUR_S, UTC):%Y-%m-%d %H:%M}: "
            "it came twice as summer time ended, and sorting has mixed the two."
        )
    return rows, seconds


def _lacks_am_pm(seconds: Floats) -> bool:
    hours = (seconds % DAY_S // HOUR_S).astype(np.int8)
    if hours.max(initial=0) != 12:
        return False
    steps_s = np.diff(seconds)[hours[:-1] == 12] + 12 * HOUR_S
    return bool(((steps_s > 0) & (steps_s <= HOUR_S)).any())


def _mixed_hours(seconds: Floats) -> list[float]:
    """In a sorted log, the hour that came twice has the rows of both its neighbours."""
    if (np.diff(seconds) < 0).any():
        return []
    hours, counts = np.unique(seconds // HOUR_S, return_counts=True)
    before, own, after = counts[:-2], counts[1:-1], counts[2:]
    regular = (before >= _FEWEST_HOURLY_ROWS) & (abs(before - after) <= 1)
    doubled = hours[1:-1][
        regular & (abs(own - before - after) <= 1) & (hours[2:] - hours[:-2] == 2)
    ]
    return list(doubled[may_end_summer_time(doubled * HOUR_S)])
