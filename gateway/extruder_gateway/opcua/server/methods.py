"""A line's actions as OPC UA methods."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from asyncua import ua

from extruder_gateway.control.action_table import ActionForm
from extruder_gateway.control.parameters import Parameter
from extruder_gateway.opcua.server.commands import KINDS, Commands, converted
from extruder_gateway.opcua.server.output_nodes import VARIANT_TYPES
from extruder_gateway.opcua.stack.codes import Codes, Id
from extruder_gateway.opcua.stack.nodes import Method, Node, arguments_node
from extruder_gateway.opcua.stack.write_and_call import call_result, type_mismatch


def action_method(action: ActionForm, commands: Commands) -> Method:
    return Method(
        name=action.name,
        description=action.description,
        call=partial(_call, action, commands),
        make_children=partial(_signature, action),
    )


def _signature(action: ActionForm) -> Iterator[Node]:
    if action.parameters:
        yield arguments_node("InputArguments", list(map(_described, action.parameters)))
    yield arguments_node("OutputArguments", [("message", Id.String, "What was done.")])


def _described(parameter: Parameter) -> tuple[str, int, str]:
    unit = f" ({parameter.unit})" if parameter.unit else ""
    return parameter.name, VARIANT_TYPES[KINDS[parameter.kind]].value, parameter.label + unit


async def _call(
    action: ActionForm, commands: Commands, user: str, arguments: Sequence[Any]
) -> ua.CallMethodResult:
    """An argument that has a default may be null, or left off the end."""
    if len(arguments) > len(action.parameters):
        return call_result(Codes.BadTooManyArguments)
    if any(parameter.default is None for parameter in action.parameters[len(arguments) :]):
        return call_result(Codes.BadArgumentsMissing)
    given = list(zip(action.parameters, arguments, strict=False))
    values = {parameter.name: converted(value, KINDS[parameter.kind]) for parameter, value in given}
    if refusal := type_mismatch(
        [value is None or values[p.name] is not None for p, value in given]
    ):
        return refusal
    answer = await commands.perform(user, action.name, values)
    result = call_result(answer.status)
    if not result.StatusCode.is_bad():
        result.OutputArguments = [ua.Variant(answer.message, ua.VariantType.String)]
    return result
