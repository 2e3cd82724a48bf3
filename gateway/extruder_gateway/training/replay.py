"""Turns a log's rows into the frames that the cycle takes."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from extruder_gateway.core.frame import Absence, Frame, NoReading, Reading
from extruder_models.arrays import Floats

MISSING = NoReading(Absence.BAD, "the log has no valid value")
# Python floats take four times the memory of an array's, so only this many rows exist at once.
BLOCK_ROWS = 4096


class Sliceable(Protocol):
    """An array, in memory or spooled."""

    def __getitem__(self, rows: slice, /) -> Floats: ...


def frames(time_s: Floats, signals: Mapping[str, Sliceable], start: int = 0) -> Iterator[Frame]:
    """One frame for each row from `start` on. NaN is a missing reading."""
    for first in range(start, len(time_s), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        columns = [_readings(values[block]) for values in signals.values()]
        for now_s, *row in zip(time_s[block].tolist(), *columns, strict=True):
            yield Frame(now_s, dict(zip(signals, row)))  # noqa: B905


def _readings(values: Floats) -> list[Reading]:
    return [value if value == value else MISSING for value in values.tolist()]
