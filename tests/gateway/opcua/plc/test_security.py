import pytest
import structlog
from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.crypto.permission_rules import User, UserRole

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Absence
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.plc.connector import Connector
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.security import choose_endpoint, describe_security
from extruder_gateway.opcua.trust import Peer, TrustList
from testbed.plc import (
    ENCRYPTED,
    PLAIN,
    QUICK,
    SIGNED,
    Network,
    Plc,
    config,
    endpoint,
    line,
    reading,
)

SECRET = "pä55 w0rd"
# Only ever handed to a function that sends nothing.
REMOTE, LOCAL = "opc.tcp://192.0.2.1:4840", "opc.tcp://localhost:4840"


class Users:
    def __init__(self, certificate=None):
        self._certificate = certificate

    def get_user(self, _, username=None, password=None, certificate=None):
        by_certificate = self._certificate and certificate == self._certificate
        known = (username, password) == ("gateway", SECRET) or by_certificate
        return User(role=UserRole.User) if known else None


@pytest.fixture
def trust(tmp_path):
    return TrustList(tmp_path / "state", Peer.PLC)


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    return tmp_path_factory.mktemp("plc")


def offer(identity, mode, policy):
    return ua.EndpointDescription(
        EndpointUrl="opc.tcp://plc:4840",
        ServerCertificate=own_identity(identity).certificate_der,
        SecurityMode=ua.MessageSecurityMode[mode],
        SecurityPolicyUri=f"http://opcfoundation.org/UA/SecurityPolicy#{policy}",
    )


NONE, SIGN = ("None_", "None"), ("Sign", "Basic256Sha256")
OLD, BEST = ("SignAndEncrypt", "Basic256"), ("SignAndEncrypt", "Aes256_Sha256_RsaPss")


@pytest.mark.parametrize(
    ("address", "security", "offers", "trusted", "outcome"),
    [
        (REMOTE, "auto", [NONE, BEST, OLD, SIGN], True, "signed and encrypted, Aes256"),
        (REMOTE, "auto", [NONE, SIGN], True, "signed only"),
        (REMOTE, "auto", [NONE, BEST], False, "we do not trust"),
        (REMOTE, "auto", [NONE], True, "it offers no secure"),
        (REMOTE, "auto", [NONE, ("SignAndEncrypt", "None")], True, "it offers no secure"),
        (REMOTE, "encrypt", [NONE, SIGN], True, "it offers no encrypted"),
        (REMOTE, "none", [NONE, BEST], False, "unsecured"),
        (REMOTE, "none", [BEST], True, "it allows no unsecured"),
        ("opc.tcp://localhost.example:4840", "auto", [NONE], False, "it offers no secure"),
        (LOCAL, "auto", [NONE, BEST], False, "unsecured"),
        (LOCAL, "auto", [NONE, BEST], True, "signed and encrypted"),
        (LOCAL, "auto", [BEST], False, "we do not trust"),
        (LOCAL, "encrypt", [NONE, BEST], False, "we do not trust"),
    ],
)
def test_which_endpoint_is_chosen(trust, identity, address, security, offers, trusted, outcome):
    if trusted:
        trust.trust(own_identity(identity).certificate_der)
    source = SourceConfig(endpoint=address, security=security)
    try:
        chosen = choose_endpoint(source, [offer(identity, *each) for each in offers], trust)
        result = describe_security(chosen)
    except PlcError as error:
        result = error.reason
    assert result.startswith(outcome)


async def test_beyond_loopback_only_a_trusted_plc_is_read(
    tmp_path, free_port, trust, identity, monkeypatch
):
    port = free_port()
    async with Plc(port, policies=[PLAIN, SIGNED, ENCRYPTED], identity=identity) as plc:
        async with reading(config(tmp_path, a=line(port))) as reader:
            await reader.reads(150)
            assert reader.sources["a"][0].link.security == "unsecured"

        monkeypatch.setattr(SourceConfig, "on_loopback", False)
        TrustList(tmp_path / "state", Peer.HMI).trust(plc.certificate)
        async with reading(config(tmp_path, a=line(port))) as reader:
            await reader.lacks(Absence.NO_CONNECTION, "do not trust")
            assert plc.sessions == []
            [rejected] = trust.entries()
            trust.trust(rejected.der)
            await reader.reads(150)
            assert reader.sources["a"][0].link.security.startswith("signed and encrypted")

            trust.remove(*trust.entries())
            await reader.lacks(Absence.NO_CONNECTION, "do not trust")
            assert plc.sessions == []


async def test_an_unsecured_session_needs_no_trust_in_a_certificate_that_the_plc_shows(
    tmp_path, free_port, identity
):
    port = free_port()
    async with Plc(port, policies=[PLAIN, ENCRYPTED], identity=identity):
        connector = Connector(SourceConfig(endpoint=endpoint(port)), tmp_path, QUICK)
        async with connector.session() as session:
            assert (session.security, session.certificate) == ("unsecured", None)


async def test_a_plc_that_refuses_our_certificate_is_not_read_unsecured(
    tmp_path, free_port, trust, identity
):
    async def refuse(*_):
        raise ServiceError(ua.StatusCodes.BadCertificateUntrusted)

    port = free_port()
    async with Plc(port, policies=[PLAIN, ENCRYPTED], identity=identity) as plc:
        plc.server.set_certificate_validator(refuse)
        trust.trust(plc.certificate)
        async with reading(config(tmp_path, a=line(port))) as reader:
            await reader.lacks(Absence.NO_CONNECTION, "refuses our certificate")
            assert plc.sessions == []


async def test_a_password_reaches_neither_the_wire_nor_a_log(
    tmp_path, free_port, trust, identity, monkeypatch, caplog
):
    port, plc_port, file = free_port(), free_port(), tmp_path / "password"
    caplog.set_level("INFO")
    by_file = line(port, {"username": "gateway", "password_file": "password"})
    by_variable = line(port, {"username": "gateway", "password_env": "PLC_PASSWORD"})
    monkeypatch.delenv("PLC_PASSWORD", raising=False)
    async with (
        Plc(plc_port, policies=[SIGNED, ENCRYPTED], identity=identity, users=Users()) as plc,
        Network(port, plc_port) as network,
    ):
        trust.trust(plc.certificate)
        with structlog.testing.capture_logs() as logs:
            async with reading(config(tmp_path, a=by_file, b=by_variable)) as reader:
                await reader.lacks(Absence.NO_CONNECTION, "credentials")
                await reader.lacks(Absence.NO_CONNECTION, "credentials", line="b")
                file.write_text(f"not {SECRET}", encoding="utf-8")
                await reader.lacks(Absence.NO_CONNECTION, "refuses the login")
                file.write_bytes(f"{SECRET}\r\n".encode("utf-8-sig"))
                monkeypatch.setenv("PLC_PASSWORD", SECRET)
                await reader.reads(150)
                await reader.reads(150, line="b")
    assert "plc_disconnected" in str(logs)
    assert "w0rd" not in str(logs) + caplog.text
    assert b"w0rd" not in network.sent


async def test_a_password_is_not_sent_readable_over_a_signed_session(
    tmp_path, free_port, trust, identity, monkeypatch
):
    port = free_port()
    monkeypatch.setenv("PLC_PASSWORD", SECRET)
    login = line(port, {"username": "gateway", "password_env": "PLC_PASSWORD"})
    async with Plc(port, policies=[SIGNED], identity=identity, users=Users()) as plc:
        trust.trust(plc.certificate)
        for token in plc.server.iserver.endpoints[0].UserIdentityTokens:
            token.SecurityPolicyUri = "http://opcfoundation.org/UA/SecurityPolicy#None"
        async with reading(config(tmp_path, a=login)) as reader:
            await reader.lacks(Absence.NO_CONNECTION, "password unencrypted")


async def test_a_user_certificate_logs_in(tmp_path, free_port, trust, identity):
    port, user = free_port(), own_identity(tmp_path / "user")
    login = line(port, {"user_certificate": user.certificate_path, "user_key": user.key_path})
    users = Users(user.certificate_der)
    async with Plc(port, policies=[ENCRYPTED], identity=identity, users=users) as plc:
        trust.trust(plc.certificate)
        async with reading(config(tmp_path, a=login, b=line(port))) as reader:
            await reader.reads(150)
            await reader.lacks(Absence.NO_CONNECTION, "refuses the login", line="b")
