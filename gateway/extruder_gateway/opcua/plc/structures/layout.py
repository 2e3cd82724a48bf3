"""How a structure's members lie in its bytes (OPC 10000-6, 5.2.5 to 5.2.8)."""

import math
from dataclasses import dataclass, field
from typing import Any

from asyncua.common.utils import Buffer
from asyncua.ua.ua_binary import Primitives

from extruder_gateway.opcua.plc.variants import (
    Bytes,
    read_builtin,
    read_builtins,
    read_dimensions,
    read_many,
)


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    kind: "int | Structure"
    """The number of a built-in type, or a structure within this one."""
    dimensions: int = 0
    optional: bool = False

    def read(self, data: Buffer) -> Any:
        kind = self.kind
        if not self.dimensions:
            return read_builtin(kind, data) if isinstance(kind, int) else kind.read(data)
        if self.dimensions == 1:
            count = Primitives.Int32.unpack(data)
        else:
            count = math.prod(read_dimensions(data) or [0])
        if isinstance(kind, int):
            return read_builtins(kind, count, data)
        return read_many(lambda: kind.read(data), count, data)


@dataclass(slots=True, eq=False)
class Structure:
    members: list[Member] = field(default_factory=list)
    is_union: bool = False

    def unpack(self, body: bytes) -> dict[str, Any]:
        """Every byte must be accounted for, or this is the layout of something else."""
        data = Bytes(body)
        members = self.read(data)
        if data:
            raise ValueError("bytes are left over")
        return members

    def read(self, data: Buffer) -> dict[str, Any]:
        present = self.members
        if self.is_union:
            chosen = Primitives.UInt32.unpack(data)
            present = [present[chosen - 1]] if chosen else []
        elif optional := [member.name for member in present if member.optional]:
            mask = Primitives.UInt32.unpack(data)
            absent = {name for bit, name in enumerate(optional) if not mask >> bit & 1}
            present = [member for member in present if member.name not in absent]
        return {member.name: member.read(data) for member in present}
