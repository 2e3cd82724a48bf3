"""Layouts from a type dictionary, which is all that servers before OPC UA 1.04 offer.

The format is that of OPC 10000-5 (1.04), annex E, as far as PLCs use it.
"""

from xml.etree import ElementTree

from asyncua import ua

from extruder_gateway.opcua.plc.structures.layout import Member, Structure

_BUILT_IN = {kind.name: kind.value for kind in ua.VariantType} | {
    "CharArray": ua.VariantType.String
}
_ENUMERATIONS = {"8": ua.VariantType.Byte, "16": ua.VariantType.Int16, "32": ua.VariantType.Int32}


class TypeDictionary:
    def __init__(self, xml: bytes) -> None:
        try:
            root = ElementTree.fromstring(bytes.rstrip(xml, b"\0"))
        except ElementTree.ParseError as error:
            raise ValueError(error) from error
        self._types = {entry.get("Name"): entry for entry in root}

    def structure(self, name: str, begun: dict[str, Structure] | None = None) -> Structure:
        begun = begun or {}
        if name not in begun:
            # Entered first, since a structure may hold an array of its own kind.
            structure = begun[name] = Structure()
            fields = self._types[name].findall("{*}Field")
            structure.is_union = any(field.get("SwitchValue") for field in fields)
            # Lengths, switches and their padding are part of the encoding, not members.
            hidden = {field.get(key) for field in fields for key in ("LengthField", "SwitchField")}
            structure.members = [
                Member(
                    field.attrib["Name"],
                    self._kind(field.attrib["TypeName"].rpartition(":")[2], begun),
                    dimensions=int("LengthField" in field.attrib),
                    optional="SwitchField" in field.attrib,
                )
                for field in fields
                if field.get("Name") not in hidden and not field.attrib["TypeName"].endswith(":Bit")
            ]
        return begun[name]

    def _kind(self, name: str, begun: dict[str, Structure]) -> int | Structure:
        entry = self._types.get(name)
        if entry is None:
            return _BUILT_IN[name]
        if entry.tag.endswith("EnumeratedType"):
            return _ENUMERATIONS[entry.get("LengthInBits", "32")]
        return self.structure(name, begun)
