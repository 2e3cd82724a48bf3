"""The server as the service runs it."""

import asyncio
import os
from typing import Self

import structlog

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.hosts import STANDARD_PORT
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import APPLICATION_NAME, address_warning, own_identity
from extruder_gateway.opcua.server.access import Access
from extruder_gateway.opcua.server.address_space import LineAddressSpace
from extruder_gateway.opcua.stack.overrides.listener import Listener
from extruder_gateway.opcua.stack.server_object import describe_server
from extruder_gateway.store.store import Store

log = structlog.get_logger()

NAMESPACE_URI = "urn:extruder-gateway"
# How soon a session ends after its certificate or its account is withdrawn.
REAPING_S = 2.0


class HmiServer:
    def __init__(
        self,
        config: GatewayConfig,
        live_lines: LiveLines,
        action_runner: ActionRunner,
        accounts: Accounts,
        store: Store,
    ) -> None:
        self._config = config
        self._live_lines = live_lines
        self._accounts = accounts
        self._address_space = LineAddressSpace(
            live_lines, action_runner, store, config.server.substitutes_as_good
        )

    async def __aenter__(self) -> Self:
        server = self._config.server
        identity = await asyncio.to_thread(own_identity, self._config.state_dir, server.hosts)
        if warning := await asyncio.to_thread(address_warning, identity, server):
            log.warning("certificate_lacks_address", problem=warning)
        access = Access(self._config, self._accounts, identity)
        self._listener = Listener(
            server.endpoint, STANDARD_PORT, self._address_space.namespace, access
        )
        await self._listener.init()
        await describe_server(
            self._listener, APPLICATION_NAME, NAMESPACE_URI, identity.application_uri
        )
        try:
            await self._listener.start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UserError(
                f"The OPC UA server cannot listen on {server.endpoint}: {cause}. "
                "Stop the program that has the port, or change `server.endpoint`."
            ) from error
        log.info("server_listening", endpoint=server.endpoint, security=str(server.least_security))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._listener.stop()

    @property
    def sessions(self) -> int:
        return self._listener.sessions

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._reap())
            while True:
                self._address_space.publish()
                await self._live_lines.next_cycle()

    async def _reap(self) -> None:
        while True:
            await asyncio.sleep(REAPING_S)
            await self._listener.reap()
