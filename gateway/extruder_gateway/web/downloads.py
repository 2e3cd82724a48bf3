"""A line's history, and its production report, as files."""

import asyncio
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Literal

from aiohttp import web
from pydantic import Field

from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.report_process import make_report
from extruder_gateway.store.entries import StorageError
from extruder_gateway.store.store import Store
from extruder_gateway.web.concurrency_limit import ConcurrencyLimit
from extruder_gateway.web.json_io import Fields, line_of, query_of
from extruder_gateway.web.sign_in import SignIn
from extruder_gateway.web.trends_and_records import LATEST_S

# A download that takes nothing for this long has been abandoned.
STALLED_S = 60.0


class PeriodQuery(Fields):
    start_s: float | None = Field(default=None, ge=0, le=LATEST_S)
    end_s: float | None = Field(default=None, ge=0, le=LATEST_S)

    def period(self) -> tuple[datetime | None, datetime | None]:
        start, end = (
            None if s is None else datetime.fromtimestamp(s, UTC)
            for s in (self.start_s, self.end_s)
        )
        if start and end and end <= start:
            raise web.HTTPBadRequest(text="The period must end after it begins.")
        return start, end


class HistoryQuery(PeriodQuery):
    every_s: int = Field(default=1, ge=1, le=86_400)


class ReportQuery(PeriodQuery):
    format: Literal["html", "csv"] = "html"
    zone: str | None = Field(default=None, max_length=64)


class Downloads:
    def __init__(self, live_lines: LiveLines, store: Store, sign_in: SignIn) -> None:
        self._live_lines = live_lines
        self._store = store
        self._sign_in = sign_in
        self._downloads = ConcurrencyLimit("downloads", at_once=2, waiting=0)
        self._reports = ConcurrencyLimit("reports", at_once=1, waiting=2)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/lines/{line}/history.csv", self._history, allow_head=False),
            web.get("/api/lines/{line}/report", self._report, allow_head=False),
        ]

    async def _report(self, request: web.Request) -> web.Response:
        self._sign_in.require_user(request)
        line, query = line_of(request, self._live_lines).name, query_of(request, ReportQuery)
        (start, end), as_csv = query.period(), query.format == "csv"
        async with self._reports.enter():
            report = await make_report(
                self._live_lines.config, line, start, end, as_csv=as_csv, zone=query.zone
            )
        return web.Response(body=report, headers=_attachment(f"{line}-report", start, query.format))

    async def _history(self, request: web.Request) -> web.StreamResponse:
        self._sign_in.require_user(request)
        line, query = line_of(request, self._live_lines).name, query_of(request, HistoryQuery)
        start, end = query.period()
        response = web.StreamResponse(headers=_attachment(line, start, "csv"))
        chunks = self._store.export(self._live_lines.config, line, start, end, query.every_s)
        async with self._downloads.enter():
            try:
                async for chunk in _unless_empty(chunks):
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


async def _unless_empty(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    header, rows = await anext(chunks), await anext(chunks, None)
    if rows is None:
        raise web.HTTPNotFound(text="Nothing is recorded for that period.")
    yield header + rows
    async for chunk in chunks:
        yield chunk


def _attachment(title: str, start: datetime | None, kind: str) -> dict[str, str]:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", title)
    when = f"{start:%Y%m%d-%H%MZ}" if start else "all"
    return {
        "Content-Type": f"text/{kind}; charset=utf-8",
        "Content-Disposition": f'attachment; filename="{name}-{when}.{kind}"',
    }
