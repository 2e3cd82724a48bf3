"""One client's session. It has its own subscriptions, so no other session can touch them."""

import asyncio
import itertools
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from asyncua import ua
from asyncua.common.utils import create_nonce
from asyncua.server.address_space import AttributeService, ViewService
from asyncua.server.internal_server import InternalServer
from asyncua.server.internal_session import InternalSession, SessionState
from asyncua.server.subscription_service import SubscriptionService

from extruder_gateway.opcua.server import changes, limits
from extruder_gateway.opcua.server.access import Access, Login
from extruder_gateway.opcua.server.catalog import Catalog
from extruder_gateway.opcua.server.history import History
from extruder_gateway.opcua.server.methods import argument_refusal, call_result
from extruder_gateway.opcua.server.monitoring import MonitoredItems
from extruder_gateway.opcua.server.nodes import Attribute, Id, Type
from extruder_gateway.opcua.server.private.space import Space
from extruder_gateway.opcua.server.private.subscription import Subscription
from extruder_gateway.opcua.server.quota import Quotas, server_quotas

Codes = ua.StatusCodes
T = TypeVar("T")

_NONCE_BYTES = 32
_TURN_S = 0.02
# With the number of ids that each takes. Refreshing changes nothing, so it needs no account.
_REFRESHES = {
    ua.NodeId(Id.ConditionType_ConditionRefresh): 1,
    ua.NodeId(Id.ConditionType_ConditionRefresh2): 2,
}


@dataclass(frozen=True, slots=True)
class Shared:
    """What all sessions work on."""

    catalog: Catalog
    history: History
    access: Access
    space: Space
    quotas: Quotas = field(default_factory=server_quotas)
    subscription_ids: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))


class Session(InternalSession):
    def __init__(self, iserver: InternalServer, shared: Shared, name: str) -> None:
        super().__init__(iserver, shared.space, SubscriptionService(shared.space), name)
        # asyncua's own tokens count up.
        self.auth_token = ua.NodeId(secrets.token_bytes(_NONCE_BYTES))
        self.login: Login | None = None
        self.host = ""
        self.encrypted = False
        self._shared = shared
        self._quotas = shared.quotas.for_a_session()
        self._attributes = AttributeService(shared.space)
        self._view = ViewService(shared.space)

    @property
    def closed(self) -> bool:
        return self.state is SessionState.Closed

    async def create_session(
        self, params: ua.CreateSessionParameters, sockname: tuple[str, int] | None = None
    ) -> ua.CreateSessionResult:
        if not params.RequestedSessionTimeout > 0:
            params.RequestedSessionTimeout = limits.SESSION_TIMEOUT_S * 1000
        result = await super().create_session(params, sockname)
        result.MaxRequestMessageSize = limits.MESSAGE_BYTES
        return result

    async def activate_session(
        self, params: ua.ActivateSessionParameters, peer_certificate: bytes | None
    ) -> ua.ActivateSessionResult:
        assert self.nonce
        self.login = await self._shared.access.log_in(
            self.host, params.UserIdentityToken, self.nonce, self.encrypted
        )
        if self.closed:
            raise ua.UaStatusCodeError(Codes.BadSessionClosed)
        self.state, self.nonce = SessionState.Activated, create_nonce(_NONCE_BYTES)
        return ua.ActivateSessionResult(ServerNonce=self.nonce)

    async def close_session(self, delete_subs: bool = True) -> None:
        self.state = SessionState.Closed
        await self.delete_subscriptions(list(self.subscription_service.subscriptions))

    async def read(self, params: ua.ReadParameters) -> list[ua.DataValue]:
        times = params.TimestampsToReturn
        return [self._read(target, times) async for target in _paced(params.NodesToRead)]

    async def browse(self, params: ua.BrowseParameters) -> list[ua.BrowseResult]:
        results, room = [], limits.REFERENCES_PER_CALL
        async for target in _paced(params.NodesToBrowse):
            result = self._view.browse(replace(params, NodesToBrowse=[target]))[0]
            page_size = params.RequestedMaxReferencesPerNode
            results.append(self._browse_continuation_points.first_page(result, page_size))
            room -= len(results[-1].References)
            if room < 0:
                raise ua.UaStatusCodeError(Codes.BadResponseTooLarge)
        return results

    async def translate_browsepaths_to_nodeids(
        self, params: list[ua.BrowsePath]
    ) -> list[ua.BrowsePathResult]:
        return [
            self._view.translate_browsepaths_to_nodeids([path])[0]
            if 0 < len(path.RelativePath.Elements) <= limits.PATH_STEPS
            else ua.BrowsePathResult(ua.StatusCode(Codes.BadNoMatch))
            async for path in _paced(params)
        ]

    async def history_read(self, params: ua.HistoryReadParameters) -> list[ua.HistoryReadResult]:
        _check_count(params.NodesToRead, limits.HISTORY_NODES_PER_CALL)
        return await self._shared.history.read(params)

    async def write(self, params: ua.WriteParameters) -> list[ua.StatusCode]:
        return [
            ua.StatusCode(await changes.write(self._shared.catalog, await self._user(), request))
            async for request in _paced(params.NodesToWrite, limits.WRITES_PER_CALL)
        ]

    async def call(self, params: list[ua.CallMethodRequest]) -> list[ua.CallMethodResult]:
        return [
            self._refresh(request)
            if request.MethodId in _REFRESHES
            else await changes.call(self._shared.catalog, await self._user(), request)
            async for request in _paced(params, limits.METHODS_PER_CALL)
        ]

    async def create_subscription(
        self,
        params: ua.CreateSubscriptionParameters,
        callback: Callable[..., Any],
        request_callback: Callable[..., Any] | None = None,
    ) -> ua.CreateSubscriptionResult:
        self._quotas.subscriptions.take()
        number = next(self._shared.subscription_ids)
        items = MonitoredItems(self._shared.catalog, self._read, self._quotas)
        subscription = Subscription(
            number,
            items,
            callback,
            request_callback,
            lambda: self._forget(number),
            params.PublishingEnabled,
        )
        subscription.agree(params, self.session_timeout or limits.SESSION_TIMEOUT_S)
        self.subscription_service.subscriptions[number] = subscription
        await subscription.start()
        return subscription.data

    def modify_subscription(
        self, params: ua.ModifySubscriptionParameters
    ) -> ua.ModifySubscriptionResult:
        subscription = self._subscription(params.SubscriptionId)
        subscription.agree(params, self.session_timeout or limits.SESSION_TIMEOUT_S)
        data = subscription.data
        return ua.ModifySubscriptionResult(
            data.RevisedPublishingInterval, data.RevisedLifetimeCount, data.RevisedMaxKeepAliveCount
        )

    async def delete_subscriptions(self, ids: list[int]) -> list[ua.StatusCode]:
        found = [self._forget(number) for number in ids]
        await asyncio.gather(*(subscription.stop() for subscription in found if subscription))
        return [
            ua.StatusCode(Codes.Good if one else Codes.BadSubscriptionIdInvalid) for one in found
        ]

    async def create_monitored_items(
        self, params: ua.CreateMonitoredItemsParameters
    ) -> list[ua.MonitoredItemCreateResult]:
        # Looked up for each, because it may expire while we yield.
        return [
            self._subscription(params.SubscriptionId).items.create(request)
            async for request in _paced(params.ItemsToCreate)
        ]

    async def modify_monitored_items(
        self, params: ua.ModifyMonitoredItemsParameters
    ) -> list[ua.MonitoredItemModifyResult]:
        items = self._subscription(params.SubscriptionId).items
        return [items.modify(request) async for request in _paced(params.ItemsToModify)]

    async def set_monitoring_mode(
        self, params: ua.SetMonitoringModeParameters
    ) -> list[ua.StatusCode]:
        items, ids = self._subscription(params.SubscriptionId).items, params.MonitoredItemIds
        return [
            ua.StatusCode(items.set_mode(number, params.MonitoringMode))
            async for number in _paced(ids, limits.ITEMS_PER_SESSION)
        ]

    async def delete_monitored_items(
        self, params: ua.DeleteMonitoredItemsParameters
    ) -> list[ua.StatusCode]:
        items, ids = self._subscription(params.SubscriptionId).items, params.MonitoredItemIds
        return [
            ua.StatusCode(items.delete(number))
            async for number in _paced(ids, limits.ITEMS_PER_SESSION)
        ]

    async def _user(self) -> str | None:
        if self.login is None or await self._shared.access.lapsed({self.login}):
            return None
        return self.login.name

    def _read(
        self, target: ua.ReadValueId, times: ua.TimestampsToReturn = ua.TimestampsToReturn.Both
    ) -> ua.DataValue:
        (value,) = self._attributes.read(ua.ReadParameters(0, times, [target]))
        if self.login is None and value.to_python():
            if target.AttributeId == Attribute.UserAccessLevel:
                level = value.to_python() & ~int(ua.AccessLevelType.CurrentWrite)
                return ua.DataValue(ua.Variant(level, Type.Byte))
            if target.AttributeId == Attribute.UserExecutable:
                return ua.DataValue(ua.Variant(target.NodeId in _REFRESHES))
        return value

    def _refresh(self, request: ua.CallMethodRequest) -> ua.CallMethodResult:
        ids = [argument.Value for argument in request.InputArguments or ()]
        if refusal := argument_refusal(ids, [int] * _REFRESHES[request.MethodId]):
            return refusal
        if ids[0] not in self.subscription_service.subscriptions:
            return call_result(Codes.BadSubscriptionIdInvalid)
        return call_result(self._subscription(ids[0]).items.refresh_conditions(*ids[1:]))

    def _subscription(self, number: int) -> Subscription:
        subscription = self.subscription_service.subscriptions.get(number)
        if not isinstance(subscription, Subscription):
            raise ua.UaStatusCodeError(Codes.BadSubscriptionIdInvalid)
        return subscription

    def _forget(self, number: int) -> Subscription | None:
        subscription = self.subscription_service.subscriptions.pop(number, None)
        if not isinstance(subscription, Subscription):
            return None
        subscription.items.delete_all()
        self._quotas.subscriptions.give_back()
        return subscription


def _check_count(operations: Sequence[object] | None, limit: int) -> None:
    if not operations:
        raise ua.UaStatusCodeError(Codes.BadNothingToDo)
    if len(operations) > limit:
        raise ua.UaStatusCodeError(Codes.BadTooManyOperations)


async def _paced(operations: Sequence[T], limit: int = limits.NODES_PER_CALL) -> AsyncIterator[T]:
    """Lets the cycle run in the middle of a large request."""
    _check_count(operations, limit)
    clock = asyncio.get_running_loop().time
    turn_ends_s = clock() + _TURN_S
    for operation in operations:
        yield operation
        if clock() > turn_ends_s:
            await asyncio.sleep(0)
            turn_ends_s = clock() + _TURN_S
