"""One client's session: who it is, and the services that it may use."""

import itertools
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from asyncua import ua
from asyncua.common.utils import create_nonce
from asyncua.server.address_space import AttributeService, ViewService
from asyncua.server.internal_server import InternalServer
from asyncua.server.internal_session import InternalSession, SessionState
from typing_extensions import override

from extruder_gateway.opcua.stack import limits, write_and_call
from extruder_gateway.opcua.stack.codes import (
    Attribute,
    Codes,
    Type,
    fault,
    standard_id,
    status_code,
)
from extruder_gateway.opcua.stack.encoding import bulk
from extruder_gateway.opcua.stack.history import read_history
from extruder_gateway.opcua.stack.login import AccessRules, Login
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.overrides.address_space import JoinedAddressSpace
from extruder_gateway.opcua.stack.overrides.subscriptions import SUBSCRIPTION_METHODS, Subscriptions
from extruder_gateway.opcua.stack.pacing import paced, some
from extruder_gateway.opcua.stack.quota import Quotas, server_quotas

_NONCE_BYTES = 32
_Times = ua.TimestampsToReturn
_TIMES_LEFT_OUT: dict[ua.TimestampsToReturn, dict[str, Any]] = {
    _Times.Both: {},
    _Times.Source: {"ServerTimestamp": None},
    _Times.Server: {"SourceTimestamp": None},
    _Times.Neither: {"SourceTimestamp": None, "ServerTimestamp": None},
}


@dataclass(frozen=True, slots=True)
class Shared:
    """What all sessions work on."""

    namespace: Namespace
    access: AccessRules
    space: JoinedAddressSpace
    quotas: Quotas = field(default_factory=server_quotas)
    subscription_ids: Iterator[int] = field(default_factory=lambda: itertools.count(1))


class Session(InternalSession):
    def __init__(self, iserver: InternalServer, shared: Shared, name: str) -> None:
        self._subscriptions = Subscriptions(
            shared.namespace, self._read, shared.quotas.for_a_session(), shared.subscription_ids
        )
        super().__init__(iserver, shared.space, self._subscriptions, name)
        base: InternalSession = self
        # asyncua's own tokens count up.
        base.auth_token = standard_id(secrets.token_bytes(_NONCE_BYTES))
        self.login: Login | None = None
        self.host = ""
        self.encrypted = False
        self._shared = shared
        self._attributes = AttributeService(shared.space)
        self._view = ViewService(shared.space)

    @property
    def closed(self) -> bool:
        return self.state is SessionState.Closed

    @override
    async def create_session(
        self, params: ua.CreateSessionParameters, sockname: tuple[str, int] | None = None
    ) -> ua.CreateSessionResult:
        if not params.RequestedSessionTimeout > 0:
            params.RequestedSessionTimeout = limits.SESSION_TIMEOUT_S * 1000
        result = await super().create_session(params, sockname)
        result.MaxRequestMessageSize = limits.MESSAGE_BYTES
        self._subscriptions.session_timeout_s = result.RevisedSessionTimeout / 1000
        return result

    @override
    async def activate_session(
        self, params: ua.ActivateSessionParameters, peer_certificate: bytes | None
    ) -> ua.ActivateSessionResult:
        assert self.nonce
        self.login = await self._shared.access.log_in(
            self.host, params.UserIdentityToken, self.nonce, self.encrypted
        )
        if self.closed:
            raise fault(Codes.BadSessionClosed)
        base: InternalSession = self
        base.state, base.nonce = SessionState.Activated, create_nonce(_NONCE_BYTES)
        return ua.ActivateSessionResult(ServerNonce=self.nonce)

    @override
    async def close_session(self, delete_subs: bool = True) -> None:
        base: InternalSession = self
        base.state = SessionState.Closed
        if ids := list(self.subscription_service.subscriptions):
            await self.delete_subscriptions(ids)

    @override
    async def read(self, params: ua.ReadParameters) -> list[ua.DataValue]:
        times = params.TimestampsToReturn
        if times not in _TIMES_LEFT_OUT:
            raise fault(Codes.BadTimestampsToReturnInvalid)
        values, room = [], limits.READ_BYTES
        async for target in paced(params.NodesToRead):
            values.append(replace(self._read(target), **_TIMES_LEFT_OUT[times]))
            room -= bulk(values[-1])
            if room < 0:
                raise fault(Codes.BadResponseTooLarge)
        return values

    @override
    async def browse(self, params: ua.BrowseParameters) -> list[ua.BrowseResult]:
        results, room = [], limits.REFERENCES_PER_CALL
        async for target in paced(params.NodesToBrowse):
            result = self._view.browse(replace(params, NodesToBrowse=[target]))[0]
            page_size = params.RequestedMaxReferencesPerNode
            results.append(self._browse_continuation_points.first_page(result, page_size))
            room -= len(results[-1].References)
            if room < 0:
                raise fault(Codes.BadResponseTooLarge)
        return results

    @override
    async def browse_next(self, parameters: ua.BrowseNextParameters) -> list[ua.BrowseResult]:
        some(parameters.ContinuationPoints)
        return await super().browse_next(parameters)

    @override
    async def translate_browsepaths_to_nodeids(
        self, params: list[ua.BrowsePath]
    ) -> list[ua.BrowsePathResult]:
        return [
            self._view.translate_browsepaths_to_nodeids([path])[0]
            if 0 < len(path.RelativePath.Elements) <= limits.PATH_STEPS
            else ua.BrowsePathResult(status_code(Codes.BadNoMatch))
            async for path in paced(params)
        ]

    @override
    async def history_read(self, params: ua.HistoryReadParameters) -> list[ua.HistoryReadResult]:
        return await read_history(self._shared.namespace, params)

    @override
    async def write(self, params: ua.WriteParameters) -> list[ua.StatusCode]:
        return [
            status_code(
                await write_and_call.write(self._shared.namespace, await self._user(), request)
            )
            async for request in paced(params.NodesToWrite, limits.WRITES_PER_CALL)
        ]

    @override
    async def call(self, params: list[ua.CallMethodRequest]) -> list[ua.CallMethodResult]:
        """Methods on its own subscriptions change nothing, so they alone need no account."""
        return [
            self._subscriptions.call(request)
            if request.MethodId in SUBSCRIPTION_METHODS
            else await write_and_call.call(self._shared.namespace, await self._user(), request)
            async for request in paced(params, limits.METHODS_PER_CALL)
        ]

    async def _user(self) -> str | None:
        if self.login is None or not await self._shared.access.may_change(self.login):
            return None
        return self.login.name

    def _read(self, target: ua.ReadValueId) -> ua.DataValue:
        (value,) = self._attributes.read(ua.ReadParameters(0, _Times.Both, [target]))
        if self.login is None and value.to_python():
            if target.AttributeId == Attribute.UserAccessLevel:
                level = value.to_python() & ~int(ua.AccessLevelType.CurrentWrite)
                return ua.DataValue(ua.Variant(level, Type.Byte))
            if target.AttributeId == Attribute.UserExecutable:
                return ua.DataValue(ua.Variant(target.NodeId in SUBSCRIPTION_METHODS))
        return value
