"""How our nodes refer to each other and to OPC UA's own."""

from collections.abc import Callable, Iterator

from asyncua import ua

from extruder_gateway.opcua.server.catalog import Catalog
from extruder_gateway.opcua.server.condition_nodes import CONDITION_TYPE
from extruder_gateway.opcua.server.conditions import FOLDER
from extruder_gateway.opcua.server.nodes import Attribute, Id, Node

ReadAttribute = Callable[[ua.NodeId, ua.AttributeIds], ua.DataValue]

# The standard nodes that lead to each line, and by which reference.
ENTRANCES = {ua.NodeId(Id.ObjectsFolder): Id.Organizes, ua.NodeId(Id.Server): Id.HasNotifier}
_ENTRANCE_TYPES = {Id.ObjectsFolder: Id.FolderType, Id.Server: Id.ServerType}


def references_to_lines(entrance: ua.NodeId, catalog: Catalog) -> list[ua.ReferenceDescription]:
    return [_to_ours(ENTRANCES[entrance], line) for line in catalog.line_nodes()]


def references_of(node: Node, read: ReadAttribute) -> Iterator[ua.ReferenceDescription]:
    if node.type_definition != Id.Null:
        yield _to_standard(Id.HasTypeDefinition, ua.NodeId(node.type_definition), read)
    for child in node.children():
        yield _to_ours(child.reference, child)
    if node.parent is None:
        for entrance, reference in ENTRANCES.items():
            yield _to_standard(reference, entrance, read, forward=False)
        if conditions := node.find(FOLDER):
            yield from (_to_ours(Id.HasCondition, child) for child in conditions.children())
    else:
        yield _to_ours(node.reference, node.parent, forward=False)
        if node.type_definition == CONDITION_TYPE and node.parent.parent:
            yield _to_ours(Id.HasCondition, node.parent.parent, forward=False)


def _to_ours(reference: int, target: Node, *, forward: bool = True) -> ua.ReferenceDescription:
    return ua.ReferenceDescription(
        ReferenceTypeId=ua.NodeId(reference),
        IsForward=forward,
        NodeId=target.node_id,
        BrowseName=target.browse_name,
        DisplayName=ua.LocalizedText(target.name),
        NodeClass=target.node_class,
        TypeDefinition=ua.NodeId(target.type_definition),
    )


def _to_standard(
    reference: int, target: ua.NodeId, read: ReadAttribute, *, forward: bool = True
) -> ua.ReferenceDescription:
    return ua.ReferenceDescription(
        ReferenceTypeId=ua.NodeId(reference),
        IsForward=forward,
        NodeId=target,
        BrowseName=read(target, Attribute.BrowseName).to_python(),
        DisplayName=read(target, Attribute.DisplayName).to_python(),
        NodeClass=read(target, Attribute.NodeClass).to_python(),
        TypeDefinition=ua.NodeId(_ENTRANCE_TYPES.get(target.Identifier, Id.Null)),
    )
