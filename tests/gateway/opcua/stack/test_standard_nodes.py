import subprocess
import sys

from asyncua import ua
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


def test_only_the_standards_own_nodes_are_found():
    nodes = StandardNodes(NodeManagementService(AddressSpace()))
    assert nodes.get(ua.NodeId(ua.ObjectIds.Server))
    for other in (ua.NodeId(ua.ObjectIds.Server, 1), ua.NodeId("Server"), ua.NodeId(2**32 - 1)):
        assert other not in nodes
        assert nodes.get(other) is None


MEASURE = """
import psutil
from asyncua.server.address_space import AddressSpace, NodeManagementService
before = psutil.Process().memory_info().rss
from extruder_gateway.opcua.stack.overrides.standard_nodes import StandardNodes
nodes = StandardNodes(NodeManagementService(AddressSpace()))
print(psutil.Process().memory_info().rss - before)
"""


def test_the_standard_nodes_take_under_ten_megabytes():
    assert int(subprocess.check_output([sys.executable, "-c", MEASURE])) < 10e6
