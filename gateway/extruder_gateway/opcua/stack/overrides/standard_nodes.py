"""OPC UA's 6,000 standard nodes, kept compressed, and each built when it is first used.

Clients look at a few hundred. asyncua's code for all of them and its descriptions take 20 MB, and
the nodes themselves more again.
"""

import pickle
import pkgutil
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

import asyncua.server
from asyncua import ua
from asyncua.server.address_space import NodeData, NodeManagementService
from typing_extensions import override

from extruder_gateway.opcua.stack.codes import Id, standard_id

_GENERATED = str(Path(asyncua.server.__file__).with_name("standard_address_space"))
_HAS_TYPE_DEFINITION = standard_id(Id.HasTypeDefinition)
# Enough to compress well, and few enough to unpack in a third of a millisecond.
_NODES_PER_PACK = 32


class StandardNodes(dict[ua.NodeId, NodeData]):
    """Stands in for the address space's dictionary of nodes."""

    def __init__(self, builder: NodeManagementService) -> None:
        self._builder = builder
        self._descriptions = _Descriptions()

    @override
    def __contains__(self, node_id: object) -> bool:
        return (
            isinstance(node_id, ua.NodeId)
            and node_id.NamespaceIndex == 0
            and self._descriptions.has(node_id.Identifier)
        )

    @override
    def get(self, node_id: ua.NodeId, default: Any = None) -> Any:
        return self[node_id] if node_id in self else default  # noqa: SIM401

    def __missing__(self, node_id: ua.NodeId) -> NodeData:
        if node_id not in self:
            raise KeyError(node_id)
        node, item = NodeData(node_id), self._descriptions.item(node_id.Identifier)
        self._builder._add_node_attributes(node, item, add_timestamps=False)
        node.references += self._descriptions.references(node_id.Identifier)
        self[node_id] = node
        return node


class _Descriptions:
    """Takes the place of the server that asyncua's generated code adds its nodes to."""

    def __init__(self) -> None:
        self._packs: list[bytes] = []
        self._unpacked: dict[Any, ua.AddNodesItem] = {}
        self._pack_of: dict[Any, int] = {}
        # Three numbers for each reference of a node: its type, its target, and 1 if it is forward.
        self._references: dict[Any, array[Any]] = defaultdict(partial(array, "I"))
        for add_part in _generated_parts():
            add_part(self)
        self._pack()

    def add_nodes(self, items: list[ua.AddNodesItem]) -> None:
        for item in items:
            node, parent = item.RequestedNewNodeId, item.ParentNodeId
            if len(self._unpacked) == _NODES_PER_PACK:
                self._pack()
            self._unpacked[node.Identifier] = item
            self._pack_of[node.Identifier] = len(self._packs)
            if not parent.is_null():
                self._refer(parent, item.ReferenceTypeId, node, True)
                self._refer(node, item.ReferenceTypeId, parent, False)
            if not item.TypeDefinition.is_null():
                self._refer(node, _HAS_TYPE_DEFINITION, item.TypeDefinition, True)

    def add_references(self, items: list[ua.AddReferencesItem]) -> None:
        for item in items:
            self._refer(item.SourceNodeId, item.ReferenceTypeId, item.TargetNodeId, item.IsForward)

    def has(self, number: object) -> bool:
        return number in self._pack_of

    def item(self, number: object) -> ua.AddNodesItem:
        return _unpack(self._packs[self._pack_of[number]])[number]

    def references(self, number: object) -> Iterator[ua.ReferenceDescription]:
        numbers, seen = self._references[number], set()
        for kind, to, forward in zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True):
            if (kind, to) not in seen:
                seen.add((kind, to))
                target = self.item(to)
                yield ua.ReferenceDescription(
                    ReferenceTypeId=standard_id(kind),
                    IsForward=bool(forward),
                    NodeId=target.RequestedNewNodeId,
                    BrowseName=target.BrowseName,
                    DisplayName=target.NodeAttributes.DisplayName,
                    NodeClass=target.NodeClass,
                    TypeDefinition=target.TypeDefinition,
                )

    def _refer(self, source: ua.NodeId, kind: ua.NodeId, target: ua.NodeId, forward: bool) -> None:
        self._references[source.Identifier].extend((kind.Identifier, target.Identifier, forward))

    def _pack(self) -> None:
        self._packs.append(zlib.compress(pickle.dumps(self._unpacked), level=1))
        self._unpacked = {}


@lru_cache(maxsize=4)
def _unpack(pack: bytes) -> dict[object, ua.AddNodesItem]:
    items: dict[object, ua.AddNodesItem] = pickle.loads(zlib.decompress(pack))
    return items


def _generated_parts() -> Iterator[Callable[[_Descriptions], None]]:
    """Loaded one at a time. An import would load them all at once, and keep them for good."""
    count = sum(module.name[-1].isdigit() for module in pkgutil.iter_modules([_GENERATED]))
    for number in range(1, count + 1):
        spec = PathFinder.find_spec(f"standard_address_space_services_{number}", [_GENERATED])
        assert spec
        assert spec.loader
        spec.loader.exec_module(module := module_from_spec(spec))
        # Taken out of its module, so that no cycle of references keeps it.
        yield vars(module).pop(f"create_standard_address_space_Services_{number}")
