"""asyncua's server, made to use our connections and sessions."""

import asyncio
import ctypes
import gc
import time
from typing import Any

from asyncua import Server
from asyncua.server.internal_server import InternalServer
from typing_extensions import override

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.login import AccessRules
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.overrides.address_space import JoinedAddressSpace
from extruder_gateway.opcua.stack.overrides.channel import Channel, Connection
from extruder_gateway.opcua.stack.overrides.session import Session, Shared
from extruder_gateway.opcua.stack.overrides.standard_nodes import StandardNodes
from extruder_gateway.opcua.stack.server_object import tell_the_time

_SMALLEST_CHUNK_BYTES = 8192
# Each connection that ends leaves 25 kB in reference cycles, and the service seldom collects those.
_ENDED_PER_COLLECTION = 20


class _Core(InternalServer):
    def __init__(self, namespace: Namespace, access: AccessRules) -> None:
        super().__init__()
        self.aspace._nodes = StandardNodes(self.node_mgt_service)
        self._shared = Shared(namespace, access, JoinedAddressSpace(self.aspace, namespace))
        base: InternalServer = self
        base.certificate = access.certificate
        base.private_key = access.private_key
        base.disabled_clock = True
        base.max_connections = limits.CONNECTIONS
        base.max_session_timeout_ms = limits.LONGEST_SESSION_TIMEOUT_S * 1000
        base.max_pending_activation_seconds = 0

    @override
    async def load_standard_address_space(self, *_: object) -> None:
        """They load themselves."""

    @override
    def create_session(self, name: str, *_: Any, **__: Any) -> Session:
        return Session(self, self._shared, name)


class Listener(Server):
    def __init__(
        self, endpoint: str, default_port: int, namespace: Namespace, access: AccessRules
    ) -> None:
        super().__init__(_Core(namespace, access))
        self.set_endpoint(endpoint)
        self.set_security_policy(access.policies)
        self.set_identity_tokens(access.tokens)
        self.limits.max_message_size = limits.MESSAGE_BYTES
        self.limits.max_chunk_count = limits.MESSAGE_BYTES // _SMALLEST_CHUNK_BYTES
        self._port = self.endpoint.port or default_port
        self._access = access
        self._connections: list[Connection] = []
        self._closing: list[asyncio.Task[None]] = []

    @property
    def sessions(self) -> int:
        return sum(channel.active is not None for _, channel in self._channels())

    @override
    async def start(self) -> None:
        await self._setup_server_nodes()
        await self.iserver.start()
        await tell_the_time(self)
        self._socket = await asyncio.get_running_loop().create_server(
            self._accept, self.endpoint.hostname, self._port
        )

    @override
    async def stop(self) -> None:
        self._socket.close()
        # Lets a connection that was just accepted join the list.
        await asyncio.sleep(0)
        while self._connections:
            for connection in self._connections:
                connection.abort()
            await asyncio.sleep(0)
        await asyncio.gather(*self._closing)
        await self._socket.wait_closed()

    async def reap(self) -> None:
        """End the connections that fell silent, or whose certificate or account was withdrawn."""
        if len(self._closing) >= _ENDED_PER_COLLECTION:
            # asyncua's connections add to this list, so it is changed in place.
            self._closing[:] = [task for task in self._closing if not task.done()]
            _release_memory()
        active = [channel for _, channel in self._channels() if channel.active]
        distrusted = await self._access.distrusted({c.certificate for c in active if c.certificate})
        lapsed = await self._access.lapsed({c.login for c in active if c.login})
        now_s = time.monotonic()
        for connection, c in self._channels():
            if c.is_overdue(now_s) or c.certificate in distrusted or c.login in lapsed:
                connection.abort()

    def _accept(self) -> Connection:
        if len(self._connections) >= limits.CONNECTIONS:
            self._make_room()
        shared = self.iserver, self._policies, self._connections, self._closing, self.limits
        return Connection(self._access, *shared)

    def _make_room(self) -> None:
        """Connections that never log in, or have long been silent, must not keep an HMI out."""
        quiet_since_s = time.monotonic() - limits.SESSION_TIMEOUT_S
        idle = [
            (c, ch) for c, ch in self._channels() if not ch.active or ch.heard_s < quiet_since_s
        ]
        if idle:
            connection, _ = min(idle, key=lambda one: (bool(one[1].active), one[1].heard_s))
            self._connections.remove(connection)
            connection.abort()

    def _channels(self) -> list[tuple[Connection, Channel]]:
        return [(one, one.channel) for one in self._connections if one.channel]


def _release_memory() -> None:
    """Gives the system back what a crowd of clients took."""
    gc.collect()
    # glibc keeps what was freed in the middle of its heap. Other C libraries lack the call.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
