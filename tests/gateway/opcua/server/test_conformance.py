"""What the standard asks of any server, and how other stacks word their requests."""

from datetime import UTC, datetime

import pytest
from asyncua import ua
from structlog.testing import capture_logs

from extruder_gateway.opcua.stack import failures
from extruder_gateway.opcua.stack.overrides import session
from extruder_gateway.opcua.stack.subscribed_items import SubscribedItems
from testbed.waiting import eventually
from tests.gateway.opcua.server.clients import ACCOUNT, node_id, refused


async def standard_nodes(parent):
    for found in await parent.get_children_descriptions():
        if found.NodeId.NamespaceIndex == 0:
            node = parent.new_node(parent.session, found.NodeId)
            yield parent, node, found
            async for below in standard_nodes(node):
                yield below


async def test_every_standard_variable_has_a_value_and_every_method_answers(served):
    hmi = await served.connect(ACCOUNT)
    empty, methods = [], []
    async for parent, node, found in standard_nodes(hmi.nodes.objects):
        if found.NodeClass == ua.NodeClass.Method:
            methods.append(found.BrowseName.Name)
            with refused("BadArgumentsMissing"):
                await parent.call_method(node)
        elif found.NodeClass == ua.NodeClass.Variable:
            value = await node.read_data_value(raise_on_bad_status=False)
            name = ua.ObjectIdNames[found.NodeId.Identifier]
            is_off = "Diagnostics" in name and value.StatusCode.name == "BadNotReadable"
            empty += [name] * (value.Value.Value is None and not is_off)
    assert (empty, methods) == ([], ["GetMonitoredItems", "ResendData"])


async def test_the_time_in_the_servers_status_is_the_present(served):
    node = (await served.connect()).get_node(ua.ObjectIds.Server_ServerStatus)
    before = datetime.now(UTC)
    status = await node.read_value()
    assert status.StartTime < before <= status.CurrentTime <= datetime.now(UTC)
    assert status.State == ua.ServerState.Running


@pytest.mark.parametrize(
    ("service", "array"),
    [
        ("DeleteSubscriptions", "SubscriptionIds"),
        ("SetPublishingMode", "SubscriptionIds"),
        ("DeleteMonitoredItems", "MonitoredItemIds"),
        ("SetMonitoringMode", "MonitoredItemIds"),
        ("ModifyMonitoredItems", "ItemsToModify"),
        ("BrowseNext", "ContinuationPoints"),
    ],
)
async def test_a_null_array_is_an_empty_one(served, service, array):
    hmi = await served.connect()
    request = getattr(ua, f"{service}Request")()
    if hasattr(request.Parameters, "SubscriptionId"):
        request.Parameters.SubscriptionId = (await hmi.watch("State")).subscription.subscription_id
    setattr(request.Parameters, array, None)
    with refused("BadNothingToDo"):
        await hmi.uaclient.protocol.send_request(request)


async def test_a_bug_in_a_handler_is_logged_once_and_the_session_goes_on(served, monkeypatch):
    def bug(*_):
        raise KeyError("a bug")

    monkeypatch.setattr(failures, "_logged", set())
    monkeypatch.setattr(session, "read_history", bug)
    hmi = await served.connect()
    with capture_logs() as logs:
        for _ in range(2):
            with refused("BadInternalError"):
                await hmi.tag("State").read_raw_history()
        await hmi.watch("State")
        monkeypatch.setattr(SubscribedItems, "take_turn", bug)
        await eventually(lambda: len(logs) == 2)
    assert [(entry["event"], entry["request"]) for entry in logs] == [
        ("hmi_request_failed", "HistoryRead"),
        ("hmi_request_failed", "Publish"),
    ]
    assert await hmi.read("p3.Measured") == (200.0, "Good")


Times = ua.TimestampsToReturn
MEASURED = ua.ReadValueId(node_id("tube.p3.Measured"), ua.AttributeIds.Value)
SENT = {
    "Source": (True, False),
    "Server": (False, True),
    "Both": (True, True),
    "Neither": (False, False),
}


def times_in(value):
    return value.SourceTimestamp is not None, value.ServerTimestamp is not None


async def test_a_read_gives_only_the_timestamps_that_were_asked_for(served):
    read = (await served.connect()).uaclient.read
    clock = ua.ReadValueId(ua.NodeId(ua.ObjectIds.Server_ServerStatus_CurrentTime), 13)
    for name, sent in SENT.items():
        values = await read(ua.ReadParameters(0, Times[name], [MEASURED, clock]))
        assert [times_in(value) for value in values] == [sent, sent]
        assert values[0].Value.Value == 200.0
    with refused("BadTimestampsToReturnInvalid"):
        await read(ua.ReadParameters(0, Times.Invalid, [MEASURED]))


async def test_history_gives_only_the_timestamps_that_were_asked_for_but_never_none(served):
    read = (await served.connect()).uaclient.history_read
    details = ua.ReadRawModifiedDetails(False, datetime(2000, 1, 1, tzinfo=UTC), served.rig.time)
    details.ReturnBounds, nodes = False, [ua.HistoryReadValueId(MEASURED.NodeId)]
    for name in ("Source", "Server", "Both"):
        (result,) = await read(ua.HistoryReadParameters(details, Times[name], False, nodes))
        (value,) = result.HistoryData.DataValues
        assert (value.Value.Value, times_in(value)) == (200.0, SENT[name])
    with refused("BadTimestampsToReturnInvalid"):
        await read(ua.HistoryReadParameters(details, Times.Neither, False, nodes))


@pytest.mark.parametrize("name", SENT)
async def test_a_monitored_item_gives_only_the_timestamps_that_were_asked_for(served, name):
    client, seen = (await served.connect()).uaclient, []

    def hear(result):
        for data in result.NotificationMessage.NotificationData:
            seen.extend(item.Value for item in data.MonitoredItems)

    paused = ua.CreateSubscriptionParameters(50, 1000, 100, 0, False)
    number = (await client.create_subscription(paused, hear)).SubscriptionId
    terms = ua.MonitoringParameters(QueueSize=2, DiscardOldest=True)
    request = ua.MonitoredItemCreateRequest(MEASURED, ua.MonitoringMode.Reporting, terms)
    (item,) = await client.create_monitored_items(
        ua.CreateMonitoredItemsParameters(number, Times[name], [request])
    )
    await served.rig.step(p3=201.0)
    change = ua.MonitoredItemModifyRequest(item.MonitoredItemId, terms)
    await client.modify_monitored_items(
        ua.ModifyMonitoredItemsParameters(number, Times.Both, [change])
    )
    await served.rig.step(p3=202.0)
    await client.set_publishing_mode(ua.SetPublishingModeParameters(True, [number]))
    await eventually(lambda: seen)
    assert [(v.Value.Value, v.StatusCode.value, times_in(v)) for v in seen] == [
        (201.0, 0x480, SENT[name]),
        (202.0, 0, SENT["Both"]),
    ]
