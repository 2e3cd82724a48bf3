"""OPC UA's 6,000 standard nodes, kept compressed, and each built when it is first used.

Clients look at a few hundred. asyncua's code for all of them and its descriptions take 20 MB, and
the nodes themselves more again.
"""

import pickle
import pkgutil
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache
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
        return isinstance(node_id, ua.NodeId) and self._descriptions.has(node_id)

    @override
    def get(self, node_id: ua.NodeId, default: Any = None) -> Any:
        return self[node_id] if node_id in self else default  # noqa: SIM401

    def __missing__(self, node_id: ua.NodeId) -> NodeData:
        if node_id not in self:
            raise KeyError(node_id)
        node, item = NodeData(node_id), self._descriptions.item(_number(node_id))
        self._builder._add_node_attributes(node, item, add_timestamps=False)
        node.references += self._descriptions.references(_number(node_id))
        self[node_id] = node
        return node


class _Descriptions:
    """Takes the place of the server that asyncua's generated code adds its nodes to."""

    def __init__(self) -> None:
        self._packs: list[bytes] = []
        self._unpacked: list[ua.AddNodesItem] = []
        # Flat arrays of the nodes' numbers. An object for each node would take megabytes.
        self._numbers, self._sources = array("I"), array("I")
        self._kinds, self._targets, self._are_forward = array("I"), array("I"), array("B")
        for add_part in _generated_parts():
            add_part(self)
        self._pack()
        self._items, self._references = _Positions(self._numbers), _Positions(self._sources)

    def add_nodes(self, items: list[ua.AddNodesItem]) -> None:
        for item in items:
            node, parent = item.RequestedNewNodeId, item.ParentNodeId
            if len(self._unpacked) == _NODES_PER_PACK:
                self._pack()
            self._unpacked.append(item)
            self._numbers.append(_number(node))
            if not parent.is_null():
                self._refer(parent, item.ReferenceTypeId, node, True)
                self._refer(node, item.ReferenceTypeId, parent, False)
            if not item.TypeDefinition.is_null():
                self._refer(node, _HAS_TYPE_DEFINITION, item.TypeDefinition, True)

    def add_references(self, items: list[ua.AddReferencesItem]) -> None:
        for item in items:
            self._refer(item.SourceNodeId, item.ReferenceTypeId, item.TargetNodeId, item.IsForward)

    def has(self, node: ua.NodeId) -> bool:
        is_standard = node.NamespaceIndex == 0 and isinstance(node.Identifier, int)
        return is_standard and bool(self._items.of(_number(node)))

    def item(self, number: int) -> ua.AddNodesItem:
        pack, place = divmod(self._items.of(number)[0], _NODES_PER_PACK)
        return _unpack(self._packs[pack])[place]

    def references(self, number: int) -> Iterator[ua.ReferenceDescription]:
        seen = set()
        for position in self._references.of(number):
            kind, to = self._kinds[position], self._targets[position]
            if (kind, to) not in seen:
                seen.add((kind, to))
                target = self.item(to)
                yield ua.ReferenceDescription(
                    ReferenceTypeId=standard_id(kind),
                    IsForward=bool(self._are_forward[position]),
                    NodeId=target.RequestedNewNodeId,
                    BrowseName=target.BrowseName,
                    DisplayName=target.NodeAttributes.DisplayName,
                    NodeClass=target.NodeClass,
                    TypeDefinition=target.TypeDefinition,
                )

    def _refer(self, source: ua.NodeId, kind: ua.NodeId, target: ua.NodeId, forward: bool) -> None:
        self._sources.append(_number(source))
        self._kinds.append(_number(kind))
        self._targets.append(_number(target))
        self._are_forward.append(forward)

    def _pack(self) -> None:
        self._packs.append(zlib.compress(pickle.dumps(self._unpacked), level=1))
        self._unpacked = []


class _Positions:
    """Finds where a number stands in an array."""

    def __init__(self, numbers: "array[int]") -> None:
        self._number_at = numbers.__getitem__
        self._sorted = array("I", sorted(range(len(numbers)), key=self._number_at))

    def of(self, number: int) -> "array[int]":
        first = bisect_left(self._sorted, number, key=self._number_at)
        return self._sorted[first : bisect_left(self._sorted, number + 1, key=self._number_at)]


def _number(node: ua.NodeId) -> int:
    assert isinstance(node.Identifier, int)
    return node.Identifier


@lru_cache(maxsize=4)
def _unpack(pack: bytes) -> list[ua.AddNodesItem]:
    items: list[ua.AddNodesItem] = pickle.loads(zlib.decompress(pack))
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
