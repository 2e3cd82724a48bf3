"""The lowest and highest value in each of evenly spaced buckets, or else every single cycle."""

import math
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from extruder_gateway.store.clock_errors import IN_PERIOD, Period, periods
from extruder_gateway.store.entries import Trend, to_ms
from extruder_gateway.store.history_schema import intact
from extruder_gateway.store.layout import READING_DIGITS, RowLayout
from extruder_gateway.store.rollup import LONGEST_SPAN_MS, last_rolled_up
from extruder_gateway.store.stored_line import StoredLine

MOST_BUCKETS = 10_000
ROWS_AT_A_TIME = 4096
# Wider than the time between two cycles or spans, or jitter would leave a bucket empty.
NARROWEST_MS, NARROWEST_OF_SPANS_MS = 1500, LONGEST_SPAN_MS + 1500
# Where buckets would be narrower, each cycle gets its own, and its time to within this.
CYCLE_BUCKET_MS = 100


def read_trend(
    connection: sqlite3.Connection,
    line: StoredLine,
    names: Sequence[str],
    start: datetime,
    end: datetime,
    buckets: int,
) -> Trend:
    start_ms, end_ms = to_ms(start), max(to_ms(end), to_ms(start))
    buckets = min(max(buckets, 1), MOST_BUCKETS)
    width_ms = math.ceil((end_ms - start_ms) / buckets)
    if width_ms < NARROWEST_MS:
        width_ms = CYCLE_BUCKET_MS
    elif width_ms > NARROWEST_OF_SPANS_MS / 2:
        width_ms = max(width_ms, NARROWEST_OF_SPANS_MS)
    count = max(math.ceil((end_ms - start_ms) / width_ms), 1)
    layouts = line.layouts
    low, high = np.full((2, len(names), count), np.nan)
    filled = np.zeros(count, bool)
    by_time = f"{line.rows} WHERE {IN_PERIOD}"
    # The plus keeps SQLite from using the index on time.
    by_number = f"""{line.rows} WHERE number BETWEEN :first AND :last
        AND +time_ms BETWEEN :start AND :end"""
    spans = f"""SELECT number, time_ms, layout, low, high, checksum
        FROM spans {line.joined("extremes")}
        WHERE {IN_PERIOD}"""

    def gather(query: str, period: Period, start: int = start_ms, end: int = end_ms) -> None:
        rows = intact(connection.execute(query, period.within(start, end)), layouts)
        for key, group in groupby(rows, itemgetter(2)):
            layout = layouts[key]
            while part := list(islice(group, ROWS_AT_A_TIME)):
                _, times_ms, _, first, second, _ = zip(*part, strict=True)
                if query is spans:
                    lows, highs = _extremes(first), _extremes(second)
                else:
                    lows = highs = layout.matrix(first)
                elapsed_ms = np.array(times_ms) + period.shift_ms - start_ms
                index = np.minimum(elapsed_ms // width_ms, count - 1)
                filled[index] = True
                for row, name in enumerate(names):
                    if name in layout.columns:
                        np.fmin.at(low[row], index, lows[:, layout.columns[name]])
                        np.fmax.at(high[row], index, highs[:, layout.columns[name]])

    for period in periods(connection):
        if width_ms < NARROWEST_OF_SPANS_MS:
            gather(by_time, period)
            continue
        gather(spans, period, end=end_ms - LONGEST_SPAN_MS)
        not_rolled_up = max(period.first, last_rolled_up(connection) + 1)
        gather(by_number, period._replace(first=not_rolled_up))
        # The spans at either end lie partly outside the range.
        gather(by_time, period, end=min(start_ms + LONGEST_SPAN_MS, end_ms))
        gather(by_time, period, start=max(end_ms - LONGEST_SPAN_MS, start_ms))
    kept = _cycles_and_gaps(filled) if width_ms == CYCLE_BUCKET_MS else np.arange(count)
    known = list(layouts.values())
    return Trend(
        [(start_ms + bucket * width_ms) / 1000 for bucket in kept.tolist()],
        {name: _rounded(low[row, kept], name, known) for row, name in enumerate(names)},
        {name: _rounded(high[row, kept], name, known) for row, name in enumerate(names)},
    )


def _cycles_and_gaps(filled: np.ndarray) -> np.ndarray:
    """The buckets that hold a cycle, and an empty one where the next cycle is missing."""
    cycles = np.flatnonzero(filled)
    before_gaps = cycles[:-1][np.diff(cycles) * CYCLE_BUCKET_MS > NARROWEST_MS]
    return np.union1d(cycles, before_gaps + 1000 // CYCLE_BUCKET_MS)


def _extremes(rows: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(rows), "<f4").reshape(len(rows), -1).astype(float)


def _rounded(numbers: np.ndarray, name: str, layouts: list[RowLayout]) -> list[float | None]:
    outputs = [each.outputs[each.positions[name]] for each in layouts if name in each.positions]
    style = f".{max(o.decimals for o in outputs)}f" if outputs else f".{READING_DIGITS}g"
    return [float(format(n, style)) if math.isfinite(n) else None for n in numbers.tolist()]
