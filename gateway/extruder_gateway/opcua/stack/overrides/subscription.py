"""asyncua's publishing loop, fed by our monitored items and held to our limits."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from asyncua import ua
from asyncua.server.address_space import AddressSpace
from asyncua.server.internal_subscription import InternalSubscription
from typing_extensions import override

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.encoding import data_changes
from extruder_gateway.opcua.stack.failures import log_failure
from extruder_gateway.opcua.stack.monitored_items import drain
from extruder_gateway.opcua.stack.subscribed_items import SubscribedItems

Terms = ua.CreateSubscriptionParameters | ua.ModifySubscriptionParameters

# OPC 10000-4 asks for this many keep-alives in a lifetime. A session gets as many in its timeout,
# since a client with nothing to hear sends nothing either.
_KEEP_ALIVES = 3


class Subscription(InternalSubscription):
    def __init__(
        self,
        subscription_id: int,
        items: SubscribedItems,
        send: Callable[..., Any],
        next_request: Callable[..., Any] | None,
        expire: Callable[[], object],
        enabled: bool,
    ) -> None:
        # The id comes later, because asyncua names a logger after it, and loggers are never freed.
        data = ua.CreateSubscriptionResult()
        super().__init__(
            data,
            AddressSpace(),
            send,
            ua.NodeId(),
            next_request,
            expire,
            no_acks_limit=limits.UNACKNOWLEDGED_MESSAGES,
            publishing_enabled=enabled,
        )
        self.items = items
        base: InternalSubscription = self
        base.data = replace(data, SubscriptionId=subscription_id)
        # asyncua only asks whether these are empty, so their entries can be of our types.
        base._triggered_datachanges = cast(Any, items.due_values)
        base._triggered_events = cast(Any, items.due_events)

    def agree(self, terms: Terms, session_timeout_s: float) -> None:
        silence_s = min(session_timeout_s, limits.LONGEST_LIFETIME_S) / _KEEP_ALIVES
        # In this order NaN becomes the fastest.
        interval_s = min(
            silence_s, max(limits.FASTEST_PUBLISHING_S, terms.RequestedPublishingInterval / 1000)
        )
        keep_alive = min(max(terms.RequestedMaxKeepAliveCount, 1), int(silence_s / interval_s))
        lifetime = min(
            terms.RequestedLifetimeCount or math.inf, limits.LONGEST_LIFETIME_S / interval_s
        )
        self.items.publishing_interval_s = interval_s
        self.data.RevisedPublishingInterval = interval_s * 1000
        self.data.RevisedMaxKeepAliveCount = keep_alive
        self.data.RevisedLifetimeCount = max(int(lifetime), _KEEP_ALIVES * keep_alive)
        most = limits.NOTIFICATIONS_PER_MESSAGE
        base: InternalSubscription = self
        base.max_notifications_per_publish = min(terms.MaxNotificationsPerPublish or most, most)

    @override
    async def _subscription_loop(self) -> None:
        try:
            await super()._subscription_loop()
        except Exception as error:  # noqa: BLE001 - asyncua would end this task unheard.
            log_failure("Publish", error)

    @override
    def has_published_results(self) -> bool:
        self.items.take_turn()
        return super().has_published_results()

    @override
    def _pop_triggered_datachanges(self, result: ua.PublishResult, limit: int | None = None) -> int:
        taken = drain(self.items.due_values, limit or 0)
        if taken:
            result.NotificationMessage.NotificationData.append(data_changes(taken))
        return len(taken)

    @override
    def _pop_triggered_events(self, result: ua.PublishResult, limit: int | None = None) -> None:
        if taken := drain(self.items.due_events, limit or 0):
            result.NotificationMessage.NotificationData.append(ua.EventNotificationList(taken))
