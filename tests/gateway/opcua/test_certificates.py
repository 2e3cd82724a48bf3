from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.opcua import trust
from extruder_gateway.opcua.certificates import expiry_warning, own_identity, read_identity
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


def test_a_damaged_identity_is_named_and_not_replaced(tmp_path, strangers):
    path = own_identity(tmp_path).certificate_path
    path.write_bytes(b"")
    with pytest.raises(UserError, match=r"certificate\.der: not a certificate"):
        own_identity(tmp_path)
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
