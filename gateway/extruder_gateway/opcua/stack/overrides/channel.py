"""One connection: which requests it may make, and when it ends.

A session ends with its connection. So nothing is kept for a client that is gone, and nobody can
take a session over from another channel.
"""

import asyncio
import socket
import time
from typing import Any

from asyncua import ua
from asyncua.common.connection import TransportLimits
from asyncua.common.utils import Buffer, ServiceError
from asyncua.server.binary_server_asyncio import OPCUAProtocol
from asyncua.server.internal_server import InternalServer
from asyncua.server.uaprocessor import UaProcessor
from asyncua.ua.ua_binary import uatcp_to_binary
from typing_extensions import override

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, Id, fault, standard_id, status_code
from extruder_gateway.opcua.stack.failures import log_failure
from extruder_gateway.opcua.stack.login import AccessRules, Login
from extruder_gateway.opcua.stack.overrides.session import Session


def _requests(names: str) -> set[ua.NodeId]:
    ids = (getattr(Id, f"{name}Request_Encoding_DefaultBinary") for name in names.split())
    return {standard_id(number) for number in ids}


_CREATE_SESSION = _requests("CreateSession")
_OPEN_TO_ALL = _requests("FindServers GetEndpoints CloseSecureChannel")
_ENDING_SUBSCRIPTIONS = _requests("CloseSession DeleteSubscriptions")
# Not among them: adding and deleting nodes, registering servers, transferring subscriptions.
_IN_A_SESSION = _ENDING_SUBSCRIPTIONS | _requests(
    "ActivateSession Read Write Call HistoryRead Browse BrowseNext TranslateBrowsePathsToNodeIds "
    "RegisterNodes UnregisterNodes CreateSubscription ModifySubscription SetPublishingMode Publish "
    "Republish CreateMonitoredItems ModifyMonitoredItems SetMonitoringMode DeleteMonitoredItems"
)
# The system probes a quiet connection, and ends one whose probes or data go unanswered.
_PROBES = 3
_TCP_OPTIONS = {
    "TCP_KEEPIDLE": limits.VANISHED_S // 2,
    "TCP_KEEPINTVL": limits.VANISHED_S // 2 // _PROBES,
    "TCP_KEEPCNT": _PROBES,
    "TCP_USER_TIMEOUT": limits.VANISHED_S * 1000,
}


class Channel(UaProcessor):
    def __init__(
        self,
        iserver: InternalServer,
        transport: asyncio.Transport,
        transport_limits: TransportLimits,
        access: AccessRules,
    ) -> None:
        super().__init__(iserver, transport, transport_limits)
        self._access = access
        self._in_session_s = self.heard_s = time.monotonic()

    @property
    def _session(self) -> Session | None:
        return self.session if isinstance(self.session, Session) else None

    @property
    def active(self) -> Session | None:
        session = self._session
        return session if session and session.is_activated() else None

    @property
    def certificate(self) -> bytes | None:
        return self._connection.security_policy.peer_certificate

    @property
    def login(self) -> Login | None:
        return self._session.login if self._session else None

    def is_overdue(self, now_s: float) -> bool:
        if session := self.active:
            return now_s - self.heard_s > (session.session_timeout or 0)
        return now_s - self._in_session_s > limits.LOGIN_TIMEOUT_S

    @override
    async def close(self) -> None:
        if self.session:
            await self.session.close_session()

    @override
    async def _session_watchdog_loop(self) -> None:
        """The listener watches all connections at once."""

    @override
    async def _process_message(
        self, typeid: ua.NodeId, requesthdr: ua.RequestHeader, seqhdr: Any, body: Buffer
    ) -> bool:
        if not self._connection.is_open():
            return False
        policy, host = self._connection.security_policy, self.name[0]
        encrypted = policy.Mode == ua.MessageSecurityMode.SignAndEncrypt
        if typeid in _CREATE_SESSION:
            if self.active:
                raise fault(Codes.BadTooManySessions)
            await self._access.admit(host, encrypted, self.certificate)
        elif typeid in _IN_A_SESSION:
            session = self._session
            if (
                not session
                or session.closed
                or requesthdr.AuthenticationToken != session.auth_token
            ):
                raise fault(Codes.BadSessionIdInvalid)
            session.host, session.encrypted = host, encrypted
            self.heard_s = time.monotonic()
            if self.active:
                self._in_session_s = self.heard_s
        elif typeid not in _OPEN_TO_ALL:
            raise fault(Codes.BadServiceUnsupported)
        # asyncua's rules by role let an anonymous client do nothing. Ours are in the session.
        policy.permissions = None
        try:
            stays_open: bool = await super()._process_message(typeid, requesthdr, seqhdr, body)  # type: ignore[no-untyped-call]
        except (ServiceError, ua.UaStatusCodeError):
            raise
        except Exception as error:
            log_failure(ua.ObjectIdNames[typeid.Identifier].partition("Request")[0], error)  # type: ignore[index]
            raise
        if typeid in _ENDING_SUBSCRIPTIONS:
            self._answer_needless_publish_requests()
        return stays_open

    def _answer_needless_publish_requests(self) -> None:
        session = self._session
        assert session
        while self._publish_requests and not session.subscription_service.subscriptions:
            request, answer = self._publish_requests.popleft(), ua.ServiceFault()
            status = Codes.BadSessionClosed if session.closed else Codes.BadNoSubscription
            answer.ResponseHeader.ServiceResult = status_code(status)
            self.send_response(request.requesthdr.RequestHandle, request.seqhdr, answer)  # type: ignore[no-untyped-call]


class Connection(OPCUAProtocol):
    def __init__(self, access: AccessRules, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.channel: Channel | None = None
        self._access = access

    @override
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        if transport.get_extra_info("peername") is None:
            transport.abort()
            return
        super().connection_made(transport)
        if self.transport:
            transport.set_write_buffer_limits(high=limits.UNSENT_BYTES)
            _notice_vanishing(transport.get_extra_info("socket"))
            base: OPCUAProtocol = self
            base.processor = self.channel = Channel(
                self.iserver, transport, self.limits, self._access
            )
            self.channel.set_policies(self.policies)  # type: ignore[no-untyped-call]

    def abort(self) -> None:
        """Unlike closing, this does not wait for the client to read what is unsent."""
        if self.transport:
            self.transport.abort()

    @override
    def pause_writing(self) -> None:
        self.abort()

    @override
    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        # asyncua would wait for as many bytes as a chunk's header announces.
        if len(self._buffer) > self.limits.max_recv_buffer:
            self._refuse(Codes.BadTcpMessageTooLarge)

    @override
    async def _process_one_msg(self, header: Any, buf: Buffer) -> bool:
        try:
            return await super()._process_one_msg(header, buf)
        except Exception:  # noqa: BLE001 - Bad bytes raise anything, and asyncua leaves it unanswered.
            self._refuse(Codes.BadSecurityChecksFailed)
            return False

    def _refuse(self, status: int) -> None:
        if self.transport and not self.transport.is_closing():
            code = status_code(status)
            error = ua.ErrorMessage(code, ua.String(code.name))
            self.transport.write(uatcp_to_binary(ua.MessageType.Error, error))
            self.transport.close()


def _notice_vanishing(connection: socket.socket) -> None:
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    for name, value in _TCP_OPTIONS.items():
        # Only Linux has them all.
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
