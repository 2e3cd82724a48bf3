"""Bounds how much of one kind of work browsers can ask for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web


class ConcurrencyLimit:
    def __init__(self, work: str, *, at_once: int, waiting: int) -> None:
        self._work = work
        self._places = asyncio.Semaphore(at_once)
        self._limit = at_once + waiting
        self.admitted = 0

    @asynccontextmanager
    async def enter(self) -> AsyncIterator[None]:
        if self.admitted >= self._limit:
            raise web.HTTPServiceUnavailable(
                text=f"Too many {self._work} at once. Try again in a moment.",
                headers={"Retry-After": "5"},
            )
        self.admitted += 1
        try:
            async with self._places:
                yield
        finally:
            self.admitted -= 1
