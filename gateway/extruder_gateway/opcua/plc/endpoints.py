"""Opens a channel to a server, and asks which endpoints it offers by whatever way it allows."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from asyncua import Client, ua

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.control.cancellation import heed_cancellation
from extruder_gateway.opcua.plc import security
from extruder_gateway.opcua.plc.failures import TRUST_US, PlcError, explained
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.stack.overrides.client import PlcClient, PlcClock, drop_socket
from extruder_gateway.opcua.trust import Peer, TrustList

# OPC 10000-6, 7.6: where a server that secures its own address takes discovery.
_WELL_KNOWN = "/discovery"


class SecuredOnlyError(PlcError):
    def __init__(self, cause: PlcError, trusts_any: bool) -> None:
        tried = ", and a secure one with each PLC certificate that we trust" if trusts_any else ""
        super().__init__(
            f"it refuses an unsecured channel ({cause.reason}){tried}",
            "Export its certificate, then run: extruder-gateway certificates trust CONFIG FILE "
            f"--as plc (for `discover`, add --trust FILE). {TRUST_US}",
        )


class _RefusedError(Exception):
    """Something listens, so another way of asking may work."""

    def __init__(self, cause: PlcError, speaks_opc_ua: bool) -> None:
        self.cause, self.speaks_opc_ua = cause, speaks_opc_ua


@dataclass(frozen=True, slots=True)
class _Way:
    url: str
    secured: ua.EndpointDescription | None = None


class EndpointFinder:
    def __init__(
        self, source: SourceConfig, state_dir: Path, timing: Timing, clock: PlcClock
    ) -> None:
        self._source = source
        self._state_dir = state_dir
        self._timing = timing
        self._clock = clock
        self._base = source.endpoint.rstrip("/").removesuffix(_WELL_KNOWN)
        self._last_way: _Way | None = None

    async def find(self) -> list[ua.EndpointDescription]:
        configured = self._source.endpoint
        try:
            return await self._ask(_Way(configured))
        except _RefusedError as refusal:
            first = refusal
        ways = [_Way(self._base + _WELL_KNOWN)] if configured.rstrip("/") == self._base else []
        may_be_secured = first.speaks_opc_ua and self._source.security != "none"
        if may_be_secured:
            entries = await asyncio.to_thread(TrustList(self._state_dir, Peer.PLC).entries)
            trusted = [entry.der for entry in entries if entry.trusted]
            ways += [_Way(self._base, e) for e in security.guessed_endpoints(self._source, trusted)]
        if offered := await self._first_answer(sorted(ways, key=lambda w: w != self._last_way)):
            return offered
        if may_be_secured:
            raise SecuredOnlyError(first.cause, bool(trusted))
        if first.speaks_opc_ua:
            reason = f"it refuses an unsecured channel ({first.cause.reason})"
            raise PlcError(reason, "Remove `security: none`.")
        raise first.cause

    def session_url(self, endpoint: ua.EndpointDescription) -> str:
        """The configured address, unless that is one for discovery alone. Never another host."""
        configured = self._source.endpoint
        if configured.rstrip("/") == self._base:
            return configured
        _, _, path = (endpoint.EndpointUrl or "").removeprefix("opc.tcp://").partition("/")
        return f"opc.tcp://{urlsplit(configured).netloc}/{path}".removesuffix("/")

    async def _first_answer(self, ways: list[_Way]) -> list[ua.EndpointDescription]:
        """A server may meet a wrong guess with silence, so the next does not wait for long."""
        asking: dict[asyncio.Task[list[ua.EndpointDescription]], _Way] = {}
        try:
            while ways or asking:
                if ways:
                    way = ways.pop(0)
                    asking[asyncio.create_task(self._ask(way))] = way
                done, _ = await asyncio.wait(
                    asking, timeout=2 * self._timing.probe_s, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done:
                    way = asking.pop(task)
                    with suppress(_RefusedError):
                        offered, self._last_way = task.result(), way
                        return offered
            return []
        finally:
            for task in asking:
                task.cancel()
            await asyncio.gather(*asking, return_exceptions=True)

    async def _ask(self, way: _Way) -> list[ua.EndpointDescription]:
        client = PlcClient(way.url, self._timing.give_up_s, self._clock)
        connected = greeted = False
        try:
            if way.secured:
                await asyncio.to_thread(
                    security.secure_client, client, self._source, way.secured, self._state_dir
                )
            with explained():
                await connect(client)
                connected = True
                await client.send_hello()
                greeted = True
                await open_channel(client)
                offered = await client.get_endpoints()
                await client.close_secure_channel()
            if not offered:
                raise PlcError("it lists no endpoint")
            return offered
        except PlcError as error:
            is_silent = error.status == ua.StatusCodes.BadTimeout and not greeted
            if is_silent or error.is_busy or not connected:
                raise
            raise _RefusedError(error, greeted) from error
        finally:
            drop_socket(client)


async def connect(client: Client) -> None:
    try:
        await client.connect_socket()
    finally:
        heed_cancellation()


async def open_channel(client: Client) -> None:
    """Once the server has answered our Hello."""
    try:
        await client.open_secure_channel()
    except AssertionError:
        # The PLC answered with a service fault, whose status asyncua does not pass on.
        if client.security_policy.Mode == ua.MessageSecurityMode.None_:
            raise PlcError("it refuses to open a channel", "Look in the PLC's log.") from None
        raise PlcError("it refuses our certificate", TRUST_US) from None
