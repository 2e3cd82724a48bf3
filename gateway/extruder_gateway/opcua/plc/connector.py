"""Opens and closes sessions with one source, each on a new client.

asyncua's `connect` is not used: its watchdog drops a session that pauses for a second, and its
reconnect keeps namespace indexes that may by then mean other tags.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from asyncua import Client, ua

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.opcua.plc import security
from extruder_gateway.opcua.plc.endpoints import EndpointFinder, connect, open_channel
from extruder_gateway.opcua.plc.failures import PlcError, explained
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.stack.overrides.client import PlcClient, PlcClock, drop_socket, exchange
from extruder_gateway.opcua.trust import Peer, TrustList

# A PLC that is there says goodbye at once, and one that is not must not delay a shutdown.
_CLOSE_WITHIN_S = 1.0


class Connector:
    def __init__(self, source: SourceConfig, state_dir: Path, timing: Timing) -> None:
        self._source = source
        self._state_dir = state_dir
        self._timing = timing
        self._trust = TrustList(state_dir, Peer.PLC)
        self._clock = PlcClock()
        self._finder = EndpointFinder(source, state_dir, timing, self._clock)
        self._unclosed: Client | None = None

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        offered = await self.endpoints()
        endpoint = await asyncio.to_thread(
            security.choose_endpoint, self._source, offered, self._trust
        )
        url = self._finder.session_url(endpoint)
        client = PlcClient(url, self._timing.handshake_s, self._clock)
        client.session_timeout = round(self._timing.session_s * 1000)
        with security.credentials_explained():
            password = await asyncio.to_thread(self._prepare, client, endpoint)
        await self._free_lost_session(password)
        async with AsyncExitStack() as stack:
            stack.callback(drop_socket, client)
            with explained():
                await _open_channel(client)
                # Only now: a channel that was refused has no keys to say goodbye with.
                stack.push_async_callback(self._close, client)
                await client.create_session()
                await self._log_in(client, password)
            session = Session(client, security.describe_security(endpoint), self._timing)
            await session.learn_limits()
            yield session

    async def watch_trust(self, session: Session) -> None:
        """Ends only with an error, once the PLC's certificate has been removed."""
        while True:
            await asyncio.sleep(self._timing.repair_s)
            if (theirs := session.certificate) is None:
                continue
            if await asyncio.to_thread(self._trust.is_withdrawn, theirs):
                raise security.UntrustedError(theirs)

    async def endpoints(self) -> list[ua.EndpointDescription]:
        with security.credentials_explained():
            return await self._finder.find()

    def _prepare(self, client: Client, endpoint: ua.EndpointDescription) -> str | None:
        security.secure_client(client, self._source, endpoint, self._state_dir)
        return self._source.read_password()

    async def _log_in(self, client: Client, password: str | None) -> None:
        if password:
            security.refuse_readable_password(client)
        await client.activate_session(self._source.username, password, client.user_certificate)

    async def _close(self, client: Client) -> None:
        with suppress(PlcError), explained():
            if client.uaclient.has_session:
                self._unclosed = client
                await _close_session(client)
                self._unclosed = None
            await client.close_secure_channel()

    async def _free_lost_session(self, password: str | None) -> None:
        """A session outlives its connection, and the PLC may have room for only one."""
        client, self._unclosed = self._unclosed, None
        if client is None:
            return
        try:
            with suppress(PlcError), explained():
                await _open_channel(client)
                await self._log_in(client, password)
                await _close_session(client)
                await client.close_secure_channel()
        finally:
            drop_socket(client)


async def _open_channel(client: Client) -> None:
    await connect(client)
    await client.send_hello()
    await open_channel(client)


async def _close_session(client: Client) -> None:
    """asyncua's own forgets the session even when the PLC never heard of its end."""
    await exchange(client, ua.CloseSessionRequest(DeleteSubscriptions=True), _CLOSE_WITHIN_S)
