"""Turns a log's rows into the frames that the cycle takes."""

from collections.abc import Iterator, Mapping

from extruder_gateway.core.frame import Absence, Frame, NoReading
from extruder_models.arrays import Floats

MISSING = NoReading(Absence.BAD, "the log has no valid value")
# Python floats take four times the memory of an array's, so only this many rows exist at once.
BLOCK_ROWS = 4096


def frames(time_s: Floats, signals: Mapping[str, Floats]) -> Iterator[Frame]:
    """One frame for each row. NaN is a missing reading."""
    for start in range(0, len(time_s), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        columns = [values[block].tolist() for values in signals.values()]
        for now_s, *row in zip(time_s[block].tolist(), *columns, strict=True):
            readings = zip(signals, row, strict=True)
            yield Frame(now_s, {name: x if x == x else MISSING for name, x in readings})
