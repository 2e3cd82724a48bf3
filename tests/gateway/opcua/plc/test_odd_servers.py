"""Servers with a wrong clock, a closed front door or a loosely encoded certificate."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from asyncua import ua
from asyncua.common.connection import SecureConnection
from asyncua.crypto import uacrypto
from asyncua.server.uaprocessor import UaProcessor
from asyncua.ua.ua_binary import uatcp_to_binary

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Absence
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.plc.connector import Connector
from extruder_gateway.opcua.plc.discovery.survey import Survey
from extruder_gateway.opcua.plc.nodes import read_namespaces
from extruder_gateway.opcua.trust import Peer, TrustList
from testbed.plc import (
    ENCRYPTED,
    PLAIN,
    QUICK,
    URI,
    Plc,
    answer_reads,
    config,
    endpoint,
    line,
    names_in,
    reading,
)
from tests.gateway.opcua.plc.test_security import SECRET, Users
from tests.gateway.opcua.stack.test_peer_certificate import LOOSE


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    return tmp_path_factory.mktemp("plc")


@pytest.fixture
def trust(tmp_path):
    return TrustList(tmp_path / "state", Peer.PLC)


class WrongClock:
    """Stamps tokens by it, and refuses requests that are a minute off."""

    def __init__(self, monkeypatch, ahead):
        self.ahead, self.lifetime_ms = ahead, 3_600_000
        open_channel, process = SecureConnection.open, UaProcessor._process_message

        def stamped(connection, params, server):
            params.RequestedLifetime = self.lifetime_ms
            result = open_channel(connection, params, server)
            result.SecurityToken.CreatedAt += self.ahead
            return result

        async def checked(processor, kind, header, sequence, body):
            now = datetime.now(UTC) + self.ahead
            if abs(header.Timestamp - now) < timedelta(minutes=1):
                return await process(processor, kind, header, sequence, body)
            fault = ua.ServiceFault()
            fault.ResponseHeader.Timestamp = now
            fault.ResponseHeader.ServiceResult = ua.StatusCode(ua.StatusCodes.BadInvalidTimestamp)
            processor.send_response(header.RequestHandle, sequence, fault)
            return True

        monkeypatch.setattr(SecureConnection, "open", stamped)
        monkeypatch.setattr(UaProcessor, "_process_message", checked)


async def test_a_plc_that_refuses_requests_by_its_own_clock_is_read_as_that_steps(
    tmp_path, free_port, monkeypatch
):
    port, clock = free_port(), WrongClock(monkeypatch, timedelta(days=400))
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port))) as reader:
        await reader.reads(150)
        sessions = plc.sessions
        for days in (-9000, 2):
            clock.ahead = timedelta(days=days)
            await reader.keeps(150, 0.4)
        assert plc.sessions == sessions


@pytest.mark.parametrize("hours", [-2, 2])
async def test_an_answer_under_the_old_token_is_taken_whatever_the_plcs_clock_says(
    tmp_path, free_port, monkeypatch, trust, identity, hours
):
    port = free_port()
    WrongClock(monkeypatch, timedelta(hours=hours)).lifetime_ms = 400
    answer_reads(monkeypatch, lambda params, _: 0.9 * ("Head" in names_in(params)))
    source = SourceConfig(endpoint=endpoint(port))
    async with Plc(port, policies=[ENCRYPTED], identity=identity) as plc:
        trust.trust(plc.certificate)
        async with Connector(source, tmp_path / "state", QUICK).session() as session:
            crossing = asyncio.create_task(session.read([ua.NodeId("Head", plc.index)]))
            # The renewal comes late, and the PLC keeps to the old token until it hears the new one.
            await asyncio.sleep(0.6)
            await session._renew_channel()
            assert await crossing == [(150, 0)]


def refuse_channels(monkeypatch, refuses, how="error"):
    """`refuses` gets the path that was dialled, and whether the channel is unsecured."""
    process, open_channel, paths = UaProcessor.process, UaProcessor.open_secure_channel, {}

    async def noting(processor, header, body):
        if header.MessageType == ua.MessageType.Hello:
            paths[processor] = "/" + bytes(body).decode("latin-1").partition("127.0.0.1")[2][7:]
        return await process(processor, header, body)

    def guarded(processor, security, sequence, body):
        if not refuses(paths[processor], security.SecurityPolicyURI.endswith("#None")):
            return open_channel(processor, security, sequence, body)
        if how == "error":
            error = ua.ErrorMessage(ua.StatusCode(ua.StatusCodes.BadSecurityPolicyRejected), "")
            processor._transport.write(uatcp_to_binary(ua.MessageType.Error, error))
        return processor._transport.close()

    monkeypatch.setattr(UaProcessor, "process", noting)
    monkeypatch.setattr(UaProcessor, "open_secure_channel", guarded)


@pytest.mark.parametrize("configured", ["/ua", "/ua/discovery"])
async def test_discovery_is_tried_at_the_well_known_path(
    tmp_path, free_port, monkeypatch, trust, identity, configured
):
    port = free_port()
    refuse_channels(monkeypatch, lambda path, plain: path != ("/ua/discovery" if plain else "/ua"))
    lines = config(tmp_path, a=line(port, {"endpoint": endpoint(port) + configured}))
    plc = Plc(port, policies=[ENCRYPTED], identity=identity)
    plc.server.set_endpoint(endpoint(port) + "/ua")
    async with plc, reading(lines) as reader:
        await reader.lacks(Absence.NO_CONNECTION, "do not trust")
        trust.trust(plc.certificate)
        await reader.reads(150)


@pytest.mark.parametrize(
    ("how", "policy"),
    [("error", ENCRYPTED), ("hang up", ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt)],
)
async def test_a_server_that_opens_no_unsecured_channel_is_reached_by_its_certificate_file(
    tmp_path, free_port, monkeypatch, trust, identity, how, policy
):
    port, state = free_port(), tmp_path / "state"
    refuse_channels(monkeypatch, lambda _, plain: plain, how)
    source = SourceConfig(endpoint=endpoint(port))
    async with Plc(port, policies=[policy], identity=identity):
        with pytest.raises(UserError, match=r"refuses an unsecured channel.*--trust FILE"):
            await Survey(source, state).listing()
        with pytest.raises(UserError, match="Remove `security: none`"):
            await Survey(source.model_copy(update={"security": "none"}), state).listing()
        trust.trust(own_identity(state).certificate_der)  # Stands for another PLC's.
        file = str(own_identity(identity).certificate_path)
        assert "Head" in await Survey(source, state, file).listing()
        async with reading(config(tmp_path, a=line(port))) as reader:
            await reader.reads(150)


@pytest.mark.parametrize(
    ("flaw", "security"),
    [("default spelt out", "encrypt"), ("padded length", "encrypt"), ("padded length", "none")],
)
async def test_a_certificate_that_is_not_strict_der_serves_for_sessions_and_passwords(
    tmp_path, free_port, monkeypatch, trust, identity, flaw, security
):
    port, strict = free_port(), own_identity(identity).certificate_der
    loose, encode, send = LOOSE[flaw](strict), uacrypto.der_from_x509, UaProcessor.send_response

    def showing_it(processor, handle, header, response, *rest):
        if isinstance(response, ua.CreateSessionResponse):
            response.Parameters.ServerCertificate = loose
        send(processor, handle, header, response, *rest)

    monkeypatch.setattr(
        uacrypto, "der_from_x509", lambda given: loose if encode(given) == strict else encode(given)
    )
    monkeypatch.setattr(UaProcessor, "send_response", showing_it)
    monkeypatch.setenv("PLC_PASSWORD", SECRET)
    source = SourceConfig(
        endpoint=endpoint(port), security=security, username="gateway", password_env="PLC_PASSWORD"
    )
    trust.trust(loose)
    async with (
        Plc(port, policies=[ENCRYPTED, PLAIN], identity=identity, users=Users()),
        Connector(source, tmp_path / "state", QUICK).session() as session,
    ):
        assert URI in await read_namespaces(session)
        assert session.certificate == (loose if security == "encrypt" else None)
