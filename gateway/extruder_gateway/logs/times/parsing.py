"""A column of times, as text or as numbers, in seconds since 1970 on the file's own clock."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from extruder_gateway.logs.cells import MOMENT, CellError, Cells, plain
from extruder_gateway.logs.options import DateOrder
from extruder_gateway.logs.times.day_and_month import day_number, usual_orders
from extruder_gateway.text import quoted
from extruder_models.arrays import Floats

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
    steps = np.diff(np.unique(known))
    may_be_days = unit not in _UNIT_S and (len(steps) == 0 or np.median(steps) < 0.05)
    if may_be_days and _EARLIEST_S < typical * DAY_S + _SPREADSHEET_EPOCH_S < _LATEST_S:
        return ParsedTimes(from_spreadsheet_days(numbers))
    if (unit := unit or "s") not in _UNIT_S:
        raise CellError(1, f"{quoted(unit)} is not a unit of time. Use ms, s, min or h.")
    note = f"Times are numbers, read as {unit} from the start, and are shown from 1970-01-01."
    return ParsedTimes(numbers * _UNIT_S[unit], note=note)


def from_spreadsheet_days(days: Floats) -> Floats:
    return days * DAY_S + _SPREADSHEET_EPOCH_S


def from_texts(cells: Cells, order: DateOrder | None, witness: Floats | None = None) -> ParsedTimes:
    """`witness` is the same times from another column, which can settle day and month."""
    codes, distinct = pd.factorize(cells)
    texts = distinct.astype(str)

    def spread(values: Floats) -> Floats:
        return np.append(values, np.nan)[codes]

    def refuse(index: int, problem: str) -> CellError:
        return CellError(
            cells.index[int(np.argmax(codes == index))], f"{quoted(texts[index])} {problem}"
        )

    if (quick := _from_iso(texts)) is not None:
        return ParsedTimes(spread(quick.seconds), quick.is_utc)
    split = [_split(text) for text in texts.tolist()]
    clock_s = np.array([clock for _, clock, _ in split], dtype=np.float64)
    is_time = ~np.isnan(clock_s)
    date_codes, dates = pd.factorize(np.array([date for date, _, _ in split], dtype=object))
    has_date = date_codes >= 0
    has_zone = np.array([zoned for _, _, zoned in split], dtype=bool)
    for has, part in ((has_date, "date"), (has_zone, "time zone")):
        if has.any() and (is_time & ~has).any():
            lacking = int(np.argmax(is_time & ~has))
            raise refuse(lacking, f"has no {part}, as other rows do. Write all times alike.")
    if not has_date.any():
        note = "Times have no dates, and are shown from 1970-01-01."
        return ParsedTimes(_across_midnight(spread(clock_s)), note=note)

    readings = {}
    for candidate in [order] if order else DateOrder:
        days = np.array([*(day_number(date, candidate) for date in dates), None], dtype=np.float64)
        readings[candidate] = spread(days[date_codes] * DAY_S + clock_s)
    has_am_pm = _AM_PM.search(texts[int(np.argmax(has_date))]) is not None
    fitting = _settle(readings, witness, usual_orders(dates.tolist(), has_am_pm))
    if len(fitting) > 1:
        raise refuse(
            int(np.argmax(has_date)),
            "could have the day or the month first, and nothing in the file settles it. Pass "
            + " or ".join(f"--date-order {candidate}" for candidate in fitting)
            + ".",
        )
    return ParsedTimes(readings[fitting[0]], bool(has_zone.any()))


def _settle(
    readings: dict[DateOrder, Floats], witness: Floats | None, usual: list[DateOrder]
) -> list[DateOrder]:
    """The orders that the file leaves open. Of those that give the same times, the first."""
    times = {order: np.unique(s[~np.isnan(s)]) for order, s in readings.items()}

    def evidence(order: DateOrder) -> tuple[bool, int, int, bool, int]:
        agreeing = 0 if witness is None else np.sum(np.abs(readings[order] - witness) < DAY_S)
        midnights = (np.diff(times[order] // DAY_S) == 1) & (np.diff(times[order]) <= HOUR_S)
        count = len(times[order])
        return count > 0, int(agreeing), int(midnights.sum()), order in usual, count

    best = max(map(evidence, times))
    fitting = {
        times[order].tobytes(): order for order in reversed(times) if evidence(order) == best
    }
    return [order for order in times if order in fitting.values()]


def _from_iso(texts: "pd.Index[str]") -> ParsedTimes | None:
    """The commonest spelling, ten times faster than the general way."""
    if len(texts) == 0 or not re.match(_ISO_START, texts[0]):
        return None
    if min(map(len, texts.tolist())) < len("2026-03-04 06:00:00"):
        return None
    try:
        times = pd.to_datetime(texts, format="ISO8601")
    except ValueError:
        return None
    return ParsedTimes(_seconds(pd.Series(times)), is_utc=times.tz is not None)


def _seconds(times: "pd.Series[pd.Timestamp]") -> Floats:
    since = times - pd.Timestamp(0, tz=times.dt.tz).as_unit("s")
    return np.asarray(since.dt.total_seconds(), dtype=np.float64)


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
