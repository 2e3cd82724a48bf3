import socket

import numpy as np
import psutil
import pytest
from asyncua import ua
from hypothesis import example, given
from hypothesis import strategies as st

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.values import Status, Value
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.server.served_line import rounded
from tests.gateway.opcua.server.clients import node_id, refused

SUBSTITUTE = Value(120.0, Status.UncertainSubstituteValue)
TWO_LINES = """
lines:
  tube:
    inputs: {screw_speed: {range: [0, 200]}}
    pressures: {head: {node: "ns=2;s=head", range: [0, 700], alarm_high: 350}}
  pipe:
    inputs: {screw_speed: {range: [0, 200]}}
"""


async def test_every_output_is_browsable_and_bad_before_the_first_cycle(serve):
    served = await serve()
    hmi = await served.connect()
    assert await hmi.get_namespace_index("urn:extruder-gateway") == 2
    line = await hmi.nodes.objects.get_child("2:tube")
    assert await line.get_parent() == hmi.nodes.objects
    children = {child.BrowseName.Name: child for child in await line.get_children_descriptions()}
    for output in served.rig.live_lines.lines["tube"].cycle.outputs:
        assert children[output.name].NodeId == node_id(f"tube.{output.name}")
        assert await hmi.read(output.name) == (None, "BadWaitingForInitialData")
        assert (await hmi.tag(output.name).read_description()).Text == output.description


async def test_a_tag_has_its_unit_range_labels_type_and_times(serve):
    served = await serve()
    hmi = await served.connect()
    time = served.rig.time
    await served.rig.step(p3=123.4)
    best = hmi.tag("p3.Best")
    wanted = [ua.ReadValueId(best.nodeid, ua.AttributeIds.Value)]
    (value,) = await hmi.uaclient.read(ua.ReadParameters(0, ua.TimestampsToReturn.Both, wanted))
    assert value.Value == ua.Variant(123.4, ua.VariantType.Double)
    assert abs((value.SourceTimestamp - time).total_seconds()) < 0.001
    assert value.ServerTimestamp is not None
    assert await best.read_type_definition() == ua.NodeId(ua.ObjectIds.AnalogItemType)
    assert await (await best.get_child("0:EURange")).read_value() == ua.Range(0, 500)
    assert (await (await best.get_child("0:EngineeringUnits")).read_value()).UnitId == 4342098
    labels = await (await hmi.tag("p3.Source").get_child("0:EnumStrings")).read_value()
    assert [label.Text for label in labels] == ["Measured", "Estimated", "Unavailable"]
    assert await hmi.read("Simulated") == (False, "Good")


async def test_every_node_of_a_line_can_be_read_and_leads_back_to_its_parent(serve):
    served = await serve()
    await served.rig.step()
    hmi = await served.connect()
    level, seen = [node_id("tube")], set()
    while level:
        seen |= set(level)
        descriptions = [ua.BrowseDescription(node, ua.BrowseDirection.Both) for node in level]
        results = await hmi.uaclient.browse(ua.BrowseParameters(NodesToBrowse=descriptions))
        references = [result.References for result in results]
        assert all(any(not one.IsForward for one in some) for some in references)
        ours = {one.NodeId for some in references for one in some if one.NodeId.NamespaceIndex}
        level = list(ours - seen)
    classes = await hmi.uaclient.read_attributes(list(seen), ua.AttributeIds.NodeClass)
    variables = [n for n, c in zip(seen, classes, strict=True) if c.Value.Value == 2]
    values = await hmi.uaclient.read_attributes(variables, ua.AttributeIds.Value)
    types = await hmi.uaclient.read_attributes(variables, ua.AttributeIds.DataType)
    assert len(variables) > 300
    for value, data_type in zip(values, types, strict=True):
        assert value.StatusCode.value in set(Status)
        if value.StatusCode.is_good() and data_type.Value.Value.Identifier <= 21:
            assert value.Value.VariantType.value == data_type.Value.Value.Identifier


async def test_a_lost_reading_is_bad_and_has_no_value(serve):
    served = await serve()
    changes = await (await served.connect()).watch("p3.Measured")
    await served.rig.step(p3=100.0)
    await changes.until("p3.Measured", 100.0)
    await served.rig.step(p3=NoReading(Absence.NO_CONNECTION, "the PLC is off"))
    await changes.until("p3.Measured", None, "BadNoCommunication")


async def test_only_changes_of_status_or_at_the_outputs_resolution_are_sent(serve):
    served = await serve()
    changes = await (await served.connect()).watch("p3.Best")
    for value in (Value(120.0), Value(120.0001), SUBSTITUTE, SUBSTITUTE, Value(121.0)):
        await served.show(p3_Best=value)
    await changes.until("p3.Best", 121.0)
    assert changes.seen["p3.Best"] == [
        (None, "BadWaitingForInitialData"),
        (120.0, "Good"),
        (120.0, "UncertainSubstituteValue"),
        (121.0, "Good"),
    ]


async def test_substitutes_can_be_good_and_other_doubts_stay(serve):
    served = await serve(substitutes_as_good=True)
    hmi = await served.connect()
    doubted = Value(9.0, Status.UncertainEngineeringUnitsExceeded)
    await served.show(p3_Best=SUBSTITUTE, head_Best=doubted)
    assert await hmi.read("p3.Best") == (120.0, "Good")
    assert await hmi.read("head.Best") == (9.0, "UncertainEngineeringUnitsExceeded")
    (stored,) = await hmi.tag("p3.Best").read_raw_history()
    assert stored.StatusCode.is_good()


async def test_odd_types_and_text_reach_the_client(serve):
    served = await serve()
    changes = await (await served.connect()).watch("p3.Best", "head.Best", "p3.Reason")
    await served.show(
        p3_Best=Value(7), head_Best=Value(np.float32(2.5)), p3_Reason=Value("ü\udcff")
    )
    await changes.until("p3.Best", 7.0)
    await changes.until("head.Best", 2.5)
    await changes.until("p3.Reason", "ü?")


async def test_a_reload_changes_nodes_under_a_live_subscription(serve):
    served = await serve()
    rig, original = served.rig, served.rig.path.read_text()
    server = {"endpoint": served.endpoint}
    hmi = await served.connect()
    await rig.step(p3=100.0, head=50.0)
    changes = await hmi.watch("p3.Best", "head.Best", "head.Best.EURange")
    rig.readings["head"] = 51.0
    await rig.reload(TWO_LINES, server=server)
    await changes.until("p3.Best", None, "BadNodeIdUnknown")
    await changes.until("head.Best", 51.0)
    await changes.until("head.Best.EURange", ua.Range(0, 700))
    assert changes.seen["head.Best"] == [(50.0, "Good"), (51.0, "Good")]
    assert await (await hmi.nodes.objects.get_child(["2:pipe", "2:Heartbeat"])).read_value() == 1
    with refused("BadNodeIdUnknown"):
        await hmi.tag("p3.Best").read_value()
    await rig.reload(original, server=server)
    await rig.step(p3=101.0)
    await changes.until("p3.Best", 101.0)


async def test_it_listens_only_where_it_is_told(serve):
    port = int((await serve()).endpoint.rpartition(":")[2])
    sockets = psutil.Process().net_connections()
    assert [one.laddr.ip for one in sockets if one.laddr.port == port] == ["127.0.0.1"]


async def test_a_port_in_use_is_explained(serve):
    with socket.create_server(("127.0.0.1", 0)) as other:
        endpoint = f"opc.tcp://127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(UserError, match=f"{endpoint}: Address already in use.*server.endpoint"):
            await serve(endpoint=endpoint)


TIES = st.builds(lambda n, d: (n + 0.5) / 10**d, st.integers(-(10**9), 10**9), st.integers(0, 9))


@given(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1e3, 1e3) | TIES)
@example(-0.004)
@example(0.49999999999999994)
@example(1.7e308)
def test_a_tag_is_rounded_as_the_history_and_the_broker_round_it(value):
    for decimals in range(12):
        assert repr(rounded(value, 10.0**decimals)) == repr(round(value, decimals) + 0.0)
