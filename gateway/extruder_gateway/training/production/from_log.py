"""Replays a log through the cycle, and sums it up as the history would be."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, repeat
from pathlib import Path

import numpy as np

from extruder_gateway.config.files import spreadsheet_safe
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
from extruder_gateway.store.production.summing import Pace, sum_up
from extruder_gateway.training.production.period import Period
from extruder_gateway.training.production.report import zone_name
from extruder_gateway.training.provenance import SIMULATED_COLUMN
from extruder_gateway.training.replay import frames

PRODUCT_COLUMNS = ("product.Name", "product")
_DECIMALS = [mark + "0" * places for mark in ".," for places in range(1, 7)]
# Replayed before the period starts, so that the estimates have settled by then.
LEAD_IN_S = 3600.0


def from_log(
    order: ReportOrder,
    settings: LineSettings,
    path: Path,
    options: ReadOptions,
    progress: Callable[[float], object],
) -> Period:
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
    pace = Pace(spell_ms_for(time_s[rows[-1]] - time_s[rows[0]]), row_ms, slack_ms)
    notes = [
        f"The figures come from replaying {path.name} with today's config and models. Samples "
        "and other entries of operators are not in a log, so nothing corrects the flow by them.",
        *log.notes,
    ]
    products = _products(log, settings, notes)
    blocks = _replayed(settings, found, products, rows, progress)
    recorded = Recorded(list(sum_up(blocks, pace)), None, notes, row_ms + slack_ms)
    zone = zone_name(order.zone) if has_zone else "the log's own time"
    units, times_ms = Units(order.units), (start_ms, end_ms, to_ms(order.time))
    return Period(order.name, order.line, units, recorded, *times_ms, local, zone)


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
    products: list[str | None] | None,
    rows: range,
    progress: Callable[[float], object],
) -> Iterator[Block]:
    log, cycle = found.log, Cycle(settings)
    layout = RowLayout(settings.name, list(found.signals), cycle.outputs)
    simulated = bool(log.find(SIMULATED_COLUMN) and np.any(log.column(SIMULATED_COLUMN) > 0))
    first = int(np.searchsorted(found.time_s, found.time_s[rows[0]] - LEAD_IN_S))
    given = islice(frames(found.time_s, found.signals, first), rows.stop - first)
    named = zip(given, islice(products, first, None) if products else repeat(None), strict=False)
    packed = (
        layout.pack(frame.readings, cycle.step(replace(frame, product=product)).values, simulated)
        for frame, product in named
    )
    wanted = islice(packed, rows.start - first, None)
    for start in rows[::ROWS_PER_CHUNK]:
        _, numbers, marks = zip(*islice(wanted, ROWS_PER_CHUNK), strict=True)
        cycles = np.arange(start, start + len(numbers))
        time_ms = np.round(found.time_s[cycles] * 1000).astype(np.int64)
        yield Block(layout, cycles, time_ms, 0 * time_ms, {}, layout.matrix(numbers), marks)
        progress((cycles[-1] + 1 - rows.start) / len(rows))


def _products(log: Log, settings: LineSettings, notes: list[str]) -> list[str | None] | None:
    """What a product tag would have held in each row. An empty cell keeps the one before."""
    column = next(filter(None, map(log.find, PRODUCT_COLUMNS)), None)
    if settings.product is None:
        return None
    if column is None:
        cells = []
    elif column in log.texts:
        cells = log.text(column).tolist()
    else:
        codes, rows = np.unique(log.column(column), return_inverse=True)
        spelt = [f"{code:.15g}" if code == code else "" for code in codes.tolist()]
        cells = np.array(spelt, dtype=object)[rows].tolist()
    products = settings.product.products.items()
    known = {
        spelling.casefold(): name
        for name, product in products
        for spelling in (product.code or name, spreadsheet_safe(name), name)
    }
    # A historian writes a code as it writes any number.
    known |= {f"{code}{end}": known[code] for code in known if code.isdigit() for end in _DECIMALS}
    names = {cell: known.get(cell.strip().casefold(), cell) for cell in set(cells) if cell}
    if not any(name in settings.product.products for name in names.values()):
        if len(products) > 1 or names:
            notes.append(
                'No column "product" in the log names a product of the config, so all of it is '
                "taken as the line's flow.product."
            )
        return None
    name: str | None = None
    return [name := names.get(cell, name) for cell in cells]
