"""asyncua's address space of standard nodes, with our catalog seen through it."""

from asyncua import ua
from asyncua.server.address_space import AddressSpace, NodeData

from extruder_gateway.opcua.server.catalog import Catalog, bad_value
from extruder_gateway.opcua.server.codes import NAMESPACE_INDEX, Attribute, Codes
from extruder_gateway.opcua.server.references import ENTRANCES, references_of, references_to_lines
from extruder_gateway.opcua.server.server_object import DIAGNOSTICS, NOT_OFFERED


class Space(AddressSpace):
    """Enough for asyncua's services to read and browse."""

    def __init__(self, standard: AddressSpace, catalog: Catalog) -> None:
        super().__init__()
        self._nodes = standard._nodes
        self._catalog = catalog

    def __contains__(self, nodeid: ua.NodeId) -> bool:
        is_standard = super().__contains__(nodeid) and nodeid not in NOT_OFFERED
        return is_standard or self._catalog.find(nodeid) is not None

    def __getitem__(self, nodeid: ua.NodeId) -> NodeData:
        data = NodeData(nodeid)
        if node := self._catalog.find(nodeid):
            data.references = list(references_of(node, self.read_attribute_value))
            return data
        standard = super().__getitem__(nodeid)
        data.references = [one for one in standard.references if one.NodeId not in NOT_OFFERED]
        if nodeid in ENTRANCES:
            data.references += references_to_lines(nodeid, self._catalog)
        data.attributes = standard.attributes
        return data

    def read_attribute_value(self, nodeid: ua.NodeId, attr: ua.AttributeIds) -> ua.DataValue:
        if nodeid.NamespaceIndex == NAMESPACE_INDEX:
            return self._catalog.read(nodeid, attr)
        if nodeid in NOT_OFFERED:
            return bad_value(Codes.BadNodeIdUnknown)
        if attr == Attribute.Value and nodeid in DIAGNOSTICS:
            return bad_value(Codes.BadNotReadable)
        return super().read_attribute_value(nodeid, attr)
