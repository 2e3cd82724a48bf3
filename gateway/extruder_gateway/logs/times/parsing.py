"""A column of times, as text or as numbers, in seconds since 1970 on the file's own clock."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from extruder_gateway.logs.cells import MOMENT, CellError, plain
from extruder_gateway.logs.column import Codes, FileColumn
from extruder_gateway.logs.options import DateOrder
from extruder_gateway.logs.times.day_and_month import day_number, usual_orders
from extruder_gateway.text import quoted
from extruder_models.arrays import Flags, Floats

HOUR_S = 3600
DAY_S = 86400
_SPREADSHEET_EPOCH_S = -25569 * DAY_S
# Seconds to a count, and when counting starts: Unix s, ms, µs and ns; WinCC; Windows; .NET.
_COUNTERS = (
    *((scale, 0) for scale in (1, 1e-3, 1e-6, 1e-9)),
    (DAY_S / 1e6, _SPREADSHEET_EPOCH_S),
    (1e-7, -11_644_473_600),
    (1e-7, -62_135_596_800),
)
# 1990 to 2070. No two counters overlap there.
_EARLIEST_S, _LATEST_S = 631_152_000, 3_155_760_000
_UNIT_S = {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": HOUR_S}
_UNIT_S |= {"hr": HOUR_S, "hour": HOUR_S, "µs": 1e-6, "us": 1e-6, "msec": 1e-3}
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_AM_PM = re.compile(r"\d\s?[ap]\.?m\b", re.IGNORECASE)
_ISO_START = r"\d{4}-\d\d-\d\d[T ]\d\d:"


@dataclass(frozen=True)
class ParsedTimes:
    seconds: Floats
    """NaN where a row has no time."""
    is_utc: bool = False
    note: str | None = None


def from_numbers(numbers: Floats, unit: str | None) -> ParsedTimes:
    unit = unit and (unit if unit in _UNIT_S else unit.removesuffix("s"))
    known = numbers[~np.isnan(numbers)]
    typical = float(np.median(known)) if len(known) else 0.0
    for scale, start_s in _COUNTERS:
        if _EARLIEST_S < typical * scale + start_s < _LATEST_S:
            return ParsedTimes(numbers * scale + start_s, is_utc=start_s != _SPREADSHEET_EPOCH_S)
    if 1990e10 < typical < 2070e10:
        digits = pd.Series(numbers).map("{:.0f}".format)
        return ParsedTimes(_seconds(pd.to_datetime(digits, format="%Y%m%d%H%M%S", errors="coerce")))
    if unit not in _UNIT_S and _EARLIEST_S < typical * DAY_S + _SPREADSHEET_EPOCH_S < _LATEST_S:
        steps = np.diff(np.unique(known))
        if len(steps) == 0 or np.median(steps) < 0.05:
            return ParsedTimes(from_spreadsheet_days(numbers))
    if (unit := unit or "s") not in _UNIT_S:
        raise CellError(1, f"{quoted(unit)} is not a unit of time. Use ms, s, min or h.")
    note = f"Times are numbers, read as {unit} from the start, and are shown from 1970-01-01."
    return ParsedTimes(numbers * _UNIT_S[unit], note=note)


def from_spreadsheet_days(days: Floats) -> Floats:
    return days * DAY_S + _SPREADSHEET_EPOCH_S


def from_texts(
    column: FileColumn, order: DateOrder | None, witness: Floats | None = None
) -> ParsedTimes:
    """`witness` is the same times from another column, which can settle day and month."""
    if (quick := _from_iso(column)) is not None:
        return quick
    clock_s, has_zone, date_codes, dates = _split_all(column)
    is_time, has_date = ~np.isnan(clock_s), date_codes >= 0

    def first(among: Flags) -> tuple[int, str]:
        line = column.lines[int(np.argmax(among))]
        return line, str(column.on_lines(pd.Index([line]))[line])

    def refuse(among: Flags, problem: str) -> CellError:
        line, text = first(among)
        return CellError(line, f"{quoted(text)} {problem}")

    for has, part in ((has_date, "date"), (has_zone, "time zone")):
        if has.any() and (lacking := is_time & ~has).any():
            raise refuse(lacking, f"has no {part}, as other rows do. Write all times alike.")
    if not has_date.any():
        note = "Times have no dates, and are shown from 1970-01-01."
        return ParsedTimes(_across_midnight(clock_s), note=note)

    def read_as(candidate: DateOrder) -> Floats:
        days = np.array([*(day_number(date, candidate) for date in dates), None], dtype=np.float64)
        seconds: Floats = (days * DAY_S)[date_codes] + clock_s
        return seconds

    usual = usual_orders(dates, has_am_pm=_AM_PM.search(first(has_date)[1]) is not None)
    fitting = [order] if order else _settle(read_as, witness, usual)
    if len(fitting) > 1:
        raise refuse(
            has_date,
            "could have the day or the month first, and nothing in the file settles it. Pass "
            + " or ".join(f"--date-order {candidate}" for candidate in fitting)
            + ".",
        )
    return ParsedTimes(read_as(fitting[0]), bool(has_zone.any()))


def _settle(
    read_as: Callable[[DateOrder], Floats], witness: Floats | None, usual: list[DateOrder]
) -> list[DateOrder]:
    """The orders that the file leaves open. Of those that give the same times, the first."""

    def judge(order: DateOrder) -> tuple[tuple[bool, int, int, bool, int], bytes]:
        """The evidence for it, and a digest of its times."""
        times = read_as(order)
        agreeing = 0 if witness is None else np.sum(np.abs(times - witness) < DAY_S)
        times.sort()
        times = times[np.append(True, times[1:] != times[:-1]) & ~np.isnan(times)]
        is_close = np.diff(times) <= HOUR_S
        midnights = is_close & (np.diff((times // DAY_S).astype(np.int32)) == 1)
        evidence = len(times) > 0, int(agreeing), int(midnights.sum()), order in usual, len(times)
        return evidence, hashlib.sha256(times.data).digest()

    judged = {order: judge(order) for order in DateOrder}
    best = max(evidence for evidence, _ in judged.values())
    fitting: dict[bytes, DateOrder] = {}
    for order, (evidence, digest) in judged.items():
        if evidence == best:
            fitting.setdefault(digest, order)
    return list(fitting.values())


def _from_iso(column: FileColumn) -> ParsedTimes | None:
    """The commonest spelling, ten times faster than the general way."""
    seconds, zoned = np.full(len(column), np.nan), set()
    for rows, cells in column:
        codes, distinct = pd.factorize(cells)
        texts = distinct.astype(str)
        if len(texts) == 0:
            continue
        shortest = min(map(len, texts.tolist()))
        if not re.match(_ISO_START, texts[0]) or shortest < len("2026-03-04 06:00:00"):
            return None
        try:
            times = pd.to_datetime(texts, format="ISO8601")
        except ValueError:
            return None
        seconds[rows] = np.append(_seconds(pd.Series(times)), np.nan)[codes]
        zoned.add(times.tz)
    return ParsedTimes(seconds, is_utc=zoned != {None}) if len(zoned) == 1 else None


def _seconds(times: "pd.Series[pd.Timestamp]") -> Floats:
    since = times - pd.Timestamp(0, tz=times.dt.tz).as_unit("s")
    return np.array(since.dt.total_seconds(), dtype=np.float64)


def _split_all(column: FileColumn) -> tuple[Floats, Flags, Codes, list[str]]:
    """What `_split` gives for each row. Its date is a code into the list, or -1."""
    clock_s, has_zone = np.empty(len(column)), np.empty(len(column), bool)
    date_codes = np.empty(len(column), np.int32)
    code_of: dict[str | None, int] = {None: -1}
    for rows, cells in column:
        codes, distinct = pd.factorize(cells)
        known, clocks, zoned = [], [], []
        # The last is for the empty cells, whose code is -1.
        for date, clock, is_zoned in map(_split, [*distinct.astype(str).tolist(), ""]):
            known.append(code_of.setdefault(date, len(code_of) - 1))
            clocks.append(clock)
            zoned.append(is_zoned)
        clock_s[rows], has_zone[rows] = np.array(clocks)[codes], np.array(zoned)[codes]
        date_codes[rows] = np.array(known)[codes]
    _clock_s.cache_clear()
    return clock_s, has_zone, date_codes, [date for date in code_of if date is not None]


def _split(text: str) -> tuple[str | None, float, bool]:
    """The date, the seconds into that day (in UTC if it has a zone), and whether it has one."""
    match = MOMENT.fullmatch(plain(text))
    if match is None or not any(match.groups()):
        return None, np.nan, False
    date, clock, zone = match.groups()
    return date, _clock_s(clock or "00:00") - _offset_s(zone or "Z"), zone is not None


@lru_cache(maxsize=DAY_S)
def _clock_s(clock: str) -> float:
    match = re.match(r"(\d\d?)\D?(\d\d)(?:\D?(\d\d)(?:\D(\d+))?)? ?([apAP])?", clock)
    assert match is not None
    hour, minute, second = (int(field or 0) for field in match.groups()[:3])
    if hour > (12 if match[5] else 24) or minute > 59 or second > 60:
        return np.nan
    if match[5]:
        hour = hour % 12 + 12 * (match[5] in "pP")
    return hour * HOUR_S + minute * 60 + second + float(f"0.{match[4] or 0}")


@lru_cache(maxsize=64)
def _offset_s(zone: str) -> float:
    match = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    if match is None:
        return _ZONE_HOURS.get(zone.upper(), np.nan) * HOUR_S
    return int(match[1] + "1") * (int(match[2]) * HOUR_S + int(match[3] or 0) * 60)


def _across_midnight(clock_s: Floats) -> Floats:
    known = ~np.isnan(clock_s)
    if known.any():
        unwrapped = np.unwrap(clock_s[known], period=DAY_S)
        clock_s[known] = unwrapped - unwrapped.min() // DAY_S * DAY_S
    return clock_s
