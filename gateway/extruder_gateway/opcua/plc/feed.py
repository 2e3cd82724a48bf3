"""Keeps points up to date for as long as one session lasts.

Changes come by subscription. Whatever has not been heard of lately is read, so a tag that never
changes is proven fresh, and a subscription that dies or is refused costs no value.
"""

import asyncio
import math
import time
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager

import structlog
from asyncua import ua

from extruder_gateway.opcua.plc.binding import bind, no_such_tag
from extruder_gateway.opcua.plc.decoding import decode_publish
from extruder_gateway.opcua.plc.failures import PlcError, explained
from extruder_gateway.opcua.plc.nodes import NAMESPACES, as_namespaces
from extruder_gateway.opcua.plc.points import Point, is_missing
from extruder_gateway.opcua.plc.session import Session, standard_node
from extruder_gateway.opcua.plc.subscription import Subscription
from extruder_gateway.opcua.plc.timing import Timing

_SERVER_STATE = standard_node(ua.ObjectIds.Server_ServerStatus_State)
_HALTED = {s.value: s.name for s in ua.ServerState if s.name not in ("Running", "Unknown")}


class Feed:
    def __init__(self, session: Session, endpoint: str, timing: Timing) -> None:
        self.points: Sequence[Point] = ()
        self.proven_s = -math.inf
        """When we sent the last probe that was answered."""
        self.halted: str | None = None
        """The server's state, where it admits that it is not running."""
        self._session = session
        self._timing = timing
        self._log = structlog.get_logger().bind(endpoint=endpoint)
        self._namespaces: list[str] | None = None
        self._subscription: Subscription | None = None
        self._subscribed = asyncio.Event()
        self._probed = asyncio.Event()
        self._repair_at_s = -math.inf

    def follow(self, points: Sequence[Point]) -> None:
        self.points, self._repair_at_s = points, -math.inf

    async def run(self, watch: Coroutine[None, None, None]) -> None:
        """Ends only with an error, of its own or of `watch`."""
        # Not a TaskGroup, which before Python 3.13 drops a cancellation that meets an error.
        jobs = self._listen(), self._keep_probing(), self._keep_repairing(), watch
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_probing(self) -> None:
        while True:
            await self._probe()
            self._probed.set()
            await asyncio.sleep(self.proven_s + self._timing.probe_s - time.monotonic())

    async def _probe(self) -> None:
        asked_s = time.monotonic()
        reporting = self._subscription.reporting if self._subscription else set()
        quiet_since_s = asked_s - self._timing.quiet_s
        due = {
            point: point.node
            for point in self.points
            if point.node is not None and (point.heard_s < quiet_since_s or point not in reporting)
        }
        (state, _), (namespaces, _), *samples = await self._session.read(
            [_SERVER_STATE, NAMESPACES, *due.values()]
        )
        self._note_namespaces(as_namespaces(namespaces))
        now_s, missed = time.monotonic(), False
        for (point, node), (value, status) in zip(due.items(), samples, strict=True):
            if point.node is not node or point.heard_s > asked_s:
                continue
            point.accept(value, status, now_s)
            missed |= point.changed_s == now_s and point in reporting
            if is_missing(status):
                point.unbind(no_such_tag(point))
                self._log_problem(point)
        if missed and self._subscription:
            self._subscription.missed_changes += 1
        self.halted = _HALTED.get(state) if isinstance(state, int) else None
        self.proven_s = asked_s

    def _note_namespaces(self, namespaces: list[str]) -> None:
        known = self._namespaces
        if known is not None and namespaces[: len(known)] != known:
            raise PlcError("it renumbered its namespaces")
        if namespaces != known:
            self._namespaces, self._repair_at_s = namespaces, -math.inf

    async def _keep_repairing(self) -> None:
        """Apart from the probes, since subscribing to thousands of tags takes seconds."""
        while True:
            await self._probed.wait()
            self._probed.clear()
            if self._subscription and self._subscription.is_dead(self.proven_s):
                self._log.warning("plc_subscription_lost")
                lost, self._subscription = self._subscription, None
                self._subscribed.clear()
                with _refusal_accepted():
                    await lost.delete()
            if self._namespaces is not None and time.monotonic() >= self._repair_at_s:
                self._repair_at_s = time.monotonic() + self._timing.repair_s
                await self._repair(self._namespaces)

    async def _repair(self, namespaces: list[str]) -> None:
        if self._subscription:
            wanted = {point for point in self.points if point.node is not None}
            if gone := [point for point in self._subscription.points if point not in wanted]:
                with _refusal_accepted():
                    await self._subscription.remove(gone)
        await self._bind([point for point in self.points if point.node is None], namespaces)
        with _refusal_accepted():
            if self._subscription is None:
                self._subscription = await Subscription.create(self._session, self._timing)
                self._subscribed.set()
            known = self._subscription.points
            if new := [p for p in self.points if p.node is not None and p not in known]:
                await self._subscription.add(new)

    async def _bind(self, points: list[Point], namespaces: list[str]) -> None:
        before = [point.problem and point.problem.reason for point in points]
        await bind(self._session, points, namespaces, self._timing)
        for point, reason in zip(points, before, strict=True):
            if point.problem and point.problem.reason != reason:
                self._log_problem(point)
            elif reason and not point.problem:
                self._log.info("plc_tag_found", node=point.address)

    def _log_problem(self, point: Point) -> None:
        self._log.warning("plc_tag_unusable", node=point.address, problem=str(point.problem))

    async def _listen(self) -> None:
        request = ua.PublishRequest()
        while True:
            await self._subscribed.wait()
            try:
                data = await self._session.send(request)
                with explained():
                    publication = decode_publish(data)
            except PlcError as error:
                if error.status is None:
                    raise
                # If the subscription is gone, its silence will tell.
                await asyncio.sleep(self._timing.probe_s)
                continue
            request = ua.PublishRequest()
            if (number := publication.sequence_number) is not None:
                receipt = ua.SubscriptionAcknowledgement(publication.subscription_id, number)
                request.Parameters.SubscriptionAcknowledgements = [receipt]
            if self._subscription and self._subscription.id == publication.subscription_id:
                self._subscription.deliver(publication)


@contextmanager
def _refusal_accepted() -> Iterator[None]:
    """What the PLC will not report, we read."""
    try:
        yield
    except PlcError as error:
        if error.status is None:
            raise
