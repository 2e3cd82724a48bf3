"""Node ids and status codes from plain values, which asyncua takes but its annotations do not."""

from typing import Any

from asyncua import ua

# After the standard's own namespace and the server's.
NAMESPACE_INDEX = 2

Id = ua.ObjectIds
Attribute = ua.AttributeIds
Type = ua.VariantType
Codes = ua.StatusCodes


def standard_id(identifier: Any) -> ua.NodeId:
    return ua.NodeId(identifier)


def our_id(identifier: Any) -> ua.NodeId:
    return ua.NodeId(identifier, ua.Int16(NAMESPACE_INDEX))


def our_name(node_id: ua.NodeId) -> str:
    """Empty for a node that is not in our namespace."""
    ours = node_id.NamespaceIndex == NAMESPACE_INDEX
    return node_id.Identifier if ours and isinstance(node_id.Identifier, str) else ""


def status_code(code: int) -> ua.StatusCode:
    return ua.StatusCode(ua.UInt32(code))


def fault(code: int) -> ua.UaStatusCodeError:
    """Raised in a service, it becomes the client's answer."""
    return ua.UaStatusCodeError(code)  # type: ignore[no-untyped-call]
