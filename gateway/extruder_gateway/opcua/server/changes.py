"""Writes and method calls: the only requests that change anything."""

from asyncua import ua

from extruder_gateway.opcua.server.catalog import Catalog
from extruder_gateway.opcua.server.codes import Attribute, Codes
from extruder_gateway.opcua.server.condition_nodes import SHELVING, STANDARD_METHODS
from extruder_gateway.opcua.server.conditions import CONDITION_TYPE
from extruder_gateway.opcua.server.methods import call_result
from extruder_gateway.opcua.server.nodes import Method, Node, Variable


async def write(catalog: Catalog, user: str | None, request: ua.WriteValue) -> int:
    """`user` is an account's name, or None for a session without one."""
    node = catalog.find(request.NodeId)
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
    catalog: Catalog, user: str | None, request: ua.CallMethodRequest
) -> ua.CallMethodResult:
    if user is None:
        return call_result(Codes.BadUserAccessDenied)
    target = catalog.find(request.ObjectId)
    if target is None:
        standard = request.ObjectId.NamespaceIndex == 0
        return call_result(Codes.BadNotImplemented if standard else Codes.BadNodeIdUnknown)
    method = _method_of(target, request.MethodId)
    if not isinstance(method, Method):
        return call_result(Codes.BadMethodInvalid)
    if method.call is None:
        return call_result(Codes.BadNotExecutable)
    return await method.call(user, [argument.Value for argument in request.InputArguments or ()])


def _method_of(target: Node, method_id: ua.NodeId) -> Node | None:
    if name := STANDARD_METHODS.get(method_id):
        if target.type_definition != CONDITION_TYPE and target.name != SHELVING:
            return None
        return target.find(name) or target.find(f"{SHELVING}.{name}")
    return next((child for child in target.children() if child.node_id == method_id), None)
