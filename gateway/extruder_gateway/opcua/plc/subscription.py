"""One subscription, through which the PLC tells us of changes."""

import itertools
import time
from collections.abc import Collection, Sequence

from asyncua import ua

from extruder_gateway.opcua.plc.decoding import Publication
from extruder_gateway.opcua.plc.points import Point
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.timing import Timing

# Fast enough for a pressure spike or a toggling heartbeat, and within what PLCs allow.
_CLOSE_SAMPLING_MS = 100.0
# Holds every sample of a 3 s pause.
_CLOSE_QUEUE = 30
_KEEP_ALIVE_COUNT = 8
_LIFETIME_COUNT = 120


class Subscription:
    def __init__(self, session: Session, terms: ua.CreateSubscriptionResult, timing: Timing):
        self.id = terms.SubscriptionId
        self.interval_s = terms.RevisedPublishingInterval / 1000
        self.reporting: set[Point] = set()
        """Those of which the PLC agreed to tell us promptly."""
        self.missed_changes = 0
        """How many probes found a change since the last one was reported."""
        self.ended = False
        self._session = session
        self._timing = timing
        self._longest_silence_s = self.interval_s * (terms.RevisedMaxKeepAliveCount + 1)
        self._heard_s = time.monotonic()
        self._handles = itertools.count(1)
        self._points: dict[int, Point] = {}
        self._item_ids: dict[Point, int] = {}

    @classmethod
    async def create(cls, session: Session, timing: Timing) -> "Subscription":
        request = ua.CreateSubscriptionRequest()
        request.Parameters = ua.CreateSubscriptionParameters(
            RequestedPublishingInterval=timing.publish_s * 1000,
            RequestedLifetimeCount=_LIFETIME_COUNT,
            RequestedMaxKeepAliveCount=_KEEP_ALIVE_COUNT,
            PublishingEnabled=True,
        )
        answer = await session.ask(request, ua.CreateSubscriptionResponse)
        return cls(session, answer.Parameters, timing)

    @property
    def points(self) -> Collection[Point]:
        return self._item_ids.keys()

    def is_dead(self, proven_s: float) -> bool:
        """Silence counts only up to when the PLC last answered something else."""
        is_silent = proven_s - self._heard_s > self._longest_silence_s + self._timing.stale_s
        # One or two probes may just have been quicker than the report.
        return self.ended or is_silent or self.missed_changes > 3

    def deliver(self, publication: Publication) -> None:
        now_s = self._heard_s = time.monotonic()
        self.ended |= publication.ended
        if publication.changes:
            self.missed_changes = 0
        # What a slow subscription brings is older than what we read, and only its peaks are news.
        is_prompt = self.interval_s <= self._timing.quiet_s
        for handle, value, status in publication.changes:
            point = self._points.get(handle)
            if point is not None and point.node is not None:
                if is_prompt:
                    point.accept(value, status, now_s)
                else:
                    point.accept_late(value, status)

    async def add(self, points: Sequence[Point]) -> None:
        """No filter is asked for, so there is none to refuse."""

        async def create(batch: Sequence[int]) -> list[ua.MonitoredItemCreateResult]:
            items = [self._item(handle) for handle in batch]
            request = ua.CreateMonitoredItemsRequest()
            request.Parameters = ua.CreateMonitoredItemsParameters(
                self.id, ua.TimestampsToReturn.Neither, items
            )
            results = (await self._session.ask(request, ua.CreateMonitoredItemsResponse)).Results
            for handle, result in zip(batch, results or (), strict=False):
                self._note(handle, result)
            return results

        new = dict(zip(self._handles, points, strict=False))
        self._points |= new
        try:
            await self._session.in_batches(ua.CreateMonitoredItemsRequest, list(new), create)
        finally:
            self._points = {h: p for h, p in self._points.items() if p in self._item_ids}

    async def remove(self, points: Sequence[Point]) -> None:
        async def delete(batch: Sequence[int]) -> list[ua.StatusCode]:
            request = ua.DeleteMonitoredItemsRequest()
            request.Parameters = ua.DeleteMonitoredItemsParameters(self.id, list(batch))
            return (await self._session.ask(request, ua.DeleteMonitoredItemsResponse)).Results

        item_ids = [self._item_ids.pop(point) for point in points]
        self.reporting.difference_update(points)
        self._points = {h: p for h, p in self._points.items() if p in self._item_ids}
        await self._session.in_batches(ua.DeleteMonitoredItemsRequest, item_ids, delete)

    async def delete(self) -> None:
        request = ua.DeleteSubscriptionsRequest()
        request.Parameters.SubscriptionIds = [self.id]
        await self._session.send(request)

    def _item(self, handle: int) -> ua.MonitoredItemCreateRequest:
        point = self._points[handle]
        closely = point.watch_closely
        return ua.MonitoredItemCreateRequest(
            ua.ReadValueId(point.node, ua.AttributeIds.Value),
            ua.MonitoringMode.Reporting,
            ua.MonitoringParameters(
                ClientHandle=handle,
                SamplingInterval=_CLOSE_SAMPLING_MS if closely else 2000 * self._timing.publish_s,
                QueueSize=_CLOSE_QUEUE if closely else 1,
                DiscardOldest=True,
            ),
        )

    def _note(self, handle: int, result: ua.MonitoredItemCreateResult) -> None:
        if result.StatusCode.is_good():
            point = self._points[handle]
            self._item_ids[point] = result.MonitoredItemId
            if max(result.RevisedSamplingInterval / 1000, self.interval_s) <= self._timing.quiet_s:
                self.reporting.add(point)
