"""Keeps a subscription to the points, and knows which of them it does not vouch for."""

import asyncio
import time
from collections.abc import Sequence

from asyncua import ua
from structlog.typing import FilteringBoundLogger

from extruder_gateway.opcua.plc.decoding import UNDECODABLE, decode_publish
from extruder_gateway.opcua.plc.failures import PlcError, explained, refusal_accepted
from extruder_gateway.opcua.plc.points import HeartbeatPoint, PlcPoint
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.subscription import Subscription
from extruder_gateway.opcua.plc.timing import Timing


class Monitoring:
    def __init__(self, session: Session, timing: Timing, log: FilteringBoundLogger) -> None:
        self._session = session
        self._timing = timing
        self._log = log
        self._subscription: Subscription | None = None
        self._subscribed = asyncio.Event()
        self._adding: set[PlcPoint] = set()

    def to_read(self, points: Sequence[PlcPoint], quiet_since_s: float) -> list[PlcPoint]:
        """A tag that is reported as Bad is left alone: it may hang on a device that is dead."""
        reporting = self._subscription.reporting if self._subscription else set()
        return [
            point
            for point in points
            if (point.heard_s < quiet_since_s or point not in reporting)
            and not self._is_vouched_for(point, point in reporting, quiet_since_s)
        ]

    def _is_vouched_for(self, point: PlcPoint, is_reporting: bool, quiet_since_s: float) -> bool:
        return (is_reporting or point in self._adding) and (
            point.is_known_bad or max(point.heard_s, point.unread_until_s) >= quiet_since_s
        )

    def note_unreported_change(self, point: PlcPoint) -> None:
        # A clock bit does change between two samples.
        is_excused = isinstance(point, HeartbeatPoint)
        if self._subscription and point in self._subscription.reporting and not is_excused:
            self._subscription.missed_changes += 1

    async def cover(self, points: Sequence[PlcPoint]) -> None:
        """Makes the subscription hold these points, as far as the PLC agrees. The rest we read."""
        # A value that cannot be decoded would spoil each report that it is in.
        wanted = [p for p in points if p.node is not None and p.status != UNDECODABLE]
        with refusal_accepted():
            if subscription := self._subscription:
                kept = set(wanted)
                await subscription.remove([p for p in subscription.points if p not in kept])
        known = self._subscription.points if self._subscription else ()
        new = [point for point in wanted if point not in known]
        self._adding = set(new)
        with refusal_accepted():
            if self._subscription is None:
                self._subscription = await Subscription.create(self._session, self._timing)
                self._subscribed.set()
            await self._subscription.add(new)
        self._adding = set()

    def is_dead(self, proven_s: float) -> bool:
        return self._subscription is not None and self._subscription.is_dead(proven_s)

    async def drop_dead(self, proven_s: float) -> bool:
        """The whole subscription or single items. True if `cover` has any to make anew."""
        subscription = self._subscription
        if subscription is None:
            return False
        if subscription.is_dead(proven_s):
            self._log.warning("plc_subscription_lost")
            self._subscription = None
            self._subscribed.clear()
            with refusal_accepted():
                await subscription.delete()
            return True
        lapsed = subscription.lapsed(time.monotonic())
        self._adding = set(lapsed)
        with refusal_accepted():
            await subscription.remove(lapsed)
        return bool(lapsed)

    async def listen(self) -> None:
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
