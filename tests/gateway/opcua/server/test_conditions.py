import pytest
from asyncua import ua

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.events import server_event
from extruder_gateway.opcua.stack.monitored_items import EventItem
from testbed.rig import CONFIG
from testbed.waiting import eventually
from tests.gateway.opcua.server.clients import ACCOUNT, Alarms, node_id, refused
from tests.gateway.opcua.server.test_outputs import TWO_LINES

Id = ua.ObjectIds
ACKNOWLEDGE = ua.NodeId(Id.AcknowledgeableConditionType_Acknowledge)
HIGH, FAILED = "HighPressure:head", "TransducerFailed:p3"
IMPOSSIBLE = 65535.0


def state(event):
    flags = ("ActiveState/Id", "AckedState/Id", "SuppressedOrShelved", "Retain")
    return event.ConditionName, *(getattr(event, flag) for flag in flags)


async def test_an_alarm_is_raised_acknowledged_and_cleared(served):
    hmi = await served.connect(ACCOUNT)
    alarms = await hmi.watch_alarms()
    await served.rig.step(head=400.0)
    raised = await alarms.next()
    assert state(raised) == (HIGH, True, False, False, True)
    assert (raised.Severity, raised.SourceName) == (1000, "tube")
    assert await hmi.read(f"Conditions.{HIGH}.ActiveState.Id") == (True, "Good")
    condition = hmi.get_node(raised.NodeId)
    await condition.call_method(ACKNOWLEDGE, raised.EventId, ua.LocalizedText("Slowing down"))
    await served.rig.step(head=200.0)
    seen = await alarms.next()
    assert state(seen) == (HIGH, True, True, False, True)
    assert (seen.ClientUserId, seen.Comment.Text) == ("anna", "Slowing down")
    (entry,) = await served.rig.store.audit()
    assert (entry.user, entry.note) == ("anna", "Slowing down")
    await served.rig.step(62)
    assert state(await alarms.next()) == (HIGH, False, True, False, False)


async def test_an_old_event_does_not_acknowledge_a_new_occurrence(served):
    hmi = await served.connect(ACCOUNT)
    alarms = await hmi.watch_alarms()
    await served.rig.step(head=400.0)
    old = await alarms.next()
    await served.rig.step(62, head=200.0)
    await served.rig.step(head=400.0)
    with refused("BadEventIdUnknown"):
        await hmi.get_node(old.NodeId).call_method("0:Acknowledge", old.EventId, None)


async def test_a_late_joiner_gets_active_alarms_between_markers_despite_its_filter(served):
    early = await (await served.connect()).watch_alarms()
    await served.rig.step(head=400.0)
    raised = await early.next()
    await served.rig.reload()
    await served.rig.step(3)
    hmi = await served.connect()
    late = await hmi.watch_alarms(queuesize=1)
    await hmi.refresh(late.subscription)
    start, alarm, end = [await late.next() for _ in range(3)]
    assert start.EventType == ua.NodeId(Id.RefreshStartEventType)
    assert (alarm.EventId, alarm.Time) == (raised.EventId, raised.Time)
    assert end.EventType == ua.NodeId(Id.RefreshEndEventType)
    assert early.events == []


async def test_an_alarm_can_be_shelved_for_a_time_or_until_unshelved(served):
    hmi = await served.connect(ACCOUNT)
    alarms = await hmi.watch_alarms()
    await served.rig.step(2, p3=IMPOSSIBLE)
    assert state(await alarms.next()) == (FAILED, True, False, False, True)
    await served.rig.step(5)
    assert (await alarms.next()).ConditionName == "PressureUnmonitored:p3"
    shelving = hmi.tag(f"Conditions.{FAILED}.ShelvingState")
    with refused("BadShelvingTimeOutOfRange"):
        await shelving.call_method("0:TimedShelve", -1.0)
    for ending in ("time", "Unshelve"):
        await shelving.call_method(ua.NodeId(Id.ShelvedStateMachineType_TimedShelve), 60_000.0)
        await served.rig.step()
        assert state(await alarms.next()) == (FAILED, True, False, True, True)
        if ending == "Unshelve":
            await shelving.call_method("0:Unshelve")
        await served.rig.step(61 if ending == "time" else 1)
        assert state(await alarms.next()) == (FAILED, True, False, False, True)


async def test_overpressure_can_be_neither_shelved_nor_disabled(served):
    hmi = await served.connect(ACCOUNT)
    await served.rig.step(head=400.0)
    condition = hmi.tag(f"Conditions.{HIGH}")
    with refused("BadMethodInvalid"):
        await condition.call_method(ua.NodeId(Id.ShelvedStateMachineType_TimedShelve), 60_000.0)
    with refused("BadNotExecutable"):
        await condition.call_method("0:Disable")
    with pytest.raises(ua.UaStatusCodeError):
        await hmi.call("Shelve", HIGH, 5.0)
    await served.rig.step()
    assert await hmi.read("Alarms") == (HIGH, "Good")


async def test_a_line_tells_only_of_its_own_alarms_and_ends_them_when_removed(serve):
    served = await serve(TWO_LINES)
    hmi = await served.connect()
    tube, pipe = await hmi.watch_alarms(node_id("tube")), await hmi.watch_alarms(node_id("pipe"))
    await served.rig.step(head=400.0)
    assert state(await tube.next())[:2] == (HIGH, True)
    await hmi.refresh(pipe.subscription)
    assert [(await pipe.next()).SourceName for _ in range(2)] == ["Server", "Server"]
    only_pipe = "lines: {pipe: {inputs: {screw_speed: {range: [0, 200]}}}}"
    await served.rig.reload(only_pipe, server={"endpoint": served.endpoint})
    await served.rig.step()
    assert state(await tube.next())[:2] == (HIGH, False)


def field(*path):
    names = [ua.QualifiedName(name) for name in path]
    return ua.SimpleAttributeOperand(ua.NodeId(Id.BaseEventType), names, ua.AttributeIds.Value)


def where(*elements):
    terms = [ua.ContentFilterElement(ua.FilterOperator[name], list(of)) for name, *of in elements]
    return ua.EventFilter([field("ConditionName"), field("Unknown")], ua.ContentFilter(terms))


async def test_a_filter_picks_by_supertype_severity_and_state(served):
    hmi, alarms = await served.connect(), Alarms()
    subscription = await hmi.create_subscription(50, alarms)
    wanted = where(
        ("And", ua.ElementOperand(1), ua.ElementOperand(2)),
        ("OfType", ua.LiteralOperand(ua.Variant(ua.NodeId(Id.ConditionType)))),
        ("And", ua.ElementOperand(3), field("ActiveState", "Id")),
        ("GreaterThan", field("Severity"), ua.LiteralOperand(ua.Variant(900))),
    )
    await subscription.subscribe_events(evfilter=wanted)
    await served.rig.step(p3=IMPOSSIBLE)
    await served.rig.step(head=400.0)
    assert (await alarms.next()).ConditionName == HIGH
    with refused("BadEventFilterInvalid"):
        await subscription.subscribe_events(evfilter=where(("Not", ua.ElementOperand(0))))
    with refused("BadMonitoredItemFilterUnsupported"):
        await subscription.subscribe_events(evfilter=where(("RelatedTo", field("Severity"))))


async def test_a_conditions_bits_can_be_watched_like_tags(served):
    bit = f"Conditions.{HIGH}.ActiveState.Id"
    changes = await (await served.connect()).watch(bit)
    await served.rig.step(head=400.0)
    await served.rig.step(62, head=200.0)
    await eventually(lambda: len(changes.seen.get(bit, ())) == 3)
    assert changes.seen[bit] == [(False, "Good"), (True, "Good"), (False, "Good")]


@pytest.mark.parametrize(
    ("text", "line", "name"),
    [
        (CONFIG.replace(", alarm_high: 350", ""), "tube", HIGH),
        (CONFIG.replace("tube:", "pipe:").replace("Speed", "N"), "pipe", "HighPressure:tube/head"),
    ],
    ids=["its limit", "its line"],
)
async def test_an_alarm_that_loses_its_place_in_the_config_says_so_and_can_be_acknowledged(
    served, text, line, name
):
    hmi = await served.connect(ACCOUNT)
    alarms = await hmi.watch_alarms()
    await served.rig.step(head=400.0)
    await alarms.next()
    served.rig.readings["head"] = 200.0
    await served.rig.reload(text)
    event = await alarms.next()
    while not event.Retain:
        event = await alarms.next()
    assert (event.SourceName, *state(event)) == (line, name, True, False, False, True)
    assert "has since left the config" in event.Message.Text
    await hmi.get_node(event.NodeId).call_method(ACKNOWLEDGE, event.EventId, None)
    await served.rig.step()
    assert state(await alarms.next()) == (name, False, True, False, False)


async def test_acknowledging_or_shelving_again_is_refused_even_within_a_cycle(served):
    hmi = await served.connect(ACCOUNT)
    alarms = await hmi.watch_alarms()
    await served.rig.step(head=400.0)
    raised = await alarms.next()
    condition = hmi.get_node(raised.NodeId)
    await condition.call_method(ACKNOWLEDGE, raised.EventId, None)
    with refused("BadConditionBranchAlreadyAcked"):
        await condition.call_method(ACKNOWLEDGE, raised.EventId, None)
    shelving = hmi.tag(f"Conditions.{FAILED}.ShelvingState")
    with refused("BadConditionNotShelved"):
        await shelving.call_method("0:Unshelve")
    with refused("BadShelvingTimeOutOfRange"):
        await shelving.call_method("0:TimedShelve", 25 * 3_600_000.0)
    await shelving.call_method("0:TimedShelve", 60_000.0)
    with refused("BadConditionAlreadyShelved"):
        await shelving.call_method("0:TimedShelve", 60_000.0)
    assert len(await served.rig.store.audit()) == 2


@pytest.mark.parametrize(
    ("discard_oldest", "kept"), [(True, ["lost", "c", "d"]), (False, ["a", "b", "lost"])]
)
def test_a_full_queue_of_events_says_that_some_were_lost(monkeypatch, discard_oldest, kept):
    monkeypatch.setattr(limits, "QUEUED_EVENTS", 2)
    due, wanted = {}, ua.EventFilter([field("EventType"), field("Message")])
    watch = EventItem(1, due, None)
    watch.configure(ua.MonitoringParameters(Filter=wanted, DiscardOldest=discard_oldest))
    watch.reporting = True
    for message in "abcd":
        watch.offer(server_event(Id.BaseEventType, message))
    lost = ua.NodeId(Id.EventQueueOverflowEventType)
    fields = [event.EventFields for event in due[1]]
    assert ["lost" if kind.Value == lost else text.Value.Text for kind, text in fields] == kept
