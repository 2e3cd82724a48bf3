"""Reads the variables' values, and opens up those that are arrays or structures."""

import asyncio
import itertools
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asyncua import ua

from extruder_gateway.opcua.plc.discovery.browsing import Found
from extruder_gateway.opcua.plc.failures import PlcError, refusal_accepted
from extruder_gateway.opcua.plc.nodes import NAMESPACES
from extruder_gateway.opcua.plc.points import PlcPoint
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.structures.catalog import StructureCatalog
from extruder_gateway.opcua.plc.structures.part import Part, opened
from extruder_gateway.opcua.plc.subscription import Subscription
from extruder_gateway.opcua.plc.timing import Timing

# A longer array is a trend or a table, and its start is enough to show how to name an element.
MAX_ELEMENTS = 32
_MAX_STEPS = 8
_MAX_MONITORED = 100
_PER_READ = 500
# Members with these in their names cannot be written in a config.
_SEPARATORS = re.compile(r"[.\[\]]|^$")


class ValueReader:
    def __init__(self, session: Session, timing: Timing) -> None:
        self._session = session
        self._timing = timing
        self._catalog = StructureCatalog(session)

    async def read(self, variables: Sequence[Found]) -> None:
        by_node: dict[ua.NodeId, list[Found]] = {}
        for found in variables:
            by_node.setdefault(found.node, []).append(found)
        nodes = iter(by_node)
        while batch := list(itertools.islice(nodes, _PER_READ)):
            for node, (value, status) in zip(batch, await self._samples(batch), strict=True):
                for found in by_node[node]:
                    found.value, found.status = None, status
                    with suppress(PlcError):
                        found.value = found.part.pick(value, self._catalog.structures)

    async def await_values(self, variables: Sequence[Found]) -> None:
        """Some servers fetch a tag only once it has been monitored for a while."""
        lacking = variables[:_MAX_MONITORED]
        if not lacking:
            return
        points = [PlcPoint(found.node.to_string()) for found in lacking]
        for point, found in zip(points, lacking, strict=True):
            point.bind(found.node, time.monotonic())
        with refusal_accepted():
            subscription = await Subscription.create(self._session, self._timing)
            await subscription.add(points)
            until_s = time.monotonic() + self._timing.first_value_s
            while any(found.is_bad for found in lacking) and time.monotonic() < until_s:
                await asyncio.sleep(self._timing.probe_s)
                await self.read(lacking)

    async def with_parts(self, variables: Sequence[Found]) -> list[Found]:
        """Each element and member in place of its node, unless the PLC has a node for each."""
        parents = {found.path[:-1] for found in variables if not found.is_property}
        listed = []
        for found in variables:
            is_closed = isinstance(found.value, list | ua.ExtensionObject)
            parts = []
            if is_closed and found.path not in parents:
                parts = [part async for part in self._parts(found, found.value, [])]
            listed += parts or [found]
        return listed

    async def _parts(
        self, whole: Found, value: Any, steps: list[int | str]
    ) -> AsyncIterator[Found]:
        if isinstance(value, ua.ExtensionObject):
            if value.TypeId not in self._catalog.structures:
                await self._catalog.learn(value.TypeId, whole.node)
            with suppress(PlcError):
                value = opened(value, self._catalog.structures)
        inner: list[tuple[int | str, Any]]
        if isinstance(value, list):
            inner = list(enumerate(value[:MAX_ELEMENTS]))
        elif isinstance(value, dict):
            inner = [item for item in value.items() if not _SEPARATORS.search(item[0])]
        else:
            yield _part_of(whole, steps, value) if steps else whole
            return
        for step, each in inner if len(steps) < _MAX_STEPS else ():
            async for part in self._parts(whole, each, [*steps, step]):
                yield part

    async def _samples(self, nodes: list[ua.NodeId]) -> list[tuple[Any, int]]:
        """One variable that is too large, or on a dead device, must not end the survey."""
        try:
            return await self._session.read(nodes)
        except PlcError as error:
            if (status := error.status) is None:
                raise
        await self._session.read([NAMESPACES], prompt=True)
        if len(nodes) == 1 or status == ua.StatusCodes.BadTimeout:
            return [(None, status)] * len(nodes)
        half = len(nodes) // 2
        return await self._samples(nodes[:half]) + await self._samples(nodes[half:])


def _part_of(whole: Found, steps: list[int | str], value: Any) -> Found:
    path = list(whole.path)
    for step in steps:
        if isinstance(step, int):
            path[-1] += f"[{step}]"
        else:
            path.append(step)
    index = steps[0] if isinstance(steps[0], int) else None
    member = ".".join(path[len(whole.path) :]) or None
    found = replace(whole, path=tuple(path), part=Part(index, member), value=value, label="")
    # The unit and range of a structure are not those of each member.
    return replace(found, units=None, range=None, details={}) if member else found
