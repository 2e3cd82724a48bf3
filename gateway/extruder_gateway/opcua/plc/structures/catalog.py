"""Asks a PLC how its structures are laid out."""

from contextlib import suppress
from typing import Any

from asyncua import ua

from extruder_gateway.opcua.plc.failures import refusal_accepted
from extruder_gateway.opcua.plc.nodes import follow
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.structures.dictionary import TypeDictionary
from extruder_gateway.opcua.plc.structures.layout import Member, Structure
from extruder_gateway.opcua.plc.variants import MALFORMED

_Ids, _Kind = ua.ObjectIds, ua.StructureType
_UP, _DOWN = ua.BrowseDirection.Inverse, ua.BrowseDirection.Forward
# The data types up to DiagnosticInfo have the numbers of the built-in types that encode them.
_ENCODED_AS: dict[object, int] = {
    kind.value: kind.value for kind in ua.VariantType if kind.value
} | {
    _Ids.Number: ua.VariantType.Variant,
    _Ids.Integer: ua.VariantType.Variant,
    _Ids.UInteger: ua.VariantType.Variant,
    _Ids.Enumeration: ua.VariantType.Int32,
}
# In these, a member that is marked optional is always there, and may be of a subtype.
_WITH_SUBTYPES = (_Kind.StructureWithSubtypedValues, _Kind.UnionWithSubtypedValues)
_MAX_DEPTH = 30


class StructureCatalog:
    """Remembers its answers, so it is for one round of questions: a download may change them."""

    def __init__(self, session: Session) -> None:
        self.structures: dict[ua.NodeId, Structure | None] = {}
        """By encoding. None where the PLC does not describe it."""
        self._session = session
        self._kinds: dict[ua.NodeId, int | Structure] = {}
        self._dictionaries: dict[ua.NodeId, TypeDictionary] = {}

    async def learn(self, encoding: ua.NodeId, variable: ua.NodeId) -> None:
        """`variable` is one that holds such a structure."""
        self.structures[encoding] = None
        for ask in (self._by_definition, self._by_dictionary):
            with refusal_accepted(), suppress(*MALFORMED):
                self.structures[encoding] = await ask(encoding, variable)
                return
            self._kinds.clear()

    async def _by_definition(self, encoding: ua.NodeId, variable: ua.NodeId) -> Structure:
        data_type = await self._read(variable, ua.AttributeIds.DataType)
        definition = await self._read(data_type, ua.AttributeIds.DataTypeDefinition)
        if getattr(definition, "DefaultEncodingId", None) != encoding:
            data_type = await follow(self._session, encoding, _Ids.HasEncoding, _UP)
        kind = await self._kind(data_type, 0)
        if not isinstance(kind, Structure):
            raise LookupError(data_type)
        return kind

    async def _kind(self, data_type: ua.NodeId, depth: int) -> int | Structure:
        if data_type.NamespaceIndex == 0 and data_type.Identifier in _ENCODED_AS:
            return _ENCODED_AS[data_type.Identifier]
        if data_type in self._kinds:
            return self._kinds[data_type]
        if depth > _MAX_DEPTH:
            raise RecursionError
        definition = await self._read(data_type, ua.AttributeIds.DataTypeDefinition)
        if isinstance(definition, ua.StructureDefinition):
            is_union = definition.StructureType in (_Kind.Union, _Kind.UnionWithSubtypedValues)
            # Entered first, since a structure may hold an array of its own kind.
            structure = self._kinds[data_type] = Structure([], is_union)
            for field in definition.Fields or ():
                structure.members.append(await self._member(field, definition, depth))
            return structure
        parent = await follow(self._session, data_type, _Ids.HasSubtype, _UP)
        kind = await self._kind(parent, depth + 1)
        if isinstance(kind, Structure) or kind == ua.VariantType.ExtensionObject:
            raise LookupError(data_type)
        self._kinds[data_type] = kind
        return kind

    async def _member(
        self, field: ua.StructureField, owner: ua.StructureDefinition, depth: int
    ) -> Member:
        kind, optional = await self._kind(field.DataType, depth + 1), bool(field.IsOptional)
        if optional and owner.StructureType in _WITH_SUBTYPES:
            is_structure = isinstance(kind, Structure) or kind == ua.VariantType.ExtensionObject
            kind = ua.VariantType.ExtensionObject if is_structure else ua.VariantType.Variant
            optional = False
        return Member(field.Name or "", kind, max(field.ValueRank, 0), optional)

    async def _by_dictionary(self, encoding: ua.NodeId, _: ua.NodeId) -> Structure:
        entry = await follow(self._session, encoding, _Ids.HasDescription, _DOWN)
        dictionary = await follow(self._session, entry, _Ids.HasComponent, _UP)
        if dictionary not in self._dictionaries:
            self._dictionaries[dictionary] = TypeDictionary(await self._read(dictionary))
        return self._dictionaries[dictionary].structure(await self._read(entry))

    async def _read(self, node: Any, attribute: ua.AttributeIds = ua.AttributeIds.Value) -> Any:
        if not isinstance(node, ua.NodeId):
            return None
        [(value, _)] = await self._session.read([node], attribute)
        return value
