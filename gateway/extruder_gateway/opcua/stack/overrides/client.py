"""asyncua's client, with our reaches below its documented part.

They let us run the publish loop ourselves, decode values without building objects for them, keep
the PLC's clock from mattering, and take a certificate that is not strict DER.
"""

import math
import struct
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from asyncua import Client, ua
from asyncua.client.ua_client import UaClient, UASocketProtocol
from asyncua.common.utils import Buffer
from asyncua.crypto.security_policies import Cryptography, encrypt_asymmetric
from asyncua.ua.ua_binary import Primitives, nodeid_from_binary
from typing_extensions import override

from extruder_gateway.opcua.stack.peer_certificate import PeerCertificate, leaf

# Timestamp, RequestHandle and ServiceResult.
_RESPONSE_HEADER = struct.Struct("<qII")
_FAR_FUTURE = datetime(9000, 1, 1, tzinfo=UTC)


class PlcClock:
    """What the PLC takes the time to be. Some refuse a request that is old by their own clock."""

    def __init__(self) -> None:
        self.set(datetime.now(UTC))

    def set(self, now: datetime) -> None:
        self._then, self._then_s = min(now, _FAR_FUTURE), time.monotonic()

    def now(self) -> datetime:
        return self._then + timedelta(seconds=time.monotonic() - self._then_s)


class _Protocol(UASocketProtocol):
    clock: PlcClock

    @override
    async def send_request(self, *request: Any, **options: Any) -> Buffer:
        try:
            return await super().send_request(*request, **options)
        except ua.UaStatusCodeError as error:
            if error.code != ua.StatusCodes.BadInvalidTimestamp:
                raise
        # The refusal has told us the PLC's time.
        return await super().send_request(*request, **options)

    @override
    async def open_secure_channel(
        self, params: ua.OpenSecureChannelParameters
    ) -> ua.OpenSecureChannelResult:
        # asyncua would hold this time of the PLC's against our clock, to see whether a message
        # that crosses the renewal is too old, and would drop the old keys with no grace for the
        # network. Both end with the next renewal anyway.
        self._connection.security_token.CreatedAt = _FAR_FUTURE
        keys = self._connection.security_policy.symmetric_cryptography
        if isinstance(keys, Cryptography):
            keys.key_expiration = math.inf
        result = await super().open_secure_channel(params)
        self.clock.set(result.SecurityToken.CreatedAt)
        return result

    @override
    def _setup_request_header(self, hdr: ua.RequestHeader, *rest: Any, **options: Any) -> None:
        super()._setup_request_header(hdr, *rest, **options)
        hdr.Timestamp = self.clock.now()

    @override
    def _call_callback(self, request_id: int, body: Buffer | ua.Acknowledge) -> None:
        if isinstance(body, Buffer):
            header = body.copy()
            nodeid_from_binary(header)
            stamp, _, status = _RESPONSE_HEADER.unpack(header.read(_RESPONSE_HEADER.size))
            if status == ua.StatusCodes.BadInvalidTimestamp:
                self.clock.set(ua.win_epoch_to_datetime(stamp))
        super()._call_callback(request_id, body)


class _Transport(UaClient):
    clock: PlcClock

    @override
    def _make_protocol(self) -> UASocketProtocol:
        base: UaClient = self
        protocol = base.protocol = _Protocol(self._timeout, security_policy=self.security_policy)
        protocol.clock = self.clock
        protocol.on_connection_lost = self._on_transport_lost
        protocol.is_session_closing = self._is_session_closing
        self.session.rebind_authentication_token()
        return protocol


class PlcClient(Client):
    def __init__(self, url: str, timeout_s: float, clock: PlcClock) -> None:
        super().__init__(url, timeout_s)
        base: Client = self
        transport = base.uaclient = _Transport(timeout_s)
        transport.clock = clock
        self.token_asked_s = time.monotonic()

    @override
    async def open_secure_channel(self, renew: bool = False) -> None:
        self.token_asked_s = time.monotonic()
        await super().open_secure_channel(renew)

    @override
    async def create_session(self) -> ua.CreateSessionResult:
        # asyncua's own comparison takes the certificate's length to be written in two bytes.
        policy = self.security_policy
        expected, policy.peer_certificate = policy.peer_certificate, None
        try:
            result = await super().create_session()
        finally:
            policy.peer_certificate = expected
        shown = leaf(result.ServerCertificate or b"")
        if expected and shown != expected:
            raise ua.UaError("Server certificate mismatch")
        policy.peer_certificate = shown or None
        return result

    @override
    def _encrypt_password(self, password: str, policy_uri: str) -> tuple[bytes, str]:
        key = PeerCertificate.parse(self.security_policy.peer_certificate or b"").public_key()
        secret = Primitives.Bytes.pack(password.encode() + (self._server_nonce or b""))
        data, algorithm = encrypt_asymmetric(key, secret, policy_uri)  # type: ignore[no-untyped-call]
        return data, algorithm


async def exchange(client: Client, request: Any, timeout_s: float) -> bytes:
    """A timeout of 0 waits for ever. A service fault is raised as its status."""
    protocol = client.uaclient.protocol
    if protocol is None:
        raise ConnectionError
    return bytes(await protocol.send_request(request, timeout_s))


def drop_socket(client: Client) -> None:
    """asyncua's own close waits to flush, which never ends while packets vanish."""
    protocol = client.uaclient.protocol
    if protocol is not None and protocol.transport is not None:
        protocol.transport.abort()
    client.disconnect_socket()
