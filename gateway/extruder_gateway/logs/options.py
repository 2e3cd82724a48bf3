"""What a user can say about a file that does not say it itself."""

from dataclasses import dataclass
from enum import StrEnum


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    sheet: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    timezone: str | None = None
    hold: bool = False
