import asyncio

import pytest
from asyncua import ua
from asyncua.server.uaprocessor import UaProcessor

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.opcua.plc import connector
from extruder_gateway.opcua.plc.connector import Connector
from extruder_gateway.opcua.plc.diagnosis import diagnose
from extruder_gateway.opcua.plc.discovery.survey import Survey
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.link import Link
from extruder_gateway.opcua.trust import Peer, TrustList
from testbed.plc import ENCRYPTED, QUICK, Plc, config, endpoint, line, reading
from testbed.waiting import eventually


async def test_nothing_that_we_do_writes_to_the_plc_or_calls_it(tmp_path, free_port, monkeypatch):
    port, received, process = free_port(), set(), UaProcessor._process_message

    async def noting(processor, kind, *rest):
        received.add(ua.ObjectIdNames[kind.Identifier].partition("Request")[0])
        return await process(processor, kind, *rest)

    monkeypatch.setattr(UaProcessor, "_process_message", noting)
    source = SourceConfig(endpoint=endpoint(port))
    async with Plc(port) as plc:
        async with reading(config(tmp_path, a=line(port))):
            await eventually(lambda: plc.monitored() == 3 and "Publish" in received)
        await diagnose(config(tmp_path, a=line(port)), QUICK)
        await Survey(source, tmp_path).draft(tmp_path)
        async with Connector(source, tmp_path, QUICK).session() as session:
            for request in (ua.WriteRequest(), ua.CallRequest(), ua.AddNodesRequest()):
                with pytest.raises(TypeError, match="never"):
                    await session.send(request)
    assert received - {"CloseSecureChannel"} == {
        "GetEndpoints",
        "CreateSession",
        "ActivateSession",
        "CloseSession",
        "Read",
        "Browse",
        "TranslateBrowsePathsToNodeIds",
        "CreateSubscription",
        "CreateMonitoredItems",
        "Publish",
    }


async def test_a_fault_is_raised_with_its_status_and_a_dropped_socket_at_once(tmp_path, free_port):
    port = free_port()
    source = SourceConfig(endpoint=endpoint(port))
    async with Plc(port), Connector(source, tmp_path, QUICK).session() as session:
        request = ua.CreateMonitoredItemsRequest()
        request.Parameters.ItemsToCreate = [ua.MonitoredItemCreateRequest()]
        with pytest.raises(PlcError) as refusal:
            await session.ask(request, ua.CreateMonitoredItemsResponse)
        connector.drop_socket(session._client)
        with pytest.raises(PlcError, match="closed the connection"):
            await session.read([ua.NodeId(2259)])
        assert refusal.value.status is not None


async def test_the_secure_channel_is_renewed_before_it_expires(tmp_path, free_port, monkeypatch):
    port, renewals = free_port(), []

    class ShortLived(connector.PlcClient):
        async def open_secure_channel(self, renew=False):
            self.secure_channel_timeout = 1000
            await super().open_secure_channel(renew)
            renewals.append(renew)

    monkeypatch.setattr(connector, "PlcClient", ShortLived)
    async with Plc(port, policies=[ENCRYPTED], identity=tmp_path / "plc") as plc:
        TrustList(tmp_path / "state", Peer.PLC).trust(plc.certificate)
        async with reading(config(tmp_path, a=line(port)), QUICK) as reader:
            await reader.reads(150)
            sessions = plc.sessions
            await eventually(lambda: sum(renewals) >= 2)
            await plc.set("Head", 170.0)
            await reader.reads(170)
            assert plc.sessions == sessions


@pytest.mark.parametrize("listening", [False, True])
async def test_a_stop_is_obeyed_at_every_moment_of_connecting(tmp_path, free_port, listening):
    port = free_port()
    async with Plc(port if listening else free_port()):
        for turns in range(30):
            task = asyncio.create_task(
                Link(SourceConfig(endpoint=endpoint(port)), tmp_path, QUICK).run()
            )
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task], timeout=10)
            assert not task.cancel(), f"still running when stopped after {turns} turns"
