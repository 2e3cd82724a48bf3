"""Hands each open page the latest cycle when it asks for it.

Nothing is queued for a page, so a slow one only misses cycles.
"""

import asyncio
from contextlib import suppress
from itertools import chain

from aiohttp import WSMsgType, web

from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.web.alarm_view import ShownAlarm, alarms_of, banner_of, is_audible, sounding
from extruder_gateway.web.concurrency_limit import ConcurrencyLimit
from extruder_gateway.web.json_io import encode
from extruder_gateway.web.live_view import line_view, overview, revision

MAX_OPEN_PAGES = 100
# A page asks again within a second. One that does not has gone, and reconnects if it wakes.
SILENCE_S = 20.0


class Streams:
    def __init__(self, live_lines: LiveLines) -> None:
        self._live_lines = live_lines
        self.pages = ConcurrencyLimit("open pages", at_once=MAX_OPEN_PAGES, waiting=0)
        self._turn = asyncio.Event()
        self._messages: dict[str | None, bytes] = {}
        self._alarms: dict[str, list[ShownAlarm]] = {}

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/stream", self._serve)]

    def release(self) -> None:
        """Call it after each cycle."""
        self._messages.clear()
        self._alarms.clear()
        self._turn.set()
        self._turn = asyncio.Event()

    async def _serve(self, request: web.Request) -> web.WebSocketResponse:
        line = request.query.get("line")
        socket = web.WebSocketResponse(compress=False, max_msg_size=64, timeout=1.0)
        async with self.pages.enter():
            await socket.prepare(request)
            with suppress(TimeoutError, ConnectionError):
                while await self._answer(socket, line):
                    pass
        return socket

    async def _answer(self, socket: web.WebSocketResponse, line: str | None) -> bool:
        async with asyncio.timeout(SILENCE_S):
            if (await socket.receive()).type is not WSMsgType.TEXT:
                return False
            await self._turn.wait()
            if message := self._message(line):
                await socket.send_frame(message, WSMsgType.TEXT)
        return message is not None

    def _message(self, name: str | None) -> bytes | None:
        """Made once a cycle, however many pages ask. None just after a reload."""
        live_lines = self._live_lines
        # The page of a line that a reload removed gets the overview, and turns to it.
        name = name if name in live_lines.lines else None
        if name not in self._messages:
            line = live_lines.lines[name] if name else next(iter(live_lines.lines.values()))
            if line.latest is None:
                return None
            units, alarms = live_lines.config.plant_units, self._alarms
            if alarms.keys() != live_lines.lines.keys():
                self._alarms = alarms = {
                    each.name: alarms_of(each.name, each.latest, units) if each.latest else []
                    for each in live_lines.lines.values()
                }
            everywhere = sounding(chain.from_iterable(alarms.values()))
            view = (
                line_view(line, line.latest, alarms[name], units)
                if name
                else overview(live_lines, alarms)
            )
            self._messages[name] = encode(
                {
                    "time": line.latest.time.timestamp(),
                    "revision": revision(live_lines),
                    "simulated": line.simulated if name else live_lines.simulated,
                    "banner": banner_of(name, everywhere),
                    "audible": is_audible(everywhere),
                    **view,
                }
            )
        return self._messages[name]
