"""How our nodes refer to each other and to OPC UA's own."""

from collections.abc import Callable, Iterator

from asyncua import ua

from extruder_gateway.opcua.stack.codes import Attribute, Id, standard_id
from extruder_gateway.opcua.stack.events import CONDITION_TYPE, CONDITIONS_FOLDER
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.nodes import Node

ReadAttribute = Callable[[ua.NodeId, ua.AttributeIds], ua.DataValue]

# The standard nodes that lead to each of our objects, and by which reference.
ENTRANCES = {standard_id(Id.ObjectsFolder): Id.Organizes, standard_id(Id.Server): Id.HasNotifier}
_ENTRANCE_TYPES: dict[object, int] = {Id.ObjectsFolder: Id.FolderType, Id.Server: Id.ServerType}


def references_from(entrance: ua.NodeId, namespace: Namespace) -> list[ua.ReferenceDescription]:
    return [_to_ours(ENTRANCES[entrance], node) for node in namespace.objects.values()]


def references_of(node: Node, read: ReadAttribute) -> Iterator[ua.ReferenceDescription]:
    if node.type_definition != Id.Null:
        yield _to_standard(Id.HasTypeDefinition, standard_id(node.type_definition), read)
    for child in node.children():
        yield _to_ours(child.reference, child)
    if node.parent is None:
        for entrance, reference in ENTRANCES.items():
            yield _to_standard(reference, entrance, read, forward=False)
        if conditions := node.find(CONDITIONS_FOLDER):
            yield from (_to_ours(Id.HasCondition, child) for child in conditions.children())
    else:
        yield _to_ours(node.reference, node.parent, forward=False)
        if node.type_definition == CONDITION_TYPE and node.parent.parent:
            yield _to_ours(Id.HasCondition, node.parent.parent, forward=False)


def _to_ours(reference: int, target: Node, *, forward: bool = True) -> ua.ReferenceDescription:
    return ua.ReferenceDescription(
        ReferenceTypeId=standard_id(reference),
        IsForward=forward,
        NodeId=target.node_id,
        BrowseName=target.browse_name,
        DisplayName=ua.LocalizedText(target.name),
        NodeClass=target.node_class,
        TypeDefinition=standard_id(target.type_definition),
    )


def _to_standard(
    reference: int, target: ua.NodeId, read: ReadAttribute, *, forward: bool = True
) -> ua.ReferenceDescription:
    return ua.ReferenceDescription(
        ReferenceTypeId=standard_id(reference),
        IsForward=forward,
        NodeId=target,
        BrowseName=read(target, Attribute.BrowseName).to_python(),
        DisplayName=read(target, Attribute.DisplayName).to_python(),
        NodeClass=read(target, Attribute.NodeClass).to_python(),
        TypeDefinition=standard_id(_ENTRANCE_TYPES.get(target.Identifier, Id.Null)),
    )
