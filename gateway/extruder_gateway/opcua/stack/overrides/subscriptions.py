"""One session's subscriptions. asyncua keeps everyone's together, where anyone can touch them."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from asyncua import ua
from asyncua.server.address_space import AddressSpace
from asyncua.server.subscription_service import SubscriptionService
from typing_extensions import override

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, Id, Type, fault, standard_id, status_code
from extruder_gateway.opcua.stack.encoding import times_left_out
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.overrides.subscription import Subscription
from extruder_gateway.opcua.stack.pacing import paced, some
from extruder_gateway.opcua.stack.quota import Quotas
from extruder_gateway.opcua.stack.sampling import Read
from extruder_gateway.opcua.stack.subscribed_items import SubscribedItems
from extruder_gateway.opcua.stack.write_and_call import argument_refusal, call_result

_GET_ITEMS = standard_id(Id.Server_GetMonitoredItems)
_RESEND = standard_id(Id.Server_ResendData)
# The methods on a session's own subscriptions, with the number of ids that each takes.
SUBSCRIPTION_METHODS = {
    standard_id(Id.ConditionType_ConditionRefresh): 1,
    standard_id(Id.ConditionType_ConditionRefresh2): 2,
    _GET_ITEMS: 1,
    _RESEND: 1,
}


class Subscriptions(SubscriptionService):
    def __init__(
        self, namespace: Namespace, read: Read, quotas: Quotas, ids: Iterator[int]
    ) -> None:
        super().__init__(AddressSpace())
        self.session_timeout_s = limits.SESSION_TIMEOUT_S
        self._namespace = namespace
        self._read = read
        self._quotas = quotas
        self._ids = ids

    @override
    async def create_subscription(
        self,
        params: ua.CreateSubscriptionParameters,
        callback: Callable[..., Any],
        session_id: ua.NodeId,
        request_callback: Callable[..., Any] | None = None,
    ) -> ua.CreateSubscriptionResult:
        self._quotas.subscriptions.take()
        number = next(self._ids)
        self.subscriptions[number] = subscription = Subscription(
            number,
            SubscribedItems(self._namespace, self._read, self._quotas),
            callback,
            request_callback,
            lambda: self._forget(number),
            params.PublishingEnabled,
        )
        subscription.agree(params, self.session_timeout_s)
        await subscription.start()
        return subscription.data

    @override
    def modify_subscription(
        self, params: ua.ModifySubscriptionParameters
    ) -> ua.ModifySubscriptionResult:
        subscription = self._get(params.SubscriptionId)
        subscription.agree(params, self.session_timeout_s)
        data = subscription.data
        return ua.ModifySubscriptionResult(
            data.RevisedPublishingInterval, data.RevisedLifetimeCount, data.RevisedMaxKeepAliveCount
        )

    @override
    async def delete_subscriptions(self, ids: list[int]) -> list[ua.StatusCode]:
        found = [self._forget(number) for number in some(ids)]
        await asyncio.gather(*(subscription.stop() for subscription in found if subscription))
        return [status_code(Codes.Good if one else Codes.BadSubscriptionIdInvalid) for one in found]

    @override
    async def set_publishing_mode(
        self, params: ua.SetPublishingModeParameters
    ) -> list[ua.StatusCode]:
        some(params.SubscriptionIds)
        return await super().set_publishing_mode(params)

    @override
    async def create_monitored_items(
        self, params: ua.CreateMonitoredItemsParameters, read_denial: object = None
    ) -> list[ua.MonitoredItemCreateResult]:
        left_out = times_left_out(params.TimestampsToReturn)
        # Looked up for each, because it may expire while we yield.
        return [
            self._get(params.SubscriptionId).items.create(request, left_out)
            async for request in paced(params.ItemsToCreate)
        ]

    @override
    def modify_monitored_items(
        self, params: ua.ModifyMonitoredItemsParameters
    ) -> list[ua.MonitoredItemModifyResult]:
        items = self._get(params.SubscriptionId).items
        left_out = times_left_out(params.TimestampsToReturn)
        return [items.modify(request, left_out) for request in some(params.ItemsToModify)]

    @override
    async def set_monitoring_mode(
        self, params: ua.SetMonitoringModeParameters
    ) -> list[ua.StatusCode]:
        items = self._get(params.SubscriptionId).items
        return [
            status_code(items.set_mode(number, params.MonitoringMode))
            async for number in paced(params.MonitoredItemIds, limits.ITEMS_PER_SESSION)
        ]

    @override
    def delete_monitored_items(
        self, params: ua.DeleteMonitoredItemsParameters
    ) -> list[ua.StatusCode]:
        items = self._get(params.SubscriptionId).items
        return [status_code(items.delete(number)) for number in some(params.MonitoredItemIds)]

    def call(self, request: ua.CallMethodRequest) -> ua.CallMethodResult:
        ids = [argument.Value for argument in request.InputArguments or ()]
        if refusal := argument_refusal(ids, [int] * SUBSCRIPTION_METHODS[request.MethodId]):
            return refusal
        if ids[0] not in self.subscriptions:
            return call_result(Codes.BadSubscriptionIdInvalid)
        items, result = self._get(ids[0]).items, call_result(Codes.Good)
        if request.MethodId == _GET_ITEMS:
            handles = items.handles()
            both = list(handles), list(handles.values())
            result.OutputArguments = [ua.Variant(one, Type.UInt32, is_array=True) for one in both]
        elif request.MethodId == _RESEND:
            items.resend()
        else:
            result = call_result(items.refresh_conditions(*ids[1:]))
        return result

    def _get(self, number: int) -> Subscription:
        subscription = self.subscriptions.get(number)
        if not isinstance(subscription, Subscription):
            raise fault(Codes.BadSubscriptionIdInvalid)
        return subscription

    def _forget(self, number: int) -> Subscription | None:
        subscription = self.subscriptions.pop(number, None)
        if not isinstance(subscription, Subscription):
            return None
        subscription.items.close()
        self._quotas.subscriptions.give_back()
        return subscription
