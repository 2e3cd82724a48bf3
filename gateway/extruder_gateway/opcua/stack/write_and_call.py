"""Writes and method calls: the only requests that change anything."""

from collections.abc import Sequence
from typing import Any

from asyncua import ua

from extruder_gateway.opcua.stack.codes import Attribute, Codes, Id, standard_id, status_code
from extruder_gateway.opcua.stack.events import CONDITION_TYPE, SHELVING
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.nodes import Method, Node, Variable

# Clients may name a method by its node in the type, on the condition or on its shelving state.
_CONDITION_METHODS = {
    standard_id(Id.AcknowledgeableConditionType_Acknowledge): "Acknowledge",
    standard_id(Id.ShelvedStateMachineType_TimedShelve): "TimedShelve",
    standard_id(Id.AlarmConditionType_ShelvingState_TimedShelve): "TimedShelve",
    standard_id(Id.ShelvedStateMachineType_Unshelve): "Unshelve",
    standard_id(Id.AlarmConditionType_ShelvingState_Unshelve): "Unshelve",
}


async def write(namespace: Namespace, user: str | None, request: ua.WriteValue) -> int:
    """`user` is an account's name, or None for a session without one."""
    node = namespace.find(request.NodeId)
    if node is None and request.NodeId.NamespaceIndex != 0:
        return Codes.BadNodeIdUnknown
    if not (isinstance(node, Variable) and node.write and request.AttributeId == Attribute.Value):
        return Codes.BadNotWritable
    if user is None:
        return Codes.BadUserAccessDenied
    status = request.Value.StatusCode
    if request.IndexRange or (status and not status.is_good()):
        return Codes.BadWriteNotSupported
    return await node.write(user, request.Value.to_python())


async def call(
    namespace: Namespace, user: str | None, request: ua.CallMethodRequest
) -> ua.CallMethodResult:
    if user is None:
        return call_result(Codes.BadUserAccessDenied)
    target = namespace.find(request.ObjectId)
    if target is None:
        standard = request.ObjectId.NamespaceIndex == 0
        return call_result(Codes.BadNotImplemented if standard else Codes.BadNodeIdUnknown)
    method = _method_of(target, request.MethodId)
    if not isinstance(method, Method):
        return call_result(Codes.BadMethodInvalid)
    if method.call is None:
        return call_result(Codes.BadNotExecutable)
    return await method.call(user, [argument.Value for argument in request.InputArguments or ()])


def call_result(status: int) -> ua.CallMethodResult:
    return ua.CallMethodResult(StatusCode=status_code(status))


def argument_refusal(arguments: Sequence[Any], types: Sequence[Any]) -> ua.CallMethodResult | None:
    """For a method whose arguments are all required."""
    if len(arguments) < len(types):
        return call_result(Codes.BadArgumentsMissing)
    if len(arguments) > len(types):
        return call_result(Codes.BadTooManyArguments)
    return type_mismatch(list(map(isinstance, arguments, types)))


def type_mismatch(fits: Sequence[bool]) -> ua.CallMethodResult | None:
    if all(fits):
        return None
    result = call_result(Codes.BadInvalidArgument)
    result.InputArgumentResults = [
        status_code(Codes.Good if fit else Codes.BadTypeMismatch) for fit in fits
    ]
    return result


def _method_of(target: Node, method_id: ua.NodeId) -> Node | None:
    if name := _CONDITION_METHODS.get(method_id):
        if target.type_definition != CONDITION_TYPE and target.name != SHELVING:
            return None
        return target.find(name) or target.find(f"{SHELVING}.{name}")
    return next((child for child in target.children() if child.node_id == method_id), None)
