"""Dates in any usual spelling. Day and month are settled from the file, never guessed."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence

from extruder_gateway.logs.options import DateOrder

EPOCH = dt.date(1970, 1, 1)
# How each month starts in English, German, French, Spanish, Italian and Dutch.
_MONTHS = (
    "jan ene gen, feb fev, mar mrz mrt maa, apr avr abr, may mai mag mei, jun juin giu, "
    "jul juil lug, aug aou ago, sep set, oct okt ott, nov, dec dez dic"
)
_MONTH_STARTS = [tuple(starts.split()) for starts in _MONTHS.split(",")]
_FIELDS = re.compile(r"\d+|[a-z]+")


def usual_orders(dates: Sequence[str], has_am_pm: bool) -> list[DateOrder]:
    """Only an American writes the month first with points, and a short year leads with dashes."""
    if all("." in date for date in dates) and not has_am_pm:
        return [DateOrder.DMY]
    if all(re.fullmatch(r"\d\d-\d\d-\d\d", date) for date in dates):
        return list(DateOrder)
    return [DateOrder.DMY, DateOrder.MDY]


def day_number(date: str, order: DateOrder) -> int | None:
    """Days since 1970, or None for no such date. `order` applies only where it can matter."""
    unaccented = unicodedata.normalize("NFKD", date).encode("ascii", "ignore").decode()
    fields = _FIELDS.findall(unaccented.lower())[-3:]
    if len(fields) < 3:
        fields = [date[-8:-4], date[-4:-2], date[-2:]]
    if len(fields[0]) == 4 and fields[0].isdigit():
        order = DateOrder.YMD
    elif fields[0].isalpha():
        order = DateOrder.MDY
    elif fields[1].isalpha() and order is DateOrder.MDY:
        order = DateOrder.DMY
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    named = (str(n) for n, starts in enumerate(_MONTH_STARTS, 1) if month.startswith(starts))
    try:
        full_year = int(year) + (len(year) == 2) * (2000 if int(year) < 70 else 1900)
        days = (dt.date(full_year, int(next(named, month)), int(day)) - EPOCH).days
    except ValueError:
        return None
    return days if 1900 <= full_year < 2200 else None
