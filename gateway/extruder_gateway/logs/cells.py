"""What a single cell looks like."""

import re
import unicodedata
from typing import TypeAlias

import pandas as pd

Cells: TypeAlias = "pd.Series"
"""A column, indexed by line number. Cells are numbers, text, or NaN where empty."""

# The rows from which a file's layout is worked out.
TOP_ROWS = 300

_NUMBER = re.compile(r"[-+(>]?(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d+)?[-)]?")
_WEEKDAY = r"[a-z]+(?:day|tag|di)|mittwoch|dimanche|mon|tue|wed|thu|fri|sat|sun|[mdfs][aior]"
_DATE = (
    rf"(?:(?:{_WEEKDAY})\.?,? +)?"
    r"(?:\d{1,4}[-/. ]+(?:\d{1,2}|[^\W\d]{3,})[-/., ]+\d{1,4}\.?"
    r"|[^\W\d]{3,}[-/. ]+\d{1,2}[-/, ]+\d{2,4}|\d{1,2}[^\W\d]{3}\d{2,4}|\d{8}(?=[ T]\d))"
)
_CLOCK = (
    r"\d{1,2}:\d\d(?::\d\d(?:[.,:]\d+)?)?|(?<=\d[ T_-])(?:\d\d?[-.]\d\d[-.]\d\d|\d{6})(?:\.\d+)?"
)
_BETWEEN = r"(?:[ T,_-]+|:(?=\d\d:\d\d:))"
MOMENT = re.compile(
    rf"(?:L?DT#|')?(?P<date>{_DATE})?"
    rf"(?:(?(date){_BETWEEN})(?P<clock>(?:{_CLOCK})(?: ?[ap]\.?m\.?)?)"
    r" ?(?P<zone>[a-z]{1,4}|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
MIDNIGHT = re.compile(r"[ T]+(00?:00(:00)?(\.0+)?|12:00(:00)? ?AM)$")


class CellError(Exception):
    """The reader adds the file and the column."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def plain(text: str) -> str:
    """Without padding and typography, such as no-break spaces and the long minus."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    return text.strip()


def is_moment(text: str) -> bool:
    """A date, a time of day, or both."""
    match = MOMENT.fullmatch(plain(text))
    return match is not None and any(match.groups())


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(plain(text)) is not None


def is_value(text: str) -> bool:
    return is_number(text) or is_moment(text)


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return unicodedata.normalize("NFC", str(cell)).strip()
