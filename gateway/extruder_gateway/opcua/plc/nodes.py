"""Node addresses as a config writes them, and the properties of nodes."""

import struct
from collections.abc import Sequence
from typing import Any, cast
from urllib.parse import unquote

from asyncua import ua

from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.session import Session, standard_node

NAMESPACES = standard_node(ua.ObjectIds.Server_NamespaceArray)
_HAS_PROPERTY = standard_node(ua.ObjectIds.HasProperty)
_NOT_OFFERED = {
    ua.StatusCodes.BadServiceUnsupported,
    ua.StatusCodes.BadNotImplemented,
    ua.StatusCodes.BadUserAccessDenied,
}


def resolve(address: str, namespaces: Sequence[str]) -> ua.NodeId:
    try:
        node = ua.NodeId.from_string(address.lstrip())
        index = node.NamespaceIndex
        if uri := getattr(node, "NamespaceUri", None):
            index = ua.Int16(_namespace_index(uri, namespaces))
        resolved = ua.NodeId(node.Identifier, index)
        resolved.to_binary()
    except (ua.UaError, ValueError, struct.error):
        raise PlcError(
            f"{address} is not a node address", "Write it as nsu=<namespace URI>;s=<name>."
        ) from None
    return resolved


def address_of(node: ua.NodeId, namespaces: Sequence[str]) -> str:
    """By namespace URI, which a restart of the PLC does not change."""
    if not 0 < node.NamespaceIndex < len(namespaces):
        return str(node.to_string())
    uri = namespaces[node.NamespaceIndex].replace("%", "%25").replace(";", "%3B")
    return f"nsu={uri};{ua.NodeId(node.Identifier).to_string()}"


def as_namespaces(value: Any) -> list[str]:
    return [u if isinstance(u, str) else "" for u in value] if isinstance(value, list) else []


async def read_namespaces(session: Session) -> list[str]:
    [(value, _)] = await session.read([NAMESPACES])
    return as_namespaces(value)


async def read_property(session: Session, nodes: Sequence[ua.NodeId], name: str) -> list[Any]:
    """A standard property of each node, or None where it has none."""
    step = ua.RelativePathElement(
        _HAS_PROPERTY, cast(ua.Boolean, False), TargetName=ua.QualifiedName(name)
    )

    async def find(batch: Sequence[ua.NodeId]) -> list[ua.BrowsePathResult]:
        request = ua.TranslateBrowsePathsToNodeIdsRequest()
        request.Parameters.BrowsePaths = [ua.BrowsePath(n, ua.RelativePath([step])) for n in batch]
        return (await session.ask(request, ua.TranslateBrowsePathsToNodeIdsResponse)).Results

    try:
        paths = await session.in_batches(ua.TranslateBrowsePathsToNodeIdsRequest, nodes, find)
    except PlcError as error:
        if error.status not in _NOT_OFFERED:
            raise
        return [None] * len(nodes)
    found = {i: local(path.Targets[0].TargetId) for i, path in enumerate(paths) if path.Targets}
    values = dict(zip(found, await session.read(list(found.values())), strict=True))
    return [values[i][0] if i in values else None for i in range(len(nodes))]


async def follow(
    session: Session, node: ua.NodeId, reference: int, direction: ua.BrowseDirection
) -> ua.NodeId:
    """The node at the other end of a standard reference. Raises LookupError if there is none."""
    request = ua.BrowseRequest()
    request.Parameters.NodesToBrowse = [
        ua.BrowseDescription(node, direction, standard_node(reference), IncludeSubtypes=True)
    ]
    results = (await session.ask(request, ua.BrowseResponse)).Results
    return local(results[0].References[0].NodeId)


def local(node: ua.NodeId) -> ua.NodeId:
    """Without the extra fields of an ExpandedNodeId."""
    return ua.NodeId(node.Identifier, node.NamespaceIndex)


def _namespace_index(uri: str, namespaces: Sequence[str]) -> int:
    for spelling in (unquote(uri), uri):
        if spelling in namespaces:
            return namespaces.index(spelling)
    remedy = f"It has: {', '.join(namespaces[1:])}."
    raise PlcError(f"the PLC has no namespace {uri}", remedy, ua.StatusCodes.BadNodeIdUnknown)
