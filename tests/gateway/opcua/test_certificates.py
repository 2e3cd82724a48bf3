import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from extruder_gateway.config.server import ServerConfig
from extruder_gateway.errors import UserError
from extruder_gateway.opcua import own_addresses, trust
from extruder_gateway.opcua.certificates import (
    address_warning,
    expiry_warning,
    own_identity,
    read_identity,
    renew_identity,
)
from extruder_gateway.opcua.trust import Peer, TrustList


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    return [own_identity(tmp_path_factory.mktemp("stranger")) for _ in range(3)]


def test_one_private_and_lasting_identity_is_made_even_in_a_race(tmp_path):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(own_identity, [tmp_path] * 3))
    assert len({identity.certificate_der for identity in made}) == 1
    assert made[0].key_path.stat().st_mode & 0o777 == 0o600
    assert made[0].certificate.not_valid_after_utc > datetime.now(UTC) + timedelta(days=3653)
    assert made[0].certificate.not_valid_before_utc < datetime(2000, 1, 1, tzinfo=UTC)
    assert made[0].application_uri.endswith(":extruder-gateway")


def test_expiry_is_announced_weeks_ahead(tmp_path):
    assert expiry_warning(tmp_path, datetime.now(UTC)) is None
    end = own_identity(tmp_path).certificate.not_valid_after_utc
    assert expiry_warning(tmp_path, end - timedelta(days=90)) is None
    assert f"expires on {end:%Y-%m-%d}" in expiry_warning(tmp_path, end - timedelta(weeks=8))
    assert "expired" in expiry_warning(tmp_path, end + timedelta(days=1))


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("certificate.der", lambda _: b""),
        ("certificate.der", lambda content: content[:400]),
        ("certificate.der", lambda content: flipped(content, len(content) - 9)),
        ("certificate.der", lambda content: flipped(content, content.index(b"urn:") - 1)),
        ("certificate.der", lambda content: flipped(content, content.index(b"gateway@"))),
        ("certificate.der", None),
        ("key.pem", lambda content: content[:300]),
        ("key.pem", None),
    ],
)
def test_a_damaged_identity_is_named_and_replaced_only_when_asked(
    tmp_path, strangers, file, damage
):
    path = tmp_path / "certificates/own" / file
    shutil.copytree(strangers[0].key_path.parent, path.parent)
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(UserError, match=rf"own certificate or key is damaged.*{file}.*renew"):
        own_identity(tmp_path)
    renewed, _ = renew_identity(tmp_path, [])
    assert own_identity(tmp_path).certificate_der == renewed.certificate_der


ROUTES = """\
Local:
  +-- 0.0.0.0/0 3 0 5
     |-- 127.0.0.1
        /32 host LOCAL
     |-- 192.0.2.0
        /24 link UNICAST
     |-- 192.0.2.7
        /32 link UNICAST
        /32 host LOCAL
     |-- 192.0.2.255
        /32 link BROADCAST
"""
IPV6 = """\
20010db8000000000000000000000007 02 40 00 80     eth0
20010db80000000000000000abcd1234 02 40 00 01     eth0
fe800000000000000000000000000007 02 40 20 80     eth0
"""


def test_a_certificate_names_what_hmis_dial_and_is_renewed_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(own_addresses, "TABLES", tmp_path)
    server = ServerConfig(endpoint="opc.tcp://0.0.0.0:4841", names=["Gateway.plant.example"])
    old = own_identity(tmp_path)
    (tmp_path / "fib_trie").write_text(ROUTES)
    (tmp_path / "if_inet6").write_text(IPV6)
    assert own_identity(tmp_path, server.hosts).certificate_der == old.certificate_der
    assert "name Gateway.plant.example, 192.0.2.7, 2001:db8::7, so" in address_warning(old, server)
    assert address_warning(old, ServerConfig()) is None

    monkeypatch.setattr(socket, "gethostname", lambda: "renamed")
    new, kept = renew_identity(tmp_path, server.hosts)
    assert address_warning(new, server) is None
    assert {"renamed", "localhost", "127.0.0.1"} < set(new.hosts)
    assert new.application_uri == old.application_uri
    assert (kept / "certificate.der").read_bytes() == old.certificate_der


def test_a_key_must_be_its_certificates(strangers):
    with pytest.raises(UserError, match="matching pair"):
        read_identity(strangers[0].certificate_path, strangers[1].key_path)


def test_trust_in_a_plc_is_no_trust_in_an_hmi(tmp_path, strangers):
    der = strangers[0].certificate_der
    TrustList(tmp_path, Peer.PLC).trust(der)
    assert TrustList(tmp_path, Peer.PLC).admit(der)
    assert not TrustList(tmp_path, Peer.HMI).admit(der)


def test_only_the_first_of_a_chain_counts(tmp_path, strangers):
    known, unknown = (stranger.certificate_der for stranger in strangers[:2])
    hmis = TrustList(tmp_path, Peer.HMI)
    hmis.trust(known)
    assert hmis.admit(known + unknown)
    assert not hmis.admit(unknown + known)


def test_rejected_certificates_are_bounded_and_garbage_is_not_kept(
    tmp_path, strangers, monkeypatch
):
    monkeypatch.setattr(trust, "MAX_REJECTED", 2)
    hmis = TrustList(tmp_path, Peer.HMI)
    for der in [b"", b"garbage", *(stranger.certificate_der for stranger in strangers)]:
        assert not hmis.admit(der)
    assert len(list(tmp_path.rglob("*.der"))) == 2
