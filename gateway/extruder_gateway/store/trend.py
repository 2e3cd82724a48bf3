"""The lowest and highest value in each of evenly spaced buckets."""

import math
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from extruder_gateway.store.entries import Trend, to_ms
from extruder_gateway.store.history_reader import LINE_ROWS
from extruder_gateway.store.history_schema import SLOTS, intact, layouts_of, slot_of
from extruder_gateway.store.layout import READING_DIGITS, Layout
from extruder_gateway.store.rollup import LONGEST_SPAN_MS, last_rolled_up

MOST_BUCKETS = 10_000
ROWS_AT_A_TIME = 4096
# Wider than the time between two cycles or spans, or jitter would leave a bucket empty.
NARROWEST_MS, NARROWEST_OF_SPANS_MS = 1500, LONGEST_SPAN_MS + 1500

_SPANS = f"""
    SELECT number, time_ms, layout, low, high, checksum
    FROM spans CROSS JOIN extremes ON id = number * {SLOTS} + :slot
    WHERE time_ms BETWEEN :start AND :end - {LONGEST_SPAN_MS}"""
_BY_TIME = f"{LINE_ROWS} WHERE time_ms BETWEEN :start AND :end"
# The plus keeps SQLite from using the index on time.
_NOT_ROLLED_UP = f"{LINE_ROWS} WHERE number > :rolled AND +time_ms BETWEEN :start AND :end"


def read_trend(
    connection: sqlite3.Connection,
    line: str,
    names: Sequence[str],
    start: datetime,
    end: datetime,
    buckets: int,
) -> Trend:
    start_ms, end_ms = to_ms(start), max(to_ms(end), to_ms(start))
    buckets = min(max(buckets, 1), MOST_BUCKETS)
    width_ms = max(math.ceil((end_ms - start_ms) / buckets), NARROWEST_MS)
    if width_ms > NARROWEST_OF_SPANS_MS / 2:
        width_ms = max(width_ms, NARROWEST_OF_SPANS_MS)
    count = max(math.ceil((end_ms - start_ms) / width_ms), 1)
    # One snapshot, or a minute that is rolled up meanwhile could be missed.
    connection.execute("BEGIN")
    layouts = layouts_of(connection, line)
    low, high = np.full((2, len(names), count), np.nan)
    within = {"slot": slot_of(connection, line), "start": start_ms, "end": end_ms}

    def gather(query: str, **parameters: int) -> None:
        rows = intact(connection.execute(query, within | parameters), layouts)
        for key, group in groupby(rows, itemgetter(2)):
            layout = layouts[key]
            while part := list(islice(group, ROWS_AT_A_TIME)):
                _, times_ms, _, first, second, _ = zip(*part, strict=True)
                if query is _SPANS:
                    lows, highs = _extremes(first), _extremes(second)
                else:
                    lows = highs = layout.matrix(first)
                index = np.minimum((np.array(times_ms) - start_ms) // width_ms, count - 1)
                for row, name in enumerate(names):
                    if name in layout.columns:
                        np.fmin.at(low[row], index, lows[:, layout.columns[name]])
                        np.fmax.at(high[row], index, highs[:, layout.columns[name]])

    if width_ms < NARROWEST_OF_SPANS_MS:
        gather(_BY_TIME)
    else:
        gather(_SPANS)
        gather(_NOT_ROLLED_UP, rolled=last_rolled_up(connection))
        # The spans at either end lie partly outside the range.
        gather(_BY_TIME, end=min(start_ms + LONGEST_SPAN_MS, end_ms))
        gather(_BY_TIME, start=max(end_ms - LONGEST_SPAN_MS, start_ms))
    known = list(layouts.values())
    return Trend(
        [(start_ms + bucket * width_ms) / 1000 for bucket in range(count)],
        {name: _rounded(low[row], name, known) for row, name in enumerate(names)},
        {name: _rounded(high[row], name, known) for row, name in enumerate(names)},
    )


def _extremes(rows: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(rows), "<f4").reshape(len(rows), -1).astype(float)


def _rounded(numbers: np.ndarray, name: str, layouts: list[Layout]) -> list[float | None]:
    outputs = [each.outputs[each.positions[name]] for each in layouts if name in each.positions]
    style = f".{max(o.decimals for o in outputs)}f" if outputs else f".{READING_DIGITS}g"
    return [float(format(n, style)) if math.isfinite(n) else None for n in numbers.tolist()]
