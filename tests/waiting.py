"""Waiting for real parts."""

import asyncio
import inspect
import time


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
