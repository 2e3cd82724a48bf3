"""Replays a log through the cycle, and sums it up as the history would be."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.report_process import ReportOrder
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.product.sensor import BRIDGED_GAP_S
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.errors import UserError
from extruder_gateway.logs.log import Log
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.signals import LineLog, read_signals
from extruder_gateway.store.entries import from_ms, to_ms
from extruder_gateway.store.history_scan import ROWS_PER_CHUNK, Block
from extruder_gateway.store.layout import RowLayout
from extruder_gateway.store.production.reader import Recorded, spell_ms_for
from extruder_gateway.store.production.summing import SpellPace, sum_up
from extruder_gateway.training.log_products import (
    PRODUCT_COLUMNS,
    Products,
    products_in,
    with_products,
)
from extruder_gateway.training.production.period import ReportPeriod
from extruder_gateway.training.production.report import zone_name
from extruder_gateway.training.provenance import SIMULATED_COLUMN
from extruder_gateway.training.replay import frames

# Replayed before the period starts, so that the estimates have settled by then.
LEAD_IN_S = 3600.0


def from_log(
    order: ReportOrder,
    settings: LineSettings,
    path: Path,
    options: ReadOptions,
    progress: Callable[[float], object],
) -> ReportPeriod:
    """`progress` is told the share that is done."""
    assert order.line is not None
    options = replace(options, as_words=PRODUCT_COLUMNS)
    found = read_signals(path, order.line, options, also=[*PRODUCT_COLUMNS, SIMULATED_COLUMN])
    log, time_s = found.log, found.time_s
    has_zone = log.clock.is_utc or log.clock.zone is not None

    def on_its_clock(moment: datetime | None) -> int | None:
        if moment is None or has_zone:
            return to_ms(moment) if moment else None
        wall_s = moment.astimezone(order.zone).replace(tzinfo=UTC).timestamp()
        return round(1000 * float(log.clock.steady(np.array([wall_s]))[0]))

    def local(ms: int) -> datetime:
        if has_zone:
            return from_ms(ms).astimezone(order.zone)
        return datetime.fromisoformat(log.iso(np.array([ms / 1000]))[0])

    start_ms, end_ms = on_its_clock(order.start), on_its_clock(order.end)
    rows, row_ms = _rows_between(log, start_ms, end_ms)
    # As the flow sensor bridges them.
    slack_ms = max(int(1000 * BRIDGED_GAP_S), 3 * row_ms) - row_ms
    pace = SpellPace(spell_ms_for(time_s[rows[-1]] - time_s[rows[0]]), row_ms, slack_ms)
    notes = [
        f"The figures come from replaying {path.name} with today's config and models. Samples "
        "and other entries of operators are not in a log, so nothing corrects the flow by them.",
        *log.notes,
    ]
    products = products_in(log, settings, notes)
    blocks = _replayed(settings, found, products, rows, progress)
    recorded = Recorded(list(sum_up(blocks, pace)), None, notes, row_ms + slack_ms)
    zone = zone_name(order.zone) if has_zone else "the log's own time"
    units, times_ms = Units(order.units), (start_ms, end_ms, to_ms(order.time))
    return ReportPeriod(order.name, order.line, units, recorded, *times_ms, local, zone)


def _rows_between(log: Log, start_ms: int | None, end_ms: int | None) -> tuple[range, int]:
    """Also the usual time from one of them to the next."""
    time_ms = np.round(log.time_s * 1000).astype(np.int64)
    first = 0 if start_ms is None else int(np.searchsorted(time_ms, start_ms))
    stop = len(time_ms) if end_ms is None else int(np.searchsorted(time_ms, end_ms))
    steps_ms = np.diff(time_ms[first:stop])
    if not steps_ms.any():
        span = " to ".join(log.iso(log.time_s[[0, -1]]))
        raise UserError(f"{log.path}: has too few rows in the period. It runs from {span}.")
    return range(first, stop), int(np.median(steps_ms[steps_ms > 0]))


def _replayed(
    settings: LineSettings,
    found: LineLog,
    products: Products,
    rows: range,
    progress: Callable[[float], object],
) -> Iterator[Block]:
    log, cycle = found.log, Cycle(settings)
    layout = RowLayout(settings.name, list(found.signals), cycle.outputs)
    simulated = bool(log.find(SIMULATED_COLUMN) and np.any(log.column(SIMULATED_COLUMN) > 0))
    first = int(np.searchsorted(found.time_s, found.time_s[rows[0]] - LEAD_IN_S))
    given = islice(frames(found.time_s, found.signals, first), rows.stop - first)
    packed = (
        layout.pack(frame.readings, cycle.step(frame).values, simulated)
        for frame in with_products(given, products, first)
    )
    wanted = islice(packed, rows.start - first, None)
    for start in rows[::ROWS_PER_CHUNK]:
        _, numbers, marks = zip(*islice(wanted, ROWS_PER_CHUNK), strict=True)
        cycles = np.arange(start, start + len(numbers))
        time_ms = np.round(found.time_s[cycles] * 1000).astype(np.int64)
        yield Block(layout, cycles, time_ms, 0 * time_ms, {}, layout.matrix(numbers), marks)
        progress((cycles[-1] + 1 - rows.start) / len(rows))
