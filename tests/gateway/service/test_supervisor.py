import asyncio
from contextlib import suppress

import pytest
from structlog.testing import capture_logs

from extruder_gateway.errors import UserError
from extruder_gateway.service.supervisor import keep_running, run_until


async def for_ever():
    await asyncio.Event().wait()


async def deaf():
    for _ in range(2):
        with suppress(asyncio.CancelledError):
            await for_ever()
    await for_ever()


async def test_a_part_that_loses_its_cancellation_cannot_hang_the_stop():
    running = asyncio.create_task(run_until(lambda: asyncio.sleep(0), [deaf], grace_s=0.01))
    done, _ = await asyncio.wait([running], timeout=30)
    assert done


async def test_a_vital_part_that_fails_ends_the_others():
    async def fail():
        raise UserError("the port is taken")

    with pytest.raises(UserError, match="taken"):
        await run_until(for_ever, [deaf, fail], grace_s=0.01)


async def test_a_part_that_keeps_failing_is_restarted_and_logged_once():
    failures = [OSError("again")] * 3

    async def part():
        if failures:
            raise failures.pop()

    with capture_logs() as logs:
        await keep_running("mqtt", part, retry_s=0)
    assert not failures
    assert [entry["event"] for entry in logs] == ["part_failed"]
