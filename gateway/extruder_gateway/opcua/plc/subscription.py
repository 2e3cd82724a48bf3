"""One subscription, through which the PLC tells us of changes."""

import itertools
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from asyncua import ua

from extruder_gateway.opcua.plc.decoding import Publication
from extruder_gateway.opcua.plc.points import BAD, PlcPoint
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.timing import Timing

# Fast enough for a pressure spike or a toggling heartbeat, and within what PLCs allow.
CLOSE_SAMPLING_S = 0.1
# Holds every sample of a 3 s pause.
_CLOSE_QUEUE = 30
_KEEP_ALIVE_COUNT = 8
_LIFETIME_COUNT = 120


@dataclass(frozen=True, slots=True)
class _Item:
    id: int
    added_s: float


class Subscription:
    def __init__(self, session: Session, terms: ua.CreateSubscriptionResult, timing: Timing):
        self.id = terms.SubscriptionId
        self.interval_s = terms.RevisedPublishingInterval / 1000
        self.reporting: set[PlcPoint] = set()
        """Those of which the PLC agreed to tell us promptly."""
        self.missed_changes = 0
        """How many probes found a change since the last one was reported."""
        self.ended = False
        self._session = session
        self._timing = timing
        self._longest_silence_s = self.interval_s * (terms.RevisedMaxKeepAliveCount + 1)
        self._heard_s = time.monotonic()
        self._handles = itertools.count(1)
        self._points: dict[int, PlcPoint] = {}
        self._items: dict[PlcPoint, _Item] = {}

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
    def points(self) -> Collection[PlcPoint]:
        return self._items.keys()

    def is_dead(self, proven_s: float) -> bool:
        """Silence counts only up to when the PLC last answered something else."""
        is_silent = proven_s - self._heard_s > self._longest_silence_s + self._timing.stale_s
        # One or two probes may just have been quicker than the report.
        return self.ended or is_silent or self.missed_changes > 3

    def lapsed(self, now_s: float) -> list[PlcPoint]:
        """Those whose item may be dead, as after their tag was deleted."""
        timing, lapsed = self._timing, []
        for point, item in self._items.items():
            if point.value is not None:
                continue
            age_s = now_s - item.added_s
            if point.is_missing:
                if point.usable_s > item.added_s or age_s > timing.first_value_s:
                    lapsed.append(point)
            elif point.is_known_bad and age_s > timing.remonitor_s:
                lapsed.append(point)
        return lapsed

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
                    point.reported_bad = status >= BAD
                    point.accept(value, status, now_s)
                else:
                    point.accept_late(value, status)

    async def add(self, points: Sequence[PlcPoint]) -> None:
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
        self._expect_silence(points)
        try:
            await self._session.in_batches(ua.CreateMonitoredItemsRequest, list(new), create)
        finally:
            self._points = {h: p for h, p in self._points.items() if p in self._items}

    async def remove(self, points: Sequence[PlcPoint]) -> None:
        async def delete(batch: Sequence[int]) -> list[ua.StatusCode]:
            request = ua.DeleteMonitoredItemsRequest()
            request.Parameters = ua.DeleteMonitoredItemsParameters(self.id, list(batch))
            return (await self._session.ask(request, ua.DeleteMonitoredItemsResponse)).Results

        if not points:
            return
        item_ids = [self._items.pop(point).id for point in points]
        for point in points:
            point.sampling_s = None
        self.reporting.difference_update(points)
        self._points = {h: p for h, p in self._points.items() if p in self._items}
        await self._session.in_batches(ua.DeleteMonitoredItemsRequest, item_ids, delete)

    async def delete(self) -> None:
        self._expect_silence(self.points)
        request = ua.DeleteSubscriptionsRequest()
        request.Parameters.SubscriptionIds = [self.id]
        await self._session.send(request)

    def _expect_silence(self, points: Collection[PlcPoint]) -> None:
        """Some servers fetch a tag only once it has been monitored for a while."""
        until_s = time.monotonic() + self._timing.first_value_s
        for point in points:
            point.be_patient(until_s)

    def _item(self, handle: int) -> ua.MonitoredItemCreateRequest:
        point = self._points[handle]
        closely = point.watch_closely
        return ua.MonitoredItemCreateRequest(
            ua.ReadValueId(point.node, ua.AttributeIds.Value),
            ua.MonitoringMode.Reporting,
            ua.MonitoringParameters(
                ClientHandle=handle,
                SamplingInterval=1000
                * (CLOSE_SAMPLING_S if closely else 2 * self._timing.publish_s),
                QueueSize=_CLOSE_QUEUE if closely else 1,
                DiscardOldest=True,
            ),
        )

    def _note(self, handle: int, result: ua.MonitoredItemCreateResult) -> None:
        if not result.StatusCode.is_good():
            return
        point, sampling_s = self._points[handle], result.RevisedSamplingInterval / 1000
        self._items[point] = _Item(result.MonitoredItemId, time.monotonic())
        # Samples that do not fit the queue are lost.
        point.sampling_s = max(sampling_s, self.interval_s / max(result.RevisedQueueSize, 1))
        if max(sampling_s, self.interval_s) <= self._timing.quiet_s:
            self.reporting.add(point)
