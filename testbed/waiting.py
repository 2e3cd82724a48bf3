"""Waiting for real parts."""

import asyncio
import inspect
import time
from contextlib import asynccontextmanager, suppress


async def eventually(condition, within_s=30.0):
    """Poll a function, async or not, until it gives something true, and return that."""
    deadline = time.monotonic() + within_s
    while True:
        result = condition()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {within_s} s"
        await asyncio.sleep(0.05)


@asynccontextmanager
async def running(job):
    """A coroutine in the background. If it fails, so does the test."""
    task = asyncio.create_task(job)
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
