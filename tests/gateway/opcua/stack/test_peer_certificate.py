import ssl
from contextlib import suppress

import pytest
from cryptography import x509
from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.opcua.certificate_files import read_peer_certificate
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.stack.peer_certificate import PeerCertificate, leaf
from extruder_gateway.opcua.trust import Peer, TrustList

_BASIC_CONSTRAINTS = bytes.fromhex("0603551d13")
LOOSE = {
    "default spelt out": lambda der: der.replace(
        _BASIC_CONSTRAINTS + b"\1\1\xff", _BASIC_CONSTRAINTS + b"\1\1\0"
    ),
    "true as one": lambda der: der.replace(
        _BASIC_CONSTRAINTS + b"\1\1\xff", _BASIC_CONSTRAINTS + b"\1\1\1"
    ),
    "padded length": lambda der: b"\x30\x83\0" + der[2:],
    "no length": lambda der: b"\x30\x80" + der[4:] + b"\0\0",
}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return own_identity(tmp_path_factory.mktemp("own"))


@pytest.mark.parametrize("flaw", LOOSE)
def test_what_openssl_reads_can_be_trusted_and_used(own, tmp_path, flaw):
    loose, file = LOOSE[flaw](own.certificate_der), tmp_path / "plc.pem"
    file.write_text(ssl.DER_cert_to_PEM_cert(loose))
    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    with pytest.raises(ValueError, match="asn1"):
        x509.load_der_x509_certificate(loose)

    certificate = read_peer_certificate(file)
    assert certificate.public_key() == own.certificate.public_key()
    assert certificate.subject == own.certificate.subject.rfc4514_string()
    assert certificate.valid_until == f"{own.certificate.not_valid_after_utc:%Y-%m-%d}"
    assert leaf(loose + own.certificate_der) == loose
    trust = TrustList(tmp_path, Peer.PLC)
    assert not trust.admit(loose)
    [rejected] = trust.entries()
    trust.trust(rejected.der)
    assert (trust.admit(loose), trust.is_trusted(own.certificate_der)) == (True, False)


@given(st.integers(0, 900), st.integers(0, 20), st.binary(max_size=6))
def test_a_damaged_certificate_is_read_or_refused(own, start, length, noise):
    damaged = own.certificate_der[:start] + noise + own.certificate_der[start + length :]
    assert damaged.startswith(leaf(damaged))
    with suppress(ValueError):
        assert PeerCertificate.parse(damaged).public_key().key_size
