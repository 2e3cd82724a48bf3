"""Our nodes, as light descriptions that are made when a client asks for them.

There may be over 100,000, of which clients look at few. Held as asyncua holds its own, they
would take hundreds of megabytes and many seconds to build.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from asyncua import ua
from typing_extensions import override

from extruder_gateway.opcua.stack.codes import (
    NAMESPACE_INDEX,
    Attribute,
    Id,
    Type,
    our_id,
    standard_id,
)
from extruder_gateway.opcua.stack.tags import ServedTag


class PastValue(NamedTuple):
    time: datetime
    encoded: bytes


class Series(Protocol):
    async def __call__(
        self, start: datetime, end: datetime, *, limit: int, newest_first: bool
    ) -> list[PastValue]:
        """A variable's past values, with both ends included. It may raise a `fault`."""


@dataclass(slots=True, eq=False, kw_only=True)
class Node:
    """An object, unless it is one of the subclasses."""

    name: str
    description: str = ""
    type_definition: int = Id.BaseObjectType
    reference: int = Id.HasComponent
    """How its parent refers to it."""
    standard: bool = False
    """Its name is one that OPC UA defines."""
    notifier: bool = False
    make_children: Callable[[], Iterable["Node"]] = tuple
    parent: "Node | None" = field(default=None, init=False)

    @property
    def node_class(self) -> ua.NodeClass:
        return ua.NodeClass.Object

    @property
    def identifier(self) -> str:
        return f"{self.parent.identifier}.{self.name}" if self.parent else self.name

    @property
    def node_id(self) -> ua.NodeId:
        return our_id(self.identifier)

    @property
    def browse_name(self) -> ua.QualifiedName:
        return ua.QualifiedName(self.name, 0 if self.standard else NAMESPACE_INDEX)

    def children(self) -> Iterator["Node"]:
        for child in self.make_children():
            child.parent = self
            yield child

    def find(self, path: str) -> "Node | None":
        """Dots part the names in a path, and also occur within them."""
        for child in self.children():
            if path.startswith(child.name):
                rest = path[len(child.name) :]
                if not rest:
                    return child
                if rest[0] == "." and (found := child.find(rest[1:])):
                    return found
        return None

    def attribute(self, attribute: int) -> ua.Variant | None:
        match attribute:
            case Attribute.NodeId:
                return ua.Variant(self.node_id, Type.NodeId)
            case Attribute.NodeClass:
                return ua.Variant(self.node_class, Type.Int32)
            case Attribute.BrowseName:
                return ua.Variant(self.browse_name)
            case Attribute.DisplayName:
                return ua.Variant(ua.LocalizedText(self.name))
            case Attribute.Description:
                return ua.Variant(ua.LocalizedText(self.description or None))
            case Attribute.WriteMask | Attribute.UserWriteMask:
                return ua.Variant(0, Type.UInt32)
        return self._own_attribute(attribute)

    def _own_attribute(self, attribute: int) -> ua.Variant | None:
        if attribute == Attribute.EventNotifier:
            return ua.Variant(int(self.notifier), Type.Byte)
        return None


@dataclass(slots=True, eq=False, kw_only=True)
class Variable(Node):
    type_definition: int = Id.BaseDataVariableType
    data_type: int
    value: ServedTag | Callable[[], ua.Variant]
    is_array: bool = False
    span: float | None = None
    """The width of its range, of which a deadband may be a percentage."""
    history: Series | None = None
    write: Callable[[str, Any], Awaitable[int]] | None = None
    """Takes the account's name and the value, and gives a status code."""

    @property
    @override
    def node_class(self) -> ua.NodeClass:
        return ua.NodeClass.Variable

    def read(self) -> ua.DataValue:
        return (
            self.value.read() if isinstance(self.value, ServedTag) else ua.DataValue(self.value())
        )

    @override
    def _own_attribute(self, attribute: int) -> ua.Variant | None:
        match attribute:
            case Attribute.DataType:
                return ua.Variant(standard_id(self.data_type), Type.NodeId)
            case Attribute.ValueRank:
                rank = ua.ValueRank.OneDimension if self.is_array else ua.ValueRank.Scalar
                return ua.Variant(rank, Type.Int32)
            case Attribute.ArrayDimensions:
                return ua.Variant([0] if self.is_array else None, Type.UInt32, is_array=True)
            case Attribute.AccessLevel | Attribute.UserAccessLevel:
                writable = ua.AccessLevelType.CurrentWrite if self.write else 0
                history = ua.AccessLevelType.HistoryRead if self.history else 0
                return ua.Variant(ua.AccessLevelType.CurrentRead | writable | history, Type.Byte)
            case Attribute.MinimumSamplingInterval:
                return ua.Variant(0.0, Type.Double)
            case Attribute.Historizing:
                return ua.Variant(self.history is not None, Type.Boolean)
        return None


@dataclass(slots=True, eq=False, kw_only=True)
class Method(Node):
    type_definition: int = Id.Null
    call: Callable[[str, Sequence[Any]], Awaitable[ua.CallMethodResult]] | None = None
    """Takes the account's name and the arguments. Without it the method is refused."""

    @property
    @override
    def node_class(self) -> ua.NodeClass:
        return ua.NodeClass.Method

    @override
    def _own_attribute(self, attribute: int) -> ua.Variant | None:
        if attribute in (Attribute.Executable, Attribute.UserExecutable):
            return ua.Variant(self.call is not None, Type.Boolean)
        return None


def property_node(
    name: str, data_type: int, value: Callable[[], ua.Variant], *, is_array: bool = False
) -> Variable:
    return Variable(
        name=name,
        type_definition=Id.PropertyType,
        reference=Id.HasProperty,
        standard=True,
        data_type=data_type,
        value=value,
        is_array=is_array,
    )


def arguments_node(name: str, arguments: Iterable[tuple[str, int, str]]) -> Variable:
    """Each argument is a name, a data type and a description."""

    def value() -> ua.Variant:
        described = [
            ua.Argument(
                label, standard_id(data_type), ua.ValueRank.Scalar, [], ua.LocalizedText(text)
            )
            for label, data_type, text in arguments
        ]
        return ua.Variant(described, Type.ExtensionObject)

    return property_node(name, Id.Argument, value, is_array=True)
