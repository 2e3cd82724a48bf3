from asyncua.server.address_space import AddressSpace, NodeManagementService
from asyncua.server.standard_address_space.standard_address_space import fill_address_space

from extruder_gateway.opcua.stack.overrides.standard_nodes import StandardNodes


def content(node):
    references = {
        (r.ReferenceTypeId, r.IsForward, r.NodeId, r.BrowseName.Name, r.NodeClass)
        for r in node.references
    }
    return references, {name: held.value.Value for name, held in node.attributes.items()}


def test_nodes_built_on_demand_are_those_that_asyncua_builds():
    whole = AddressSpace()
    fill_address_space(NodeManagementService(whole))
    on_demand = StandardNodes(NodeManagementService(AddressSpace()))
    assert len(on_demand) == 0
    assert len(whole.keys()) > 5000
    for node_id in whole.keys():  # noqa: SIM118
        assert content(on_demand[node_id]) == content(whole[node_id])
