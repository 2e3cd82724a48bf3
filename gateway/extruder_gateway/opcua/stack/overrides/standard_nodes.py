"""OPC UA's 6,000 standard nodes, each built when it is first used.

Clients look at a few hundred. Building them all would double the server's memory and start-up.
"""

from collections import defaultdict
from typing import Any

from asyncua import ua
from asyncua.server.address_space import NodeData, NodeManagementService
from asyncua.server.standard_address_space.standard_address_space_services import (
    create_standard_address_space_Services,
)
from typing_extensions import override

from extruder_gateway.opcua.stack.codes import Id, standard_id

_HAS_TYPE_DEFINITION = standard_id(Id.HasTypeDefinition)


class StandardNodes(dict[ua.NodeId, NodeData]):
    """Stands in for the address space's dictionary of nodes."""

    def __init__(self, builder: NodeManagementService) -> None:
        self._builder = builder
        self._items: dict[ua.NodeId, ua.AddNodesItem] = {}
        # For each node, whether it refers forward, by the number of the reference's type and of
        # its target.
        self._references: dict[Any, dict[tuple[Any, Any], bool]] = defaultdict(dict)
        create_standard_address_space_Services(self)  # type: ignore[no-untyped-call]

    def add_nodes(self, items: list[ua.AddNodesItem]) -> None:
        for item in items:
            node, parent = item.RequestedNewNodeId, item.ParentNodeId
            self._items[node] = item
            if not parent.is_null():
                self._refer(parent, item.ReferenceTypeId, node, True)
                self._refer(node, item.ReferenceTypeId, parent, False)
            if not item.TypeDefinition.is_null():
                self._refer(node, _HAS_TYPE_DEFINITION, item.TypeDefinition, True)

    def add_references(self, items: list[ua.AddReferencesItem]) -> None:
        for item in items:
            self._refer(item.SourceNodeId, item.ReferenceTypeId, item.TargetNodeId, item.IsForward)

    @override
    def __contains__(self, node_id: object) -> bool:
        return node_id in self._items

    @override
    def get(self, node_id: ua.NodeId, default: Any = None) -> Any:
        return self[node_id] if node_id in self._items else default

    def __missing__(self, node_id: ua.NodeId) -> NodeData:
        node = NodeData(node_id)
        self._builder._add_node_attributes(node, self._items[node_id], add_timestamps=False)
        for (reference, target_id), forward in self._references[node_id.Identifier].items():
            target = self._items[standard_id(target_id)]
            description = ua.ReferenceDescription(
                ReferenceTypeId=standard_id(reference),
                IsForward=forward,
                NodeId=target.RequestedNewNodeId,
                BrowseName=target.BrowseName,
                DisplayName=target.NodeAttributes.DisplayName,
                NodeClass=target.NodeClass,
                TypeDefinition=target.TypeDefinition,
            )
            node.references.append(description)
        self[node_id] = node
        return node

    def _refer(self, source: ua.NodeId, kind: ua.NodeId, target: ua.NodeId, forward: bool) -> None:
        self._references[source.Identifier].setdefault(
            (kind.Identifier, target.Identifier), forward
        )
