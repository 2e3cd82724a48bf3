"""The live soak's clients: one HMI that stays, and HMIs and pages that come and go."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

import aiohttp
from aiohttp import web
from asyncua import Client, Node, ua

from extruder_gateway.core.values import LineState

USER, PASSWORD = "soak", "thirty minutes"
RUNNING, DISCONNECTED = LineState.Running, LineState.Disconnected
PATIENT = {"timeout": 30, "watchdog_intervall": 30}
WAIT_S = 120
VISITS, VISIT_S = 8, 3


class Panel:
    def __init__(self) -> None:
        self.latest: dict[str, object] = {}
        self.missed_beats = 0

    def datachange_notification(self, node: Node, value: object, _data: object) -> None:
        name = node.nodeid.Identifier
        if name.endswith("Heartbeat") and self.latest.get(name) is not None:
            self.missed_beats += value != self.latest[name] + 1
        self.latest[name] = value

    def event_notification(self, _event: object) -> None:
        pass

    async def sees(self, name: str, value: object) -> None:
        deadline_s = time.monotonic() + WAIT_S
        while self.latest.get(name) != value:
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"{name} is {self.latest.get(name)}, and not {value!r}.")
            await asyncio.sleep(0.2)


@asynccontextmanager
async def panel(endpoint: str) -> AsyncIterator[Panel]:
    client, seen = Client(f"opc.tcp://{endpoint}", **PATIENT), Panel()
    async with asyncio.timeout(WAIT_S):
        while not await _connects(client):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
    names = [f"{line}.{name}" for line in "abc" for name in ("State", "Heartbeat")]
    subscription = await client.create_subscription(500, seen)
    await subscription.subscribe_data_change([_tag(client, name) for name in names], queuesize=30)
    try:
        yield seen
    finally:
        await client.disconnect()


@asynccontextmanager
async def webhook(address: str, tally: Counter) -> AsyncIterator[None]:
    async def receive(_: web.BaseRequest) -> web.Response:
        tally["messages about alarms"] += 1
        return web.Response()

    runner = web.ServerRunner(web.Server(receive))
    await runner.setup()
    host, _, port = address.partition(":")
    await web.TCPSite(runner, host, int(port)).start()
    try:
        yield
    finally:
        await runner.cleanup()


async def download(page: str, minute: int, tally: Counter) -> None:
    """The production report and the history, by turns."""
    await asyncio.sleep(20)
    name, jar = ("report", "history.csv")[minute % 2], aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(
        f"http://{page}", cookie_jar=jar, raise_for_status=True
    ) as session:
        await session.post("/api/sign-in", json={"user": USER, "password": PASSWORD})
        download = await session.get(f"/api/lines/c/{name}?start_s={time.time() - 120:.0f}")
        await download.read()
    tally["downloads"] += 1


async def act(endpoint: str, line: str, action: str, *arguments: object) -> None:
    client = Client(f"opc.tcp://{endpoint}", **PATIENT)
    client.set_user(USER)
    client.set_password(PASSWORD)
    async with client:
        await _tag(client, line).call_method(_tag(client, f"{line}.{action}"), *arguments)


async def come_and_go(endpoint: str, page: str, tally: Counter) -> None:
    """Every other one vanishes without closing its session."""
    for visit in range(VISITS):
        line, vanish = "abc"[visit % 3], bool(visit % 2)
        await asyncio.gather(_hmi(endpoint, line, vanish), _page(page, line, vanish))
        tally.update(["OPC UA clients", "page clients"])


async def _hmi(endpoint: str, line: str, vanish: bool) -> None:
    client, seen = Client(f"opc.tcp://{endpoint}", **PATIENT), Panel()
    await client.connect()
    subscription = await client.create_subscription(500, seen)
    await subscription.subscribe_data_change(await _tag(client, line).get_variables())
    await subscription.subscribe_events()
    now = datetime.now(UTC)
    await _tag(client, f"{line}.head.Best").read_raw_history(now - timedelta(minutes=2), now)
    await asyncio.sleep(VISIT_S)
    await seen.sees(f"{line}.Simulated", True)
    if vanish:
        client.uaclient.protocol.transport.abort()
    with suppress(OSError, ua.UaError):
        await client.disconnect()


async def _page(page: str, line: str, vanish: bool) -> None:
    async with aiohttp.ClientSession(f"http://{page}", raise_for_status=True) as session:
        trend = f"/api/lines/{line}/trend?series=head.Best,flow.Mass&span_s=600"
        for path in ("/", trend, f"/api/lines/{line}/records/alarms", "/metrics", "/healthz"):
            async with session.get(path) as response:
                await response.read()
        stream = await session.ws_connect(f"/api/stream?line={line}")
        for _ in range(VISIT_S):
            await stream.send_str("next")
            await stream.receive_json(timeout=WAIT_S)
        if not vanish:
            await stream.close()


async def _connects(client: Client) -> bool:
    with suppress(OSError):
        await client.connect()
        return True
    return False


def _tag(client: Client, name: str) -> Node:
    return client.get_node(ua.NodeId(name, 2))
