"""Lists a PLC's variables, a level of its tree at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from asyncua import ua

from extruder_gateway.opcua.plc.failures import PlcError, status_name
from extruder_gateway.opcua.plc.nodes import local
from extruder_gateway.opcua.plc.session import Session, standard_node
from extruder_gateway.opcua.plc.structures.part import WHOLE, Part

# Ten times a large PLC, and a few hundred megabytes.
MAX_NODES = 500_000
MAX_DEPTH = 50
_REFERENCES_PER_ANSWER = 1000
_HIERARCHICAL = standard_node(ua.ObjectIds.HierarchicalReferences)
_HAS_PROPERTY = standard_node(ua.ObjectIds.HasProperty)
_DETAILS = ("EngineeringUnits", "EURange")

Progress = Callable[[int, int], None]
"""Told how many nodes were found, and how many of them were looked into."""


@dataclass(slots=True, eq=False)
class Found:
    node: ua.NodeId
    path: tuple[str, ...]
    label: str = ""
    """Its display name."""
    details: dict[str, ua.NodeId] = field(default_factory=dict)
    units: Any = None
    range: Any = None
    value: Any = None
    status: int = 0
    part: Part = WHOLE
    is_property: bool = False
    moves: bool = False
    """Whether its value changed while we looked."""

    @property
    def is_bad(self) -> bool:
        return bool(self.status >> 31)

    @property
    def is_number(self) -> bool:
        value = self.value
        return type(value) in (int, float) and math.isfinite(value) and self.status >> 30 == 0


class Browser:
    def __init__(self, session: Session, progress: Progress) -> None:
        self._session = session
        self._progress = progress
        self._count = self._opened = 0

    async def variables(self, root: ua.NodeId) -> list[Found]:
        """With their units and ranges, in the order of their paths."""
        variables: list[Found] = []
        level, seen = [Found(root, ())], {root}
        while level:
            if len(level[0].path) > MAX_DEPTH:
                raise _too_large(f"{MAX_DEPTH} levels")
            below = await self._session.in_batches(ua.BrowseRequest, level, self._children)
            parents, level = level, []
            for parent, references in zip(parents, below, strict=True):
                for reference in references:
                    node, name = local(reference.NodeId), reference.BrowseName.Name or ""
                    if name in _DETAILS:
                        parent.details[name] = node
                    # Namespace 0 holds the server's own diagnostics.
                    elif node.NamespaceIndex and node not in seen:
                        seen.add(node)
                        child = Found(node, (*parent.path, name), reference.DisplayName.Text or "")
                        child.is_property = reference.ReferenceTypeId == _HAS_PROPERTY
                        if reference.NodeClass == ua.NodeClass.Variable:
                            variables.append(child)
                        if not child.is_property:
                            level.append(child)
        await self._read_details(variables)
        return sorted(variables, key=lambda found: found.path)

    async def _read_details(self, variables: Sequence[Found]) -> None:
        wanted = [(found, name) for found in variables for name in found.details]
        samples = await self._session.read([found.details[name] for found, name in wanted])
        for (found, name), (value, _) in zip(wanted, samples, strict=True):
            if name == "EURange":
                found.range = value
            else:
                found.units = value

    async def _children(self, batch: Sequence[Found]) -> list[list[ua.ReferenceDescription]]:
        request = ua.BrowseRequest()
        request.Parameters.RequestedMaxReferencesPerNode = _REFERENCES_PER_ANSWER
        request.Parameters.NodesToBrowse = [_below(found.node) for found in batch]
        results = (await self._session.ask(request, ua.BrowseResponse)).Results or []
        children = [await self._all_of(result) for result in results]
        for index, (found, result) in enumerate(zip(batch, results, strict=False)):
            status = result.StatusCode.value
            # A PLC can keep its place in only a few long lists at once.
            if status == ua.StatusCodes.BadNoContinuationPoints and len(batch) > 1:
                [children[index]] = await self._children([found])
            elif not found.path and result.StatusCode.is_bad():
                raise PlcError(f"it cannot be browsed from there ({status_name(status)})")
        self._opened += len(batch)
        self._progress(self._count, self._opened)
        return children

    async def _all_of(self, result: ua.BrowseResult) -> list[ua.ReferenceDescription]:
        references: list[ua.ReferenceDescription] = []
        while True:
            references += result.References or []
            self._count += len(result.References or ()) + bool(result.ContinuationPoint)
            if self._count > MAX_NODES:
                raise _too_large(f"{MAX_NODES:,} nodes")
            if not result.ContinuationPoint:
                return references
            self._progress(self._count, self._opened)
            request = ua.BrowseNextRequest()
            request.Parameters.ReleaseContinuationPoints = False
            request.Parameters.ContinuationPoints = [result.ContinuationPoint]
            results = (await self._session.ask(request, ua.BrowseNextResponse)).Parameters.Results
            if not results or results[0].StatusCode.is_bad():
                raise PlcError("it broke off a long list of nodes", "Try again, or use --root.")
            result = results[0]


def _below(node: ua.NodeId) -> ua.BrowseDescription:
    return ua.BrowseDescription(
        NodeId=node,
        BrowseDirection=ua.BrowseDirection.Forward,
        ReferenceTypeId=_HIERARCHICAL,
        IncludeSubtypes=True,
        NodeClassMask=ua.NodeClass.Object | ua.NodeClass.Variable,
        ResultMask=ua.BrowseResultMask.All,
    )


def _too_large(limit: str) -> PlcError:
    return PlcError(f"it has more than {limit}", "Name the extruder's folder with --root.")
