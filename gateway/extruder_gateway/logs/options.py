"""What a user can say about a file that does not say it itself."""

from dataclasses import dataclass
from enum import StrEnum
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from extruder_gateway.errors import UserError
from extruder_gateway.text import quoted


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
    as_words: tuple[str, ...] = ()
    """Columns of a wide log that hold names, some of which may look like numbers."""


def zone_named(timezone: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(timezone) if timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UserError(
            f"--timezone: {quoted(timezone or '')} is not a time zone. "
            "Name one such as Europe/Berlin or America/Chicago."
        ) from error
