"""An output as an OPC UA variable: its type, unit, range and labels."""

from collections.abc import Iterator

from asyncua import ua

from extruder_gateway.core.values import Kind, Output
from extruder_gateway.opcua.stack.codes import Id
from extruder_gateway.opcua.stack.nodes import Variable, property_node
from extruder_gateway.opcua.stack.tags import ServedTag
from extruder_gateway.opcua.units import engineering_units

VARIANT_TYPES = {
    Kind.NUMBER: ua.VariantType.Double,
    Kind.COUNT: ua.VariantType.UInt32,
    Kind.CHOICE: ua.VariantType.UInt32,
    Kind.FLAG: ua.VariantType.Boolean,
    Kind.TEXT: ua.VariantType.String,
}


def tag_node(output: Output, tag: ServedTag) -> Variable:
    if output.kind is Kind.CHOICE:
        type_definition = Id.MultiStateDiscreteType
    else:
        type_definition = Id.AnalogItemType if output.range else Id.DataItemType
    return Variable(
        name=output.name,
        description=output.description,
        type_definition=type_definition,
        data_type=VARIANT_TYPES[output.kind].value,
        value=tag,
        span=output.range[1] - output.range[0] if output.range else None,
        make_children=lambda: _properties(output),
    )


def _properties(output: Output) -> Iterator[Variable]:
    if span := output.range:
        yield property_node("EURange", Id.Range, lambda: ua.Variant(ua.Range(*span)))
    if unit := output.unit:
        yield property_node(
            "EngineeringUnits", Id.EUInformation, lambda: ua.Variant(engineering_units(unit))
        )
    if output.labels:
        labels = [ua.LocalizedText(label) for label in output.labels]
        yield property_node(
            "EnumStrings", Id.LocalizedText, lambda: ua.Variant(labels), is_array=True
        )
