"""What the page reads from the store: trends, records and the history as a file."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

from aiohttp import web
from pydantic import Field

from extruder_gateway.control.board import Board
from extruder_gateway.core.values import Kind
from extruder_gateway.store.entries import StorageError
from extruder_gateway.store.store import Store
from extruder_gateway.web.exchange import Fields, answer, line_of, query_of
from extruder_gateway.web.sign_in import SignIn
from extruder_gateway.web.turnstile import Turnstile

LONGEST_SPAN_S = 3660 * 86_400
MAX_SERIES = 6
# About one to a pixel.
BUCKETS = 600
# A download that takes nothing for this long has been abandoned.
STALLED_S = 60.0


class TrendQuery(Fields):
    series: str
    """Names, with commas between them."""
    span_s: float = Field(ge=10, le=LONGEST_SPAN_S)
    end_s: float | None = Field(default=None, ge=LONGEST_SPAN_S, le=2**33)


class HistoryQuery(Fields):
    span_s: float | None = Field(default=None, gt=0, le=LONGEST_SPAN_S)


class Archive:
    def __init__(self, board: Board, store: Store, sign_in: SignIn) -> None:
        self._board = board
        self._store = store
        self._sign_in = sign_in
        # One at a time, since each competes with the cycle for the interpreter.
        self._queries = Turnstile("queries", at_once=1, waiting=50)
        self._downloads = Turnstile("downloads", at_once=2, waiting=0)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/lines/{line}/trend", self._trend),
            web.get("/api/lines/{line}/records/{kind:alarms|audit|samples}", self._records),
            web.get("/api/lines/{line}/history.csv", self._download, allow_head=False),
        ]

    async def _trend(self, request: web.Request) -> web.Response:
        line = line_of(request, self._board)
        query = query_of(request, TrendQuery)
        names = query.series.split(",")
        known = {output.name for output in line.cycle.outputs if output.kind is not Kind.TEXT}
        if len(names) > MAX_SERIES or not known.union(line.settings.inputs).issuperset(names):
            raise web.HTTPBadRequest(
                text=f"series: Name up to {MAX_SERIES} of this line's inputs and numeric outputs."
            )
        async with self._queries.enter():
            end = datetime.fromtimestamp(query.end_s, UTC) if query.end_s else datetime.now(UTC)
            start = end - timedelta(seconds=query.span_s)
            # Narrower buckets would be empty now and then, and look like gaps in the record.
            buckets = min(BUCKETS, int(query.span_s / 2))
            return answer(await self._store.trend(line.name, names, start, end, buckets))

    async def _records(self, request: web.Request) -> web.Response:
        store, kind = self._store, request.match_info["kind"]
        if kind != "alarms":
            self._sign_in.require_user(request)
        read = {"alarms": store.alarms, "audit": store.audit, "samples": store.samples}[kind]
        async with self._queries.enter():
            return answer(await read(line_of(request, self._board).name))

    async def _download(self, request: web.Request) -> web.StreamResponse:
        self._sign_in.require_user(request)
        line = line_of(request, self._board).name
        span_s = query_of(request, HistoryQuery).span_s
        now = datetime.now(UTC)
        start = None if span_s is None else now - timedelta(seconds=span_s)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", line) + f"-{now:%Y%m%d-%H%M}.csv"
        response = web.StreamResponse(
            headers={
                "Content-Type": "text/csv; charset=utf-8",
                "Content-Disposition": f'attachment; filename="{name}"',
            }
        )
        chunks = self._store.export(self._board.config, line, start, None)
        async with self._downloads.enter():
            try:
                async for chunk in chunks:
                    await response.prepare(request)
                    async with asyncio.timeout(STALLED_S):
                        await response.write(chunk)
            except (TimeoutError, ConnectionError, StorageError):
                if not response.prepared:
                    raise
                # With no proper end, a browser cannot take half a file for the whole.
                if request.transport:
                    request.transport.abort()
        return response
