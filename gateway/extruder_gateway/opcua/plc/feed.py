"""Keeps points up to date for as long as one session lasts.

Changes come by subscription. Whatever has not been heard of lately is read, so a tag that never
changes is proven fresh, and a subscription that dies or is refused costs no value. The probe that
proves the connection asks for no tag, and waits for none.
"""

import asyncio
import math
import random
import time
from collections.abc import Coroutine, Sequence

import structlog
from asyncua import ua

from extruder_gateway.opcua.plc.binding import bind, check
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.monitoring import Monitoring
from extruder_gateway.opcua.plc.nodes import NAMESPACES, as_namespaces
from extruder_gateway.opcua.plc.points import BAD, HeartbeatPoint, PlcPoint
from extruder_gateway.opcua.plc.polling import Poller
from extruder_gateway.opcua.plc.session import Session, standard_node
from extruder_gateway.opcua.plc.timing import Timing

_PROBE = [
    standard_node(ua.ObjectIds.Server_ServerStatus_State),
    standard_node(ua.ObjectIds.Server_ServiceLevel),
    NAMESPACES,
]
_HALTED = {s.value: s.name for s in ua.ServerState if s.name not in ("Running", "Unknown")}
# OPC 10000-4, 6.6.2.4.2.
_NO_SERVICE = {0: "Maintenance", 1: "NoData"}
# A heartbeat that seems to stand still is read at uneven intervals, so that no clock bit can keep
# in step with us. The shorter ones catch a 10 Hz bit, and are for the last moments of its timeout.
_BEAT_PAUSE_S, _URGENT_BEAT_PAUSE_S, _URGENT_FOR_S = (0.2, 0.4), (0.03, 0.07), 1.8


class Feed:
    def __init__(
        self, session: Session, endpoint: str, timing: Timing, heed_service_level: bool
    ) -> None:
        self.proven_s = -math.inf
        """When we sent the last probe that was answered."""
        self.halted: PlcError | None = None
        """Where the server admits that it has no data."""
        self._session = session
        self._timing = timing
        self._no_service = _NO_SERVICE if heed_service_level else {}
        self._log = structlog.get_logger().bind(endpoint=endpoint)
        self._points: Sequence[PlcPoint] = ()
        self._heartbeats: list[HeartbeatPoint] = []
        self._namespaces: list[str] | None = None
        self._monitoring = Monitoring(session, timing, self._log)
        self._poller = Poller(session, timing, self._monitoring.note_unreported_change)
        self._probed = asyncio.Event()
        self._followed = asyncio.Event()
        self._lacking: list[PlcPoint] = []
        """At the last probe: those without a value, or yet to show that it lasts."""
        self._repair_at_s = -math.inf
        self._logged: dict[PlcPoint, str] = {}

    def follow(self, points: Sequence[PlcPoint]) -> None:
        self._points, self._repair_at_s = points, -math.inf
        self._heartbeats = [point for point in points if isinstance(point, HeartbeatPoint)]
        self._followed.set()
        self._followed.clear()

    async def run(self, watch: Coroutine[None, None, None]) -> None:
        """Ends only with an error, of its own or of `watch`."""
        jobs = (
            self._keep_repairing(),
            self._keep_checking(),
            self._keep_probing(),
            self._watch_heartbeats(),
            self._monitoring.listen(),
            watch,
        )
        # Not a TaskGroup, which before Python 3.13 drops a cancellation that meets an error.
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, self._poller.close(), return_exceptions=True)

    async def _keep_probing(self) -> None:
        while True:
            await self._probe()
            self._poll()
            self._lacking = [point for point in self._points if point.value is None or point.early]
            if self._lacking or self._logged or self._is_repair_due():
                self._probed.set()
                self._probed.clear()
            await asyncio.sleep(self.proven_s + self._timing.probe_s - time.monotonic())

    def _is_repair_due(self) -> bool:
        return self.proven_s >= self._repair_at_s or self._monitoring.is_dead(self.proven_s)

    async def _probe(self) -> None:
        asked_s = time.monotonic()
        samples = await self._session.read(_PROBE, prompt=True)
        state, level, namespaces = (None if status & BAD else value for value, status in samples)
        self._note_namespaces(as_namespaces(namespaces))
        was_halted, self.halted = self.halted, None
        if isinstance(state, int) and state in _HALTED:
            self.halted = PlcError(f"it reports the state {_HALTED[state]}")
        elif isinstance(level, int) and level in self._no_service:
            self.halted = PlcError(
                f"it reports the ServiceLevel {level} ({self._no_service[level]})",
                "If it says so even while it has data, set `ignore_service_level: true`.",
            )
        if was_halted or self.halted:
            for point in self._points:
                point.start_afresh(asked_s + self._timing.first_value_s)
        self.proven_s = asked_s

    def _note_namespaces(self, namespaces: list[str]) -> None:
        known = self._namespaces
        if known is not None and namespaces[: len(known)] != known:
            raise PlcError("it renumbered its namespaces")
        if namespaces != known:
            self._namespaces, self._repair_at_s = namespaces, -math.inf

    def _poll(self) -> None:
        timing, proven_s = self._timing, self.proven_s
        self._poller.review(proven_s)
        self._poller.ask(self._monitoring.to_read(self._points, proven_s - timing.quiet_s))

    async def _watch_heartbeats(self) -> None:
        while True:
            while not self._heartbeats:
                await self._followed.wait()
            now_s, pause_s, due = time.monotonic(), _BEAT_PAUSE_S, []
            calm_s = self._timing.quiet_s
            for beat in self._heartbeats:
                still_s = beat.still_s(now_s)
                left_s = beat.timeout_s - still_s
                # Until it has changed once, it is in doubt from the start.
                doubt_in_s = left_s - min(_URGENT_FOR_S, 0.6 * beat.timeout_s)
                if beat.changed_s == -math.inf:
                    doubt_in_s = 0
                calm_s = min(calm_s, doubt_in_s)
                if doubt_in_s <= 0 and beat.value is not None:
                    due.append(beat)
                    if left_s > 0 and min(left_s, still_s) < _URGENT_FOR_S:
                        pause_s = _URGENT_BEAT_PAUSE_S
            self._poller.ask(due)
            await asyncio.sleep(calm_s if calm_s > 0 else random.uniform(*pause_s))

    async def _keep_repairing(self) -> None:
        """Apart from the probes, since subscribing to thousands of tags takes seconds."""
        while True:
            await self._probed.wait()
            if await self._monitoring.drop_dead(self.proven_s):
                self._repair_at_s = -math.inf
            if self._namespaces is not None and time.monotonic() >= self._repair_at_s:
                self._repair_at_s = time.monotonic() + self._timing.repair_s
                bind([p for p in self._points if p.node is None], self._namespaces, self._timing)
                await self._monitoring.cover(self._points)

    async def _keep_checking(self) -> None:
        recheck_at_s = -math.inf
        while True:
            await self._probed.wait()
            now_s = time.monotonic()
            if again := now_s >= recheck_at_s:
                recheck_at_s = now_s + self._timing.repair_s
            lacking = self._lacking
            for point in lacking:
                if point.early and now_s > point.early_until_s:
                    point.lose_patience()
            due = [p for p in lacking if p.has_value and (again if p.problem else not p.checked)]
            await check(self._session, due)
            self._log_problems(lacking)

    def _log_problems(self, lacking: list[PlcPoint]) -> None:
        for point in lacking:
            problem = None if point.is_awaited else point.problem
            if problem and problem.reason != self._logged.get(point):
                self._logged[point] = problem.reason
                self._log.warning("plc_tag_unusable", node=point.address, problem=str(problem))
        for point in [point for point in self._logged if point.value is not None]:
            del self._logged[point]
            self._log.info("plc_tag_found", node=point.address)
