"""Before Python 3.12, `asyncio.wait_for` loses a cancellation that meets a result or an error."""

import asyncio


def heed_cancellation() -> None:
    """Call it after a library that waits in that way."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
