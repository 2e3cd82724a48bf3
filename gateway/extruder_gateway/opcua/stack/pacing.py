"""Working through a request's operations without holding up the cycle."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, fault

T = TypeVar("T")

TURN_S = 0.01


def some(operations: Sequence[T] | None) -> Sequence[T]:
    """An array may arrive as null, which means the same as empty."""
    if not operations:
        raise fault(Codes.BadNothingToDo)
    return operations


async def paced(operations: Sequence[T], limit: int = limits.NODES_PER_CALL) -> AsyncIterator[T]:
    if len(some(operations)) > limit:
        raise fault(Codes.BadTooManyOperations)
    turn_ends_s = time.monotonic() + TURN_S
    for operation in operations:
        yield operation
        if time.monotonic() > turn_ends_s:
            await asyncio.sleep(0)
            turn_ends_s = time.monotonic() + TURN_S
