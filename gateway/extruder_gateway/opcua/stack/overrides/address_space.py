"""asyncua's address space of standard nodes, with our namespace seen through it."""

from asyncua import ua
from asyncua.server.address_space import AddressSpace, NodeData
from typing_extensions import override

from extruder_gateway.opcua.stack.codes import NAMESPACE_INDEX, Attribute, Codes
from extruder_gateway.opcua.stack.namespace import Namespace, bad_value
from extruder_gateway.opcua.stack.references import ENTRANCES, references_from, references_of
from extruder_gateway.opcua.stack.server_object import DIAGNOSTICS, NOT_OFFERED


class JoinedAddressSpace(AddressSpace):
    """Enough for asyncua's services to read and browse."""

    def __init__(self, standard: AddressSpace, namespace: Namespace) -> None:
        super().__init__()
        base: AddressSpace = self
        base._nodes = standard._nodes
        self._namespace = namespace

    @override
    def __contains__(self, nodeid: ua.NodeId) -> bool:
        is_standard = super().__contains__(nodeid) and nodeid not in NOT_OFFERED
        return is_standard or self._namespace.find(nodeid) is not None

    @override
    def __getitem__(self, nodeid: ua.NodeId) -> NodeData:
        data = NodeData(nodeid)
        if node := self._namespace.find(nodeid):
            data.references = list(references_of(node, self.read_attribute_value))
            return data
        standard = super().__getitem__(nodeid)
        data.references = [one for one in standard.references if one.NodeId not in NOT_OFFERED]
        if nodeid in ENTRANCES:
            data.references += references_from(nodeid, self._namespace)
        data.attributes = standard.attributes
        return data

    @override
    def read_attribute_value(self, nodeid: ua.NodeId, attr: ua.AttributeIds) -> ua.DataValue:
        if nodeid.NamespaceIndex == NAMESPACE_INDEX:
            return self._namespace.read(nodeid, attr)
        if nodeid in NOT_OFFERED:
            return bad_value(Codes.BadNodeIdUnknown)
        if attr == Attribute.Value and nodeid in DIAGNOSTICS:
            return bad_value(Codes.BadNotReadable)
        return super().read_attribute_value(nodeid, attr)
