import asyncio
import logging
import socket
import struct
import time

import pytest
from asyncua import ua

from extruder_gateway.core.values import Status, Value
from extruder_gateway.opcua.server import hmi_server
from extruder_gateway.opcua.stack import limits, monitored_items
from testbed.waiting import eventually
from tests.gateway.opcua.server.clients import Changes, Hmi, node_id, raw_connection, refused


@pytest.fixture(autouse=True)
def quick_reaping(monkeypatch):
    monkeypatch.setattr(hmi_server, "REAPING_S", 0.05)


def subscription_tasks():
    return [task for task in asyncio.all_tasks() if "_subscription_loop" in repr(task)]


@pytest.mark.parametrize(("kind", "size"), [("Absolute", 5.0), ("Percent", 1.0)])
async def test_a_deadband_never_hides_a_change_of_status(serve, kind, size):
    served = await serve()
    hmi, changes = await served.connect(), Changes()
    await served.show(p3_Best=Value(100.0))
    subscription = await hmi.create_subscription(50, changes)
    await subscription.deadband_monitor(hmi.tag("p3.Best"), size, ua.DeadbandType[kind], 100)
    estimate = Value(106.0, Status.UncertainSubstituteValue)
    for value in (Value(103.0), Value(106.0), estimate, Value(None, Status.BadSensorFailure)):
        await served.show(p3_Best=value)
    await changes.until("p3.Best", None, "BadSensorFailure")
    assert changes.seen["p3.Best"][:-1] == [
        (100.0, "Good"),
        (106.0, "Good"),
        (106.0, "UncertainSubstituteValue"),
    ]


async def monitor(hmi, name, **parameters):
    """Gives the list that each value and its status code join, and the server's terms."""
    seen = []

    def hear(result):
        for data in result.NotificationMessage.NotificationData:
            seen.extend(
                (i.Value.Value.Value, i.Value.StatusCode.value) for i in data.MonitoredItems
            )

    terms = ua.CreateSubscriptionParameters(50, 1000, 100, 0, True)
    number = (await hmi.uaclient.create_subscription(terms, hear)).SubscriptionId
    request = ua.MonitoredItemCreateRequest(
        ua.ReadValueId(node_id(f"tube.{name}"), ua.AttributeIds.Value),
        ua.MonitoringMode.Reporting,
        ua.MonitoringParameters(ClientHandle=7, **parameters),
    )
    items = ua.CreateMonitoredItemsParameters(number, ua.TimestampsToReturn.Both, [request])
    (result,) = await hmi.uaclient.create_monitored_items(items)
    await eventually(lambda: seen)
    return seen, number, result


OVERFLOW = 0x480


@pytest.mark.parametrize(
    ("size", "discard_oldest", "kept"),
    [
        (0, True, [(5.0, 0)]),
        (1, False, [(5.0, 0)]),
        (3, True, [(3.0, OVERFLOW), (4.0, 0), (5.0, 0)]),
        (3, False, [(1.0, 0), (2.0, 0), (5.0, OVERFLOW)]),
    ],
)
async def test_a_full_queue_discards_as_asked_and_marks_the_loss(
    served, size, discard_oldest, kept
):
    hmi = await served.connect()
    seen, number, _ = await monitor(
        hmi, "p3.Measured", QueueSize=size, DiscardOldest=discard_oldest
    )
    await hmi.uaclient.set_publishing_mode(ua.SetPublishingModeParameters(False, [number]))
    for bar in (1.0, 2.0, 3.0, 4.0, 5.0):
        await served.rig.step(p3=bar)
    await hmi.uaclient.set_publishing_mode(ua.SetPublishingModeParameters(True, [number]))
    await eventually(lambda: seen[1:])
    assert seen[1:] == kept


async def test_a_sampling_interval_holds_back_values_but_no_change_of_status(served, monkeypatch):
    monkeypatch.setattr(monitored_items, "monotonic", lambda: served.rig.clock_s)
    hmi = await served.connect()
    seen, _, terms = await monitor(hmi, "p3.Measured", SamplingInterval=10_000, QueueSize=50)
    assert terms.RevisedSamplingInterval == 10_000
    for bar in range(1, 26):
        await served.show(p3_Measured=Value(float(bar)))
    for _ in range(6):
        await served.show(p3_Measured=Value(25.0))
    await eventually(lambda: seen[-1] == (25.0, 0))
    assert len(seen) == 4
    await served.show(p3_Measured=Value(None, Status.BadSensorFailure))
    await eventually(lambda: seen[-1] == (None, Status.BadSensorFailure))


async def test_a_session_can_list_its_items_and_have_their_values_sent_again(served):
    hmi = await served.connect()
    seen, number, item = await monitor(hmi, "p3.Measured", SamplingInterval=-1)
    assert item.RevisedSamplingInterval == 50
    own = ua.Variant(number, ua.VariantType.UInt32)
    listed = await hmi.nodes.server.call_method("0:GetMonitoredItems", own)
    assert listed == [[item.MonitoredItemId], [7]]
    await hmi.nodes.server.call_method("0:ResendData", own)
    await eventually(lambda: seen == [(200.0, 0)] * 2)
    with refused("BadSubscriptionIdInvalid"):
        await (await served.connect()).nodes.server.call_method("0:ResendData", own)


async def test_a_slow_poller_keeps_its_session_until_its_place_is_needed(serve, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 1)
    monkeypatch.setattr(limits, "SESSION_TIMEOUT_S", 0.0)
    served = await serve()
    slow = await served.connect()
    assert slow.session_timeout == 3_600_000
    ((connection, channel),) = served.server._listener._channels()
    assert not channel.is_overdue(time.monotonic() + 3000)
    options = connection.transport.get_extra_info("socket").getsockopt
    assert options(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert options(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 60_000
    assert await (await served.connect()).read("State") == (None, "BadWaitingForInitialData")


async def test_an_item_that_is_switched_back_on_sends_the_present_value(serve):
    served = await serve()
    changes = await (await served.connect()).watch("p3.Measured")
    await changes.subscription.set_monitoring_mode(ua.MonitoringMode.Disabled)
    for bar in (1.0, 2.0):
        await served.rig.step(p3=bar)
    await changes.subscription.set_monitoring_mode(ua.MonitoringMode.Reporting)
    await changes.until("p3.Measured", 2.0)
    assert (1.0, "Good") not in changes.seen["p3.Measured"]


async def test_ten_thousand_items_all_arrive_in_small_messages(serve):
    served = await serve()
    await served.rig.step(p3=5.0)
    hmi, changes = await served.connect(), Changes()
    terms = ua.CreateSubscriptionParameters(50, 1000, 100, 999, True)
    subscription = await hmi.create_subscription(terms, changes)
    await subscription.subscribe_data_change([hmi.tag("p3.Measured")] * 10_000)
    await eventually(lambda: changes.seen.get("p3.Measured") == [(5.0, "Good")] * 10_000)


async def test_the_servers_clock_can_be_watched(serve):
    hmi, changes = await (await serve()).connect(), Changes()
    subscription = await hmi.create_subscription(50, changes)
    clock = ua.ObjectIds.Server_ServerStatus_CurrentTime
    await subscription.subscribe_data_change(hmi.get_node(clock))
    await eventually(lambda: len(set(changes.seen.get(str(clock), ()))) >= 2)
    assert await hmi.nodes.server_state.read_value() == ua.ServerState.Running


@pytest.mark.parametrize("interval_ms", [0.0, -1.0, float("nan"), 1e12])
async def test_any_terms_are_revised_to_ones_that_keep_the_session_alive(serve, interval_ms):
    hmi = await (await serve()).connect()
    terms = ua.CreateSubscriptionParameters(interval_ms, 2**32 - 1, 2**32 - 1, 0, True)
    got = await hmi.uaclient.create_subscription(terms, lambda result: None)
    assert got.RevisedPublishingInterval >= 50
    assert got.RevisedPublishingInterval * got.RevisedMaxKeepAliveCount < hmi.session_timeout / 2
    assert got.RevisedPublishingInterval * got.RevisedLifetimeCount <= 120_000


async def test_limits_refuse_clearly_and_free_up_again(serve, monkeypatch):
    monkeypatch.setattr(limits, "ITEMS", 3)
    monkeypatch.setattr(limits, "ITEMS_PER_SESSION", 2)
    monkeypatch.setattr(limits, "SUBSCRIPTIONS_PER_SESSION", 1)
    served = await serve()
    first, second = await served.connect(), await served.connect()
    two, one = await first.watch("State", "Alarms"), await second.watch("State")
    for hmi, changes in ((first, two), (second, one)):
        with refused("BadTooManyMonitoredItems"):
            await changes.subscription.subscribe_data_change(hmi.tag("Heartbeat"))
    with refused("BadTooManySubscriptions"):
        await first.watch("State")
    with refused("BadTooManyOperations"):
        await first.uaclient.read_attributes([node_id("tube")] * 20_001, ua.AttributeIds.Value)
    await two.subscription.delete()
    await one.subscription.subscribe_data_change(second.tag("Heartbeat"))
    await first.watch("State")


async def test_clients_that_vanish_leave_nothing_behind(serve):
    served = await serve()
    loggers = None
    for _ in range(5):
        hmi = await served.connect()
        await hmi.watch("Heartbeat")
        assert subscription_tasks()
        hmi.vanish()
        await eventually(lambda: served.server.sessions == 0 and not subscription_tasks())
        loggers = loggers or len(logging.root.manager.loggerDict)
    assert len(logging.root.manager.loggerDict) == loggers


async def test_a_frozen_client_is_dropped_and_the_others_carry_on(serve):
    served = await serve()
    changes = await (await served.connect()).watch("p3.Measured")
    frozen = Hmi(served.endpoint)
    frozen.session_timeout = 5000
    await frozen.connect()
    await frozen.watch("p3.Measured", queuesize=0)
    frozen.freeze()
    await eventually(lambda: served.server.sessions == 1 and len(subscription_tasks()) == 1)
    frozen.vanish()
    await frozen.leave()
    await served.rig.step(p3=7.0)
    await changes.until("p3.Measured", 7.0)


async def test_a_client_that_asks_for_much_and_reads_nothing_is_dropped(serve, monkeypatch):
    monkeypatch.setattr(limits, "UNSENT_BYTES", 1000)
    served = await serve()
    await served.show(p3_Reason=Value("x" * 100_000))
    hmi = await served.connect()
    hmi.freeze()
    reading = asyncio.create_task(hmi.read_values([hmi.tag("p3.Reason")] * 150))
    await eventually(lambda: served.server.sessions == 0)
    hmi.vanish()
    with pytest.raises(ConnectionError):
        await reading


async def test_connections_that_never_log_in_make_way_and_time_out(serve, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 1)
    served = await serve()
    async with raw_connection(served.endpoint) as (idle, _):
        hmi = await served.connect()
        assert await idle.read() == b""
    await hmi.leave()
    monkeypatch.setattr(limits, "LOGIN_TIMEOUT_S", 0.1)
    async with raw_connection(served.endpoint) as (idle, _):
        assert await idle.read() == b""


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"HELF" + struct.pack("<I", 2**30) + bytes(65_528), "BadTcpMessageTooLarge"),
        (b"OPNF" + struct.pack("<I", 20) + b"\x01" * 12, "BadSecurityChecksFailed"),
    ],
    ids=["huge", "malformed"],
)
async def test_a_bad_message_gets_an_error_and_the_server_carries_on(serve, sent, status):
    served = await serve()
    async with raw_connection(served.endpoint) as (reader, writer):
        writer.write(sent)
        answer = await reader.read(1000)
    assert answer.startswith(b"ERRF")
    assert status.encode() in answer
    assert await (await served.connect()).read("State") == (None, "BadWaitingForInitialData")


async def test_an_items_terms_can_be_changed_and_it_can_be_deleted(serve):
    served = await serve()
    await served.rig.step(p3=100.0)
    hmi, changes = await served.connect(), Changes()
    subscription = await hmi.create_subscription(50, changes)
    item = await subscription.subscribe_data_change(hmi.tag("p3.Measured"))
    await changes.until("p3.Measured", 100.0)
    (result,) = await subscription.modify_monitored_item(item, 500, 2**31, mod_filter_val=5.0)
    assert result.RevisedQueueSize == limits.QUEUED_VALUES
    for bar in (110.0, 111.0, 120.0):
        await served.rig.step(p3=bar)
    await changes.until("p3.Measured", 120.0)
    assert [value for value, _ in changes.seen["p3.Measured"]] == [100.0, 110.0, 120.0]
    await subscription.unsubscribe(item)
    (result,) = await hmi.uaclient.delete_monitored_items(
        ua.DeleteMonitoredItemsParameters(subscription.subscription_id, [item])
    )
    assert result.name == "BadMonitoredItemIdInvalid"


async def test_a_subscription_that_nobody_collects_expires(serve, monkeypatch):
    monkeypatch.setattr(limits, "SUBSCRIPTIONS", 1)
    hmi = await (await serve()).connect()
    request = ua.CreateSubscriptionRequest()
    request.Parameters = ua.CreateSubscriptionParameters(50, 3, 1, 0, True)
    await hmi.uaclient.protocol.send_request(request)
    await eventually(lambda: not subscription_tasks())
    await hmi.watch("State")


async def test_waiting_publish_requests_are_answered_when_the_last_subscription_goes(serve):
    hmi = await (await serve()).connect()
    send, create = hmi.uaclient.protocol.send_request, ua.CreateSubscriptionRequest()
    create.Parameters = ua.CreateSubscriptionParameters(20_000, 3, 1, 0, True)
    await send(create)
    await send(ua.PublishRequest())
    waiting = asyncio.create_task(send(ua.PublishRequest()))
    await hmi.read("State")
    delete = ua.DeleteSubscriptionsRequest()
    delete.Parameters.SubscriptionIds = [1]
    await send(delete)
    with refused("BadNoSubscription"):
        await waiting


async def test_a_large_value_can_be_read_but_not_without_bound(serve):
    hmi = await (await serve()).connect()
    dictionary = hmi.get_node(ua.ObjectIds.OpcUa_BinarySchema)
    assert len(await dictionary.read_value()) > 100_000
    with refused("BadResponseTooLarge"):
        await hmi.read_values([dictionary] * 1000)
    with refused("BadResponseTooLarge"):
        await (await hmi.watch("State")).subscription.subscribe_data_change(dictionary)
