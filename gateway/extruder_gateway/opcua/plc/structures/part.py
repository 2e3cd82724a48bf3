"""Picks the element or member that a config names out of a node's value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

from asyncua import ua

from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.structures.layout import Structure
from extruder_gateway.opcua.plc.variants import MALFORMED
from extruder_gateway.text import counted, did_you_mean, quoted

Structures = Mapping[ua.NodeId, Structure | None]
"""By encoding."""

_LISTED_MEMBERS = 20


class UnknownStructureError(PlcError):
    def __init__(self, encoding: ua.NodeId) -> None:
        super().__init__(
            "the PLC does not describe the tag's structure",
            "Have it publish its data types, or each member as a node.",
        )
        self.encoding = encoding


@dataclass(frozen=True)
class Part:
    index: int | None = None
    member: str | None = None

    @cached_property
    def steps(self) -> list[int | str]:
        found = re.findall(r"\[(\d+)\]|([^.\[\]]+)", self.member or "")
        return [name or int(element) for element, name in found]

    def pick(self, value: Any, structures: Structures) -> Any:
        """`index` belongs to the first array on the way that `member` gives no element of."""
        index = self.index
        for step in self.steps:
            if isinstance(step, int):
                value = _element(value, step)
                continue
            if index is not None and isinstance(value, list):
                value, index = _element(value, index), None
            value = _member(opened(value, structures), step)
        return value if index is None else _element(value, index)


WHOLE = Part()


def opened(value: Any, structures: Structures) -> Any:
    """A packed structure as its members by name, and anything else as it is."""
    if type(value) in ua.typeid_by_extension_objects:
        # One of the standard's own, which asyncua has unpacked.
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, ua.ExtensionObject):
        return value
    structure = structures.get(value.TypeId)
    if structure is None:
        raise UnknownStructureError(value.TypeId)
    try:
        return _unpacked(structure, value.Body or b"")
    except MALFORMED:
        raise PlcError(
            "the tag's structure does not match the PLC's description of it",
            "Restart the PLC's OPC UA server, or publish each member as a node.",
        ) from None


def kind_of(value: Any) -> str:
    kinds = {
        str: "text",
        ua.LocalizedText: "text",
        bool: "true or false",
        int: "a number",
        float: "a number",
        list: "an array",
        dict: "a structure",
        ua.ExtensionObject: "a structure",
        type(None): "nothing",
    }
    return kinds.get(type(value), f"a {type(value).__name__}")


# Several signals are often members of one structure, and each gets the same bytes.
_unpacked = lru_cache(maxsize=32)(Structure.unpack)


def _element(value: Any, index: int) -> Any:
    if not isinstance(value, list | bytes):
        raise PlcError(f"the tag holds {kind_of(value)}, not an array", "Remove its `index`.")
    if index >= len(value):
        raise PlcError(
            f"the tag's array has {counted(len(value), 'element')}, and so no index {index}",
            "Count from 0, whatever the PLC's program does.",
        )
    return value[index]


def _member(value: Any, name: str) -> Any:
    if not isinstance(value, dict):
        remedy = "Add an `index`." if isinstance(value, list) else "Correct its `member`."
        raise PlcError(f"the tag holds {kind_of(value)}, with no member {quoted(name)}", remedy)
    if name not in value:
        listed = f"It has: {', '.join(list(value)[:_LISTED_MEMBERS])}."
        remedy = did_you_mean(name, value).strip() or listed
        raise PlcError(f"the tag's structure has no member {quoted(name)}", remedy)
    return value[name]
