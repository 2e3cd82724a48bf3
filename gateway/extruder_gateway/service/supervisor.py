"""Runs the daemon's parts side by side, and makes sure that they end."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence

import structlog

from extruder_gateway.errors import UserError

log = structlog.get_logger()

RETRY_S = 5.0
# Time enough to close a PLC's session and take leave of the broker.
GRACE_S = 3.0

Part = Callable[[], Coroutine[object, object, None]]


async def run_until(stop: Part, parts: Sequence[Part], grace_s: float = GRACE_S) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = {group.create_task(part()) for part in parts}
            try:
                await stop()
            finally:
                # Again and again, since Python 3.11's `wait_for` and `TaskGroup` can lose one. A
                # part that went on would keep the process alive, serving old values as Good.
                while tasks:
                    for task in tasks:
                        task.cancel()
                    _, tasks = await asyncio.wait(tasks, timeout=grace_s)
    except* UserError as errors:
        raise errors.exceptions[0] from None


async def keep_running(name: str, part: Part, retry_s: float = RETRY_S) -> None:
    """For a part that the HMIs can do without. Its failure must not take the cycle with it."""
    last_failure = None
    while True:
        try:
            return await part()
        except Exception as error:
            if repr(error) != last_failure:
                log.exception("part_failed", part=name)
            last_failure = repr(error)
        await asyncio.sleep(retry_s)
