"""What each column holds, judged by its first rows, and which of them tell the time."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import MIDNIGHT, MOMENT, is_moment, is_number, plain
from extruder_gateway.logs.grid import Grid
from extruder_gateway.logs.names import TIME_NAME, UNIT_NAME, split_unit
from extruder_gateway.text import folded, quoted

_UNIX_OR_SPREADSHEET_TIME = re.compile(r"[12]\d{9}(\d{3})*([.,]\d+)?|[345]\d{4}[.,]\d{4,}")
_TIME_WORD = re.compile(r"time|stamp|dat[eu]|zeit|temps|heure|hora|tijd|^ts?\d*$|ts$")
_LETTERS = re.compile(r"(log|sample|source|rel)?ts?(s|sec|ms|min|h)?")
_ROUNDED_TIME = re.compile(r"\d([.,]\d{1,5})?E\+(09|1\d)")


class Content(Enum):
    EMPTY = auto()
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    DATE_AND_CLOCK = auto()


@dataclass(frozen=True)
class TimeColumns:
    main: int
    is_numeric: bool
    unit: str | None = None
    date: int | None = None
    """Where the date has a column of its own."""
    witness: int | None = None
    """The same times as numbers."""

    @property
    def numbers(self) -> set[int]:
        return {i for i in (self.witness, self.main if self.is_numeric else None) if i is not None}

    @property
    def texts(self) -> set[int]:
        return {i for i in (self.date, self.main) if i is not None} - self.numbers


@dataclass
class SampledColumn:
    index: int
    name: str
    cells: list[str]
    key: str = field(init=False)
    content: Content = field(init=False)

    def __post_init__(self) -> None:
        self.key = folded(split_unit(self.name)[0])
        spaced = self.cells[:: len(self.cells) // 30 + 1]
        moments = [MOMENT.fullmatch(plain(cell)) for cell in spaced if is_moment(cell)]
        if not spaced:
            self.content = Content.EMPTY
        elif 2 * len(moments) < len(spaced):
            self.content = Content.NUMBER if any(map(is_number, spaced)) else Content.TEXT
        elif not any(match and match["date"] for match in moments):
            self.content = Content.CLOCK
        elif not any(m and m["clock"] and not MIDNIGHT.search(m[0]) for m in moments):
            self.content = Content.DATE
        else:
            self.content = Content.DATE_AND_CLOCK

    @property
    def counts_since_1970(self) -> bool:
        return _UNIX_OR_SPREADSHEET_TIME.fullmatch(self.cells[-1]) is not None


def find_times(grid: Grid, columns: list[SampledColumn]) -> list[TimeColumns]:
    def holding(content: Content) -> list[SampledColumn]:
        return [column for column in columns if column.content is content]

    numeric = [c for c in columns[:1] if c.content is Content.NUMBER and c.counts_since_1970]
    numeric = [c for c in holding(Content.NUMBER) if c in numeric or TIME_NAME.fullmatch(c.key)]
    # "T" may as well be a temperature.
    numeric = [c for c in numeric if c.counts_since_1970 or not _LETTERS.fullmatch(c.key)] or (
        [] if holding(Content.DATE_AND_CLOCK) or holding(Content.CLOCK) else numeric
    )
    stamps, clocks = holding(Content.DATE_AND_CLOCK), holding(Content.CLOCK)
    days = [column for column in numeric if column.key in ("date", "datum", "fecha")]
    dates = holding(Content.DATE) + days
    # A stamp under a name such as "Batch start" yields to a column that is named as the time.
    named = [c for c in stamps + clocks + numeric if TIME_NAME.fullmatch(c.key)]
    if named and not any(c in named or _varies(c) for c in stamps):
        stamps = []
    if found := stamps or clocks:
        first = next((column for column in found if column in named), found[0])
        witness = next((c.index for c in numeric if c not in days), None)

        def date_for(clock: SampledColumn) -> int | None:
            distances = ((abs(date.index - clock.index), date.index) for date in dates)
            return None if stamps else min(distances, default=(0, None))[1]

        return [
            TimeColumns(column.index, False, date=date_for(column), witness=witness)
            for column in found
            if column is first or _times_other_tags(column, first, columns)
        ]
    if dates and (fractions := [column for column in numeric if column not in dates]):
        return [TimeColumns(fractions[0].index, True, date=dates[0].index)]
    if numeric:
        if _ROUNDED_TIME.fullmatch(last := numeric[0].cells[-1]):
            raise UserError(
                f"{grid.path}: a spreadsheet has rounded the times in {quoted(numeric[0].name)}, "
                f"as in {last}. Use the original export."
            )
        alike = [column for column in numeric if column.name == numeric[0].name]
        return [TimeColumns(c.index, True, _time_unit(grid, c)) for c in alike]
    if len(columns) > 2 and {column.name for column in columns[:-1:2]} == {"Name"}:
        # TwinCAT Scope heads each tag's milliseconds so.
        return [TimeColumns(column.index, True, "ms") for column in columns[:-1:2]]
    if dates:
        return [TimeColumns(dates[0].index, False)]
    first = next((column for column in columns if TIME_NAME.fullmatch(column.key)), columns[0])
    raise UserError(
        f"{grid.path}: no column holds dates or times. Column {quoted(first.name)} starts with "
        f"{quoted(''.join(first.cells[:1]))}. Write times like 2026-03-04 06:00:00, or name a "
        'column of seconds or Unix times "time".'
    )


def _times_other_tags(
    column: SampledColumn, first: SampledColumn, columns: list[SampledColumn]
) -> bool:
    """Beside a column named as the time, one such as "Last alarm" is a value of its own."""
    if column.key == first.key:
        return True
    following = "".join(other.key for other in columns[column.index + 1 : column.index + 2])
    heads_values = following in ("", "value") or column.key.startswith(following)
    is_named = not column.key or _TIME_WORD.search(column.key) is not None
    return _varies(column) and (is_named or heads_values or not TIME_NAME.fullmatch(first.key))


def _varies(column: SampledColumn) -> bool:
    return 2 * len(set(column.cells)) > len(column.cells)


def _time_unit(grid: Grid, column: SampledColumn) -> str | None:
    match = TIME_NAME.fullmatch(column.key)
    stated = (grid.units[column.index] or "").lower()
    return (stated if not UNIT_NAME.fullmatch(folded(stated)) else "") or (match and match["unit"])
