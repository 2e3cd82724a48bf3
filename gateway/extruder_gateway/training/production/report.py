"""From an order to the text of the report."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta, tzinfo

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.report_process import ReportOrder
from extruder_gateway.errors import UserError
from extruder_gateway.store.entries import from_ms, to_ms
from extruder_gateway.store.production.reader import read_production
from extruder_gateway.training.production.csv_table import run_table
from extruder_gateway.training.production.period import ReportPeriod


@contextmanager
def _uncollected() -> Iterator[None]:
    """Looking for cycles among a month's spells, which have none, takes a quarter of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_uncollected()
def from_history(order: ReportOrder) -> ReportPeriod:
    start, end = order.start, order.end
    # The end itself belongs to the next period.
    last = end and end - timedelta.resolution
    recorded = read_production(order.folder, order.name, order.wiring, start, last)
    if not recorded.spells:
        within = " in that period. Choose another" if start or end else " yet"
        raise UserError(f"Nothing is recorded of the line {order.name}{within}.")
    return ReportPeriod(
        order.name,
        order.line,
        Units(order.units),
        recorded,
        to_ms(start) if start else None,
        to_ms(end) if end else None,
        to_ms(order.time),
        lambda ms: from_ms(ms).astimezone(order.zone),
        zone_name(order.zone),
    )


def zone_name(zone: tzinfo | None) -> str:
    return str(zone or "/".join(dict.fromkeys(time.tzname)))


@_uncollected()
def render(period: ReportPeriod, *, as_csv: bool) -> str:
    if as_csv:
        return run_table(period)
    from extruder_gateway.training.production.sections import page

    return page(period)
