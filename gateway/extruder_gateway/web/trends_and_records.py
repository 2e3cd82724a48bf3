"""What the page reads from the store: trends and records."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from aiohttp import web
from pydantic import Field

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.core.values import Kind
from extruder_gateway.store.record_reader import (
    Selection,
    read_actions,
    read_alarms,
    read_audit,
    read_failures,
    read_stored_samples,
)
from extruder_gateway.store.store import Store
from extruder_gateway.web.concurrency_limit import ConcurrencyLimit
from extruder_gateway.web.json_io import Fields, answer, line_of, query_of
from extruder_gateway.web.record_words import (
    MARKED_ACTIONS,
    alarm_row,
    audit_row,
    mark_of,
    sample_rows,
)
from extruder_gateway.web.sign_in import SignIn

T = TypeVar("T")

LONGEST_SPAN_S = 3660 * 86_400
LATEST_S = 2**33
MAX_SERIES = 6
# About one to a pixel.
BUCKETS = 600
MOST_MARKS = 200
# Finer than any of the machine's instruments, in the standard unit.
INPUT_DECIMALS = 4
RECORDS_AT_A_TIME = 200


class TrendQuery(Fields):
    series: str
    """Names, with commas between them."""
    span_s: float = Field(ge=10, le=LONGEST_SPAN_S)
    end_s: float | None = Field(default=None, ge=LONGEST_SPAN_S, le=LATEST_S)


class RecordQuery(Fields):
    until_s: float | None = Field(default=None, ge=0, le=LATEST_S)
    skip: int = Field(default=0, ge=0, le=10**6)


class TrendsAndRecords:
    def __init__(self, live_lines: LiveLines, store: Store, sign_in: SignIn) -> None:
        self._live_lines = live_lines
        self._store = store
        self._sign_in = sign_in
        # One at a time, since each competes with the cycle for the interpreter.
        self._queries = ConcurrencyLimit("queries", at_once=1, waiting=50)

    def routes(self) -> list[web.RouteDef]:
        records = "/api/lines/{line}/records"
        return [
            web.get("/api/lines/{line}/trend", self._trend),
            web.get(records + "/{kind:alarms|failures}", self._alarms),
            web.get(records + "/audit", self._audit),
            web.get(records + "/samples", self._samples),
        ]

    async def _trend(self, request: web.Request) -> web.Response:
        line, units = line_of(request, self._live_lines), self._live_lines.config.plant_units
        query = query_of(request, TrendQuery)
        names = query.series.split(",")
        held_in = {
            o.name: (o.unit, o.decimals) for o in line.cycle.outputs if o.kind is not Kind.TEXT
        }
        held_in |= {name: (s.unit, INPUT_DECIMALS) for name, s in line.settings.inputs.items()}
        if len(names) > MAX_SERIES or not held_in.keys() >= set(names):
            raise web.HTTPBadRequest(
                text=f"series: Name up to {MAX_SERIES} of this line's inputs and numeric outputs."
            )
        async with self._queries.enter():
            end = datetime.fromtimestamp(query.end_s, UTC) if query.end_s else datetime.now(UTC)
            start = end - timedelta(seconds=query.span_s)
            trend = await self._store.trend(line.name, names, start, end, BUCKETS)
            records = await self._store.records_of(line.name)
            within = replace(records, start=start, end=end, limit=MOST_MARKS)
            actions = await self._store.read_records(read_actions, within, MARKED_ACTIONS)
        low, high = (
            {name: _shown(ends[name], *held_in[name], units) for name in names}
            for ends in (trend.low, trend.high)
        )
        marks = list(map(mark_of, actions))
        return answer({"times_s": trend.times_s, "low": low, "high": high, "marks": marks})

    async def _alarms(self, request: web.Request) -> web.Response:
        read = read_alarms if request.match_info["kind"] == "alarms" else read_failures
        entries = await self._read_page(request, read)
        return answer([alarm_row(entry, self._live_lines.config.plant_units) for entry in entries])

    async def _audit(self, request: web.Request) -> web.Response:
        self._sign_in.require_user(request)
        entries = await self._read_page(request, read_audit)
        return answer([audit_row(entry, self._live_lines.config.plant_units) for entry in entries])

    async def _samples(self, request: web.Request) -> web.Response:
        self._sign_in.require_user(request)
        stored = await self._read_page(request, read_stored_samples)
        sensor = line_of(request, self._live_lines).cycle.product
        return answer(list(sample_rows(stored, sensor, self._live_lines.config.plant_units)))

    async def _read_page(
        self, request: web.Request, read: Callable[[sqlite3.Connection, Selection], T]
    ) -> T:
        line, query = line_of(request, self._live_lines).name, query_of(request, RecordQuery)
        end = None if query.until_s is None else datetime.fromtimestamp(query.until_s, UTC)
        async with self._queries.enter():
            records = await self._store.records_of(line)
            page = replace(records, end=end, limit=RECORDS_AT_A_TIME, skip=query.skip)
            return await self._store.read_records(read, page)


def _shown(
    numbers: list[float | None], unit: str, decimals: int, units: Units
) -> list[float | None]:
    """Rounded as live values are, so that a past tolerance reads as it was typed."""
    to = units.of(unit)
    places = to.decimals(decimals)
    return [None if number is None else round(to.shown(number), places) for number in numbers]
