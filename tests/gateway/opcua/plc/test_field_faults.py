"""Limits of time are asserted on the clock that is passed to `frame`, not on the machine's."""

import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.server.internal_session import InternalSession

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.trust import Peer, TrustList
from testbed.plc import (
    ENCRYPTED,
    PLAIN,
    QUICK,
    TAGS,
    Network,
    Plc,
    config,
    head,
    line,
    node,
    reading,
)
from testbed.waiting import eventually, running

# What is left of 5 s once a cycle has passed and an HMI has sampled it.
STALE_S = 3.5


async def test_a_plc_that_comes_late_restarts_and_renumbers_is_followed(tmp_path, free_port):
    port = free_port()
    by_index = line(port, pressures={"head": head(node="ns=2;s=Head")})
    async with reading(config(tmp_path, a=line(port), b=by_index)) as reader:
        await reader.lacks(Absence.NO_CONNECTION, "nothing listens")
        async with Plc(port):
            await reader.reads(150)
            await reader.reads(150, line="b")
        await reader.lacks(Absence.NO_CONNECTION)
        restarted = Plc(port, TAGS | {"Head": 160.0, ("Head", 2): 7.0}, before=["urn:other"])
        async with restarted:
            await eventually(lambda: not isinstance(reader.now(), NoReading))
            assert (reader.now(), reader.now(line="b")) == (160, 160)


async def test_namespaces_renumbered_within_a_session_are_resolved_again(tmp_path, free_port):
    port = free_port()
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        await plc.add("Head", 170.0, index=3)
        *first, ours = await plc.server.get_namespace_array()
        await plc.server.nodes.namespace_array.write_value([*first, "urn:other", ours])
        await reader.reads(170)


async def test_a_tag_that_is_missing_or_deleted_is_picked_up_later(tmp_path, free_port):
    port = free_port()
    async with Plc(port, {"Speed": 80.0}) as plc, reading(config(tmp_path, a=line(port))) as reader:
        for value in (150.0, 155.0):
            await reader.lacks(Absence.BAD, "no tag")
            assert reader.now("screw_speed") == 80
            tag = await plc.add("Head", value)
            await reader.reads(value)
            await eventually(lambda: plc.monitored() == 2)
            await tag.delete()


@pytest.mark.parametrize("policy", [PLAIN, ENCRYPTED], ids=["unsecured", "encrypted"])
async def test_vanishing_packets_make_values_stale_and_leak_no_session(tmp_path, free_port, policy):
    port, plc_port = free_port(), free_port()
    timing = replace(QUICK, give_up_s=2.0, session_s=600)
    TrustList(tmp_path / "state", Peer.PLC).trust(own_identity(tmp_path / "plc").certificate_der)
    async with (
        Plc(plc_port, policies=[policy], identity=tmp_path / "plc") as plc,
        Network(port, plc_port) as network,
        reading(config(tmp_path, a=line(port)), timing) as reader,
    ):
        await eventually(lambda: plc.monitored() == 3)
        [lost] = plc.sessions
        network.vanishing = True
        vanished_s = time.monotonic()
        await plc.set("Head", 170.0)
        await asyncio.sleep(0.3)
        assert (
            reader.frame("a", vanished_s + STALE_S).readings["head"].absence
            is Absence.NO_CONNECTION
        )
        await eventually(lambda: reader.sources["a"][0].link.failure)
        network.vanishing = False
        await reader.reads(170)
        assert len(plc.sessions) == 1
        assert plc.sessions != [lost]


async def test_a_pause_does_not_cost_the_session(tmp_path, free_port):
    port, plc_port = free_port(), free_port()
    async with (
        Plc(plc_port) as plc,
        Network(port, plc_port) as network,
        reading(config(tmp_path, a=line(port)), Timing()) as reader,
    ):
        await eventually(lambda: plc.monitored() == 3)
        before = plc.sessions, list(plc.subscriptions)
        network.flowing.clear()
        await plc.set("Head", 170.0)
        await asyncio.sleep(2.5)
        network.flowing.set()
        await reader.reads(170)
        assert (plc.sessions, list(plc.subscriptions)) == before


@pytest.mark.parametrize("death", ["deleted", "silent", "empty"])
async def test_a_dead_subscription_costs_no_value_and_is_replaced(tmp_path, free_port, death):
    port = free_port()
    timing = replace(QUICK, quiet_s=0.2, stale_s=1.0)
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port)), timing) as reader:
        await eventually(lambda: plc.monitored() == 3)
        [(number, subscription)] = plc.subscriptions.items()
        sessions = plc.sessions
        if death == "deleted":
            await plc.server.iserver.subscription_service.delete_subscriptions([number])
        elif death == "silent":
            await subscription.stop()
        else:
            subscription.monitored_item_srv.delete_all_monitored_items()
        for value in range(151, 158):
            await plc.set("Head", float(value))
            await reader.reads(value)
        await eventually(lambda: number not in plc.subscriptions and plc.monitored() == 3)
        assert plc.sessions == sessions


async def test_a_constant_tag_stays_good_whatever_the_plcs_clock_says(tmp_path, free_port):
    port = free_port()
    timing = replace(QUICK, stale_s=1.0)
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port)), timing) as reader:
        for value, year in ((151.0, 2000), (152.0, 2000), (153.0, 2099)):
            wrong = datetime(year, 1, 1, tzinfo=UTC)
            await plc.set("Head", value, SourceTimestamp=wrong, ServerTimestamp=wrong)
            await reader.reads(value)
        await asyncio.sleep(1.5)
        await reader.reads(80, "screw_speed")
        assert len(plc.sessions) == 1


async def test_steps_of_our_own_clock_change_nothing(tmp_path, free_port, monkeypatch):
    port, real = free_port(), time.time
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        sessions = plc.sessions
        for value, step_s in ((151.0, -86400), (152.0, 86400)):
            monkeypatch.setattr(time, "time", lambda step_s=step_s: real() + step_s)
            await plc.set("Head", value)
            await reader.reads(value)
        assert plc.sessions == sessions


async def test_a_stalled_heartbeat_makes_its_line_stale_and_no_other(tmp_path, free_port):
    port = free_port()
    lines = config(
        tmp_path,
        a=line(port, {"heartbeat": node("Beat"), "heartbeat_timeout_s": 1}),
        b=line(port),
        c=line(port, {"heartbeat": node("Misspelt")}),
    )

    async def beat():
        for count in range(10_000):
            await plc.set("Beat", count % 2 == 0)
            await asyncio.sleep(0.05)

    async with Plc(port, TAGS | {"Beat": False}) as plc, reading(lines) as reader:
        await reader.reads(150, line="b")
        assert isinstance(reader.now(), NoReading)
        for _ in range(2):
            async with running(beat()):
                await reader.reads(150)
            await reader.lacks(Absence.NO_CONNECTION, "heartbeat")
            await reader.reads(150, line="b")
            await reader.reads(150, line="c")
        assert len(plc.sessions) == 1


async def test_signals_that_freeze_together_go_stale_until_one_moves(tmp_path, free_port):
    port = free_port()
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        source = reader.sources["a"][0]
        await eventually(lambda: source.signals["head"].reading == 150)
        # The past is played to the watch, which saves waiting through it.
        start_s = time.monotonic() - 30
        for second in range(30):
            noisy = [value + second % 2 for value in TAGS.values()]
            assert not source.freeze.frozen(start_s + second, noisy, start_s + second, True)
        await reader.lacks(Absence.NO_CONNECTION, "froze together")
        await plc.set("Current", 31.5)
        await reader.reads(150)


async def test_a_server_that_admits_to_being_halted_gives_no_readings(tmp_path, free_port):
    port = free_port()
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        await plc.server.nodes.server_state.write_value(
            ua.ServerState.Suspended, ua.VariantType.Int32
        )
        await reader.lacks(Absence.NO_CONNECTION, "Suspended")


async def test_a_plc_with_no_free_session_is_tried_until_it_has(tmp_path, free_port, monkeypatch):
    port = free_port()
    monkeypatch.setattr(InternalSession, "max_connections", 0)
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.lacks(Absence.NO_CONNECTION, "no free session")
        monkeypatch.undo()
        await reader.reads(150)
        assert len(plc.server.iserver._external_sessions) == 1


def limit_to_two(monkeypatch, service, items):
    real = getattr(InternalSession, service)

    async def limited(session, params, *rest, **more):
        if session.external and len(items(params)) > 2:
            raise ServiceError(ua.StatusCodes.BadTooManyOperations)
        return await real(session, params, *rest, **more)

    monkeypatch.setattr(InternalSession, service, limited)


async def test_the_plcs_terms_are_accepted(tmp_path, free_port, monkeypatch):
    port, subscribe = free_port(), InternalSession.create_subscription

    async def slowly(session, params, *rest, **more):
        params.RequestedPublishingInterval = 60_000
        return await subscribe(session, params, *rest, **more)

    def items_without_filter(params):
        assert not any(item.RequestedParameters.Filter for item in params.ItemsToCreate)
        return params.ItemsToCreate

    monkeypatch.setattr(InternalSession, "create_subscription", slowly)
    limit_to_two(monkeypatch, "read", lambda params: params.NodesToRead)
    limit_to_two(monkeypatch, "translate_browsepaths_to_nodeids", lambda paths: paths)
    limit_to_two(monkeypatch, "create_monitored_items", items_without_filter)
    async with Plc(port) as plc:
        plc.server.iserver.min_session_timeout_ms = plc.server.iserver.max_session_timeout_ms = 4000
        async with reading(config(tmp_path, a=line(port))) as reader:
            await eventually(lambda: plc.monitored() == 3)
            [session] = plc.sessions
            assert session.session_timeout == 4
            await asyncio.sleep(4.5)
            await plc.set("Head", 170.0)
            await reader.reads(170)
            assert plc.sessions == [session]


async def test_a_plc_that_refuses_subscriptions_is_read(tmp_path, free_port, monkeypatch):
    async def refuse(*_, **__):
        raise ServiceError(ua.StatusCodes.BadTooManySubscriptions)

    port = free_port()
    monkeypatch.setattr(InternalSession, "create_subscription", refuse)
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        await plc.set("Head", 170.0)
        await reader.reads(170)


async def test_the_address_that_a_plc_advertises_is_not_used(tmp_path, free_port):
    port, advertised = free_port(), free_port()
    async with Plc(port) as plc:
        plc.server.iserver.match_discovery_endpoint_url = False
        plc.server.iserver.match_discovery_source_ip = False
        for offered in plc.server.iserver.endpoints:
            offered.EndpointUrl = f"opc.tcp://127.0.0.1:{advertised}"
        async with reading(config(tmp_path, a=line(port))) as reader:
            await reader.reads(150)


@pytest.mark.parametrize(
    "answer", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b"", b"MSGF\x10\0\0\0garbage!"]
)
async def test_something_that_is_no_opc_ua_server_is_only_an_outage(tmp_path, free_port, answer):
    async def babble(_, writer):
        writer.write(answer)
        writer.close()

    port = free_port()
    async with (
        await asyncio.start_server(babble, "127.0.0.1", port),
        reading(config(tmp_path, a=line(port))) as reader,
    ):
        await eventually(lambda: reader.sources["a"][0].link.failure)
        assert reader.now().absence is Absence.NO_CONNECTION
