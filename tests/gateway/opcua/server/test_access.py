import errno
from pathlib import Path

import pytest
from asyncua import ua
from asyncua.crypto import security_policies

from extruder_gateway.config.server import HmiSecurity, ServerConfig
from extruder_gateway.opcua.server import hmi_server
from extruder_gateway.opcua.stack.overrides.listener import Listener
from extruder_gateway.opcua.trust import Peer, TrustList
from testbed.waiting import eventually
from tests.gateway.opcua.server.clients import ACCOUNT, Hmi, node_id, refused

WAITING = (None, "BadWaitingForInitialData")


def trust_list(served):
    return TrustList(served.rig.config.state_dir, Peer.HMI)


@pytest.fixture
async def channel():
    """Opens a channel without a session, and without looking at the server's endpoints."""
    opened = []

    async def open_one(hmi):
        opened.append(hmi)
        await hmi.connect_sessionless()
        return hmi

    yield open_one
    for hmi in opened:
        await hmi.leave()


@pytest.mark.parametrize(
    ("host", "security"),
    [
        ("127.0.0.1", "none"),
        ("localhost", "none"),
        ("[::1]", "none"),
        ("0.0.0.0", "trusted"),
        ("[::]", "trusted"),
        ("192.0.2.7", "trusted"),
        ("localhost.example", "trusted"),
    ],
)
def test_beyond_loopback_the_default_is_trusted_certificates(host, security):
    assert ServerConfig(endpoint=f"opc.tcp://{host}:4841").least_security is HmiSecurity(security)


def test_the_default_is_loopback():
    assert ServerConfig().endpoint == "opc.tcp://127.0.0.1:4841"


@pytest.mark.parametrize("endpoint", ["127.0.0.1:4841", "http://pc:4841", "opc.tcp://:4841", ""])
def test_an_incomplete_address_is_explained(endpoint):
    with pytest.raises(ValueError, match=r"opc.tcp://"):
        ServerConfig(endpoint=endpoint)


async def test_there_is_no_built_in_admin(serve):
    with refused("BadUserAccessDenied"):
        await (await serve()).connect(("admin", "anything"))


async def test_a_wrong_password_gets_no_session(serve):
    served = await serve()
    served.rig.add_account()
    with refused("BadUserAccessDenied"):
        await served.connect((ACCOUNT[0], "wrong horse"))
    assert served.server.sessions == 0


@pytest.mark.parametrize("account", [None, ACCOUNT])
async def test_nobody_can_change_outputs_or_nodes(serve, account):
    served = await serve()
    served.rig.add_account()
    await served.rig.step(p3=100.0)
    hmi = await served.connect(account)
    for node in (hmi.tag("p3.Best"), hmi.tag("p3.Best.EURange"), hmi.nodes.namespace_array):
        with refused("BadNotWritable"):
            await node.write_value(1.0)
    with refused("BadNotWritable"):
        await hmi.tag("Commands.Acknowledge").set_writable()
    with refused("BadServiceUnsupported"):
        await hmi.nodes.objects.add_folder(2, "mine")
    with refused("BadServiceUnsupported"):
        await hmi.delete_nodes([hmi.nodes.server])
    with refused("BadServiceUnsupported"):
        await hmi.uaclient.register_server(ua.RegisteredServer())
    assert await hmi.read("p3.Best") == (100.0, "Good")


async def test_an_anonymous_client_can_do_no_action_and_is_shown_so(serve):
    served = await serve()
    await served.rig.step(head=400.0)
    hmi = await served.connect()
    line = hmi.get_node(node_id("tube"))
    for method in await line.get_methods():
        assert not (await method.read_attribute(ua.AttributeIds.UserExecutable)).Value.Value
        with refused("BadUserAccessDenied"):
            await line.call_method(method)
    tags = await hmi.tag("Commands").get_children()
    writable = [tag for tag in tags if ua.AccessLevel.CurrentWrite in await tag.get_access_level()]
    assert len(writable) > 5
    for tag in writable:
        assert ua.AccessLevel.CurrentWrite not in await tag.get_user_access_level()
        with refused("BadUserAccessDenied"):
            await tag.write_value(True)
    with refused("BadUserAccessDenied"):
        await hmi.tag("Conditions.HighPressure:head").call_method("0:Acknowledge")
    assert await served.rig.store.audit() == []


async def test_a_session_cannot_touch_anothers_subscription(serve):
    served = await serve()
    changes = await (await served.connect()).watch("p3.Measured")
    other, theirs = await served.connect(), changes.subscription.subscription_id
    (status,) = await other.uaclient.delete_subscriptions([theirs])
    assert status.name == "BadSubscriptionIdInvalid"
    with refused("BadServiceUnsupported"):
        await other.uaclient.transfer_subscriptions(ua.TransferSubscriptionsParameters([theirs]))
    with refused("BadSubscriptionIdInvalid"):
        await other.refresh(changes.subscription)
    await served.rig.step(p3=3.0)
    await changes.until("p3.Measured", 3.0)


async def test_a_session_is_of_no_use_on_another_connection(serve, channel):
    served = await serve()
    owner, other = await served.connect(), await channel(Hmi(served.endpoint))
    other.uaclient.protocol.authentication_token = owner.uaclient.protocol.authentication_token
    with refused("BadSessionIdInvalid"):
        await other.uaclient.protocol.send_request(ua.ActivateSessionRequest())
    with refused("BadTooManySessions"):
        await owner.uaclient.protocol.send_request(ua.CreateSessionRequest())
    assert await owner.read("State") == WAITING


async def test_a_certificate_is_refused_until_trusted_and_again_once_removed(
    serve, panel, monkeypatch
):
    monkeypatch.setattr(hmi_server, "REAPING_S", 0.05)
    served = await serve(security="trusted")
    with refused("BadCertificateUntrusted"):
        await served.connect(identity=panel)
    trusted = trust_list(served)
    assert [(e.der, e.trusted) for e in trusted.entries()] == [(panel.certificate_der, False)]
    trusted.trust(panel.certificate_der)
    assert await (await served.connect(identity=panel)).read("State") == WAITING
    trusted.remove(*trusted.entries())
    await eventually(lambda: served.server.sessions == 0)


@pytest.mark.parametrize("security", ["trusted", "encrypted"])
async def test_an_unsecured_channel_gets_endpoints_and_nothing_else(
    serve, panel, channel, security
):
    served = await serve(security=security)
    trust_list(served).trust(panel.certificate_der)
    hmi = await channel(Hmi(served.endpoint))
    modes = {endpoint.SecurityMode for endpoint in await hmi.get_endpoints()}
    assert modes == {ua.MessageSecurityMode.SignAndEncrypt}
    request = ua.CreateSessionRequest()
    request.Parameters.ClientCertificate = panel.certificate_der
    with refused("BadSecurityModeInsufficient"):
        await hmi.uaclient.protocol.send_request(request)
    with refused("BadSessionIdInvalid"):
        await hmi.uaclient.protocol.send_request(ua.ReadRequest())


async def test_signing_alone_is_not_enough(serve, panel):
    served = await serve(security="trusted")
    trust_list(served).trust(panel.certificate_der)
    with pytest.raises((ua.UaError, ConnectionError)):
        await served.connect(identity=panel, mode=ua.MessageSecurityMode.Sign)
    assert served.server.sessions == 0


async def test_it_is_the_channels_certificate_that_counts(serve, panel, stranger, channel):
    served = await serve(security="trusted")
    trust_list(served).trust(panel.certificate_der)
    hmi = Hmi(served.endpoint)
    await hmi.secure(stranger, served.identity)
    request = ua.CreateSessionRequest()
    request.Parameters.ClientCertificate = panel.certificate_der
    with refused("BadCertificateUntrusted"):
        await (await channel(hmi)).uaclient.protocol.send_request(request)


async def test_every_policy_carries_a_login_where_any_certificate_will_do(serve, stranger):
    served = await serve(security="encrypted", anonymous=False)
    served.rig.add_account()
    for name in ("Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss"):
        policy = getattr(security_policies, f"SecurityPolicy{name}")
        hmi = await served.connect(ACCOUNT, stranger, policy=policy)
        assert await hmi.call("RecordScreenChange")


async def test_reading_can_be_kept_to_accounts(serve, channel):
    served = await serve(anonymous=False)
    hmi = await channel(Hmi(served.endpoint))
    await hmi.create_session()
    with refused("BadIdentityTokenRejected"):
        await hmi.uaclient.activate_session(ua.ActivateSessionParameters())
    with refused("BadSessionNotActivated"):
        await hmi.uaclient.protocol.send_request(ua.ReadRequest())


async def test_a_password_in_the_clear_or_for_another_session_is_refused(serve, channel):
    served = await serve()
    served.rig.add_account()
    hmi = await channel(Hmi(served.endpoint))
    await hmi.create_session()
    password = ACCOUNT[1].encode()
    sealed, algorithm = security_policies.encrypt_asymmetric(
        served.identity.certificate.public_key(),
        ua.ua_binary.Primitives.Bytes.pack(password + bytes(32)),
        security_policies.SecurityPolicyBasic256Sha256.URI,
    )
    for secret, cipher, status in (
        (password, None, "BadSecurityModeInsufficient"),
        (sealed, algorithm, "BadIdentityTokenInvalid"),
    ):
        token = ua.UserNameIdentityToken("username", ACCOUNT[0], secret, cipher)
        with refused(status):
            await hmi.uaclient.activate_session(
                ua.ActivateSessionParameters(UserIdentityToken=token)
            )


async def test_a_removed_account_loses_its_rights_at_once(serve, monkeypatch):
    monkeypatch.setattr(hmi_server, "REAPING_S", 600)
    served = await serve()
    served.rig.add_account()
    hmi = await served.connect(ACCOUNT)
    served.rig.accounts.remove(ACCOUNT[0])
    with refused("BadUserAccessDenied"):
        await hmi.call("RecordScreenChange")


async def test_a_new_password_ends_the_old_sessions(serve):
    served = await serve()
    served.rig.add_account()
    await served.connect(ACCOUNT)
    served.rig.accounts.set_password(ACCOUNT[0], "another horse")
    await eventually(lambda: served.server.sessions == 0)


async def test_a_session_outlives_the_renewal_of_its_channels_keys(serve, panel):
    served = await serve(security="trusted")
    trust_list(served).trust(panel.certificate_der)
    hmi = await served.connect(identity=panel)
    changes = await hmi.watch("p3.Measured")
    await hmi.open_secure_channel(renew=True)
    assert await hmi.read("State") == WAITING
    await served.rig.step(p3=4.0)
    await changes.until("p3.Measured", 4.0)


async def test_a_failing_disk_suspends_changes_but_blinds_no_hmi(serve, panel, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    async def counting(listener, reap=Listener.reap):
        await reap(listener)
        rounds.append(listener.sessions)

    monkeypatch.setattr(hmi_server, "REAPING_S", 0.05)
    served, rounds = await serve(security="trusted"), []
    served.rig.add_account()
    trust_list(served).trust(panel.certificate_der)
    hmi = await served.connect(ACCOUNT, identity=panel)
    with monkeypatch.context() as failing:
        failing.setattr(Listener, "reap", counting)
        for access in ("open", "stat"):
            failing.setattr(Path, access, fail)
        await eventually(lambda: len(rounds) >= 3)
        assert await hmi.read("State") == WAITING
        with refused("BadUserAccessDenied"):
            await hmi.call("RecordScreenChange")
    await hmi.call("RecordScreenChange")
