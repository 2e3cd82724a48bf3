"""The connection to one source, made again for as long as we run."""

import asyncio
import math
import time
from collections.abc import Sequence
from pathlib import Path

import structlog

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.opcua.plc.connector import Connector
from extruder_gateway.opcua.plc.failures import LOGIN_REFUSED, PlcError
from extruder_gateway.opcua.plc.feed import Feed
from extruder_gateway.opcua.plc.points import WAITING, PlcPoint
from extruder_gateway.opcua.plc.timing import Timing


class Link:
    def __init__(self, source: SourceConfig, state_dir: Path, timing: Timing) -> None:
        self.endpoint = source.endpoint
        self.failure: PlcError | None = None
        """Why the last session ended or was never made, until there is another."""
        self.security: str | None = None
        self._connector = Connector(source, state_dir, timing)
        self._timing = timing
        self._heed_service_level = not source.ignore_service_level
        self._log = structlog.get_logger().bind(endpoint=self.endpoint)
        self._points: Sequence[PlcPoint] = ()
        self._feed: Feed | None = None
        self._since_s = time.monotonic()

    def follow(self, points: Sequence[PlcPoint]) -> None:
        self._points = points
        if self._feed:
            self._feed.follow(points)

    @property
    def is_settled(self) -> bool:
        """Whether an attempt to connect has come to an end, either way."""
        return self.failure is not None or (
            self._feed is not None and self._feed.proven_s > -math.inf
        )

    @property
    def problem(self) -> PlcError | None:
        return self.failure or (self._feed.halted if self._feed else None)

    def outage(self, now_s: float) -> NoReading | None:
        """Why nothing from this source can be believed just now."""
        feed = self._feed
        if feed and now_s - feed.proven_s <= self._timing.stale_s:
            return self._lost(feed.halted.reason) if feed.halted else None
        if self.failure:
            return self._lost(self.failure.reason)
        if now_s - self._since_s <= self._timing.stale_s:
            return WAITING
        return self._lost("it does not answer")

    async def run(self) -> None:
        while True:
            try:
                await self._serve()
            except PlcError as failure:
                if str(failure) != str(self.failure):
                    self._log.warning("plc_disconnected", problem=str(failure))
                self.failure = failure
                is_login = failure.status in LOGIN_REFUSED
            await asyncio.sleep(
                self._timing.refused_login_s if is_login else self._timing.reconnect_s
            )

    async def _serve(self) -> None:
        async with self._connector.session() as session:
            self._log.info("plc_connected", security=session.security)
            self.security, self.failure, self._since_s = session.security, None, time.monotonic()
            self._feed = Feed(session, self.endpoint, self._timing, self._heed_service_level)
            self._feed.follow(self._points)
            try:
                await self._feed.run(self._connector.watch_trust(session))
            finally:
                self._feed, self._since_s = None, -math.inf
                for point in self._points:
                    point.forget()

    def _lost(self, reason: str) -> NoReading:
        return NoReading(Absence.NO_CONNECTION, f"no data from {self.endpoint}: {reason}")
