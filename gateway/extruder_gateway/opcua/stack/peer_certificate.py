"""A PLC's or an HMI's certificate, exactly as it was sent.

Trust is in its bytes, so all that we need from inside is the key and a name to show. Controllers
send certificates that are valid BER but not DER. OpenSSL reads those, and `cryptography` does not.
"""

from dataclasses import dataclass
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa

_SEQUENCE, _UTC_TIME, _BMP_STRING, _VERSION = 0x30, 0x17, 0x1E, 0xA0
_LONG_FORM = 0x80
_ATTRIBUTES = {
    bytes([0x55, 4, int(oid.dotted_string.rpartition(".")[2])]): name
    for name, oid in (("CN", x509.NameOID.COMMON_NAME), ("O", x509.NameOID.ORGANIZATION_NAME))
}


@dataclass(frozen=True, slots=True)
class PeerCertificate:
    der: bytes
    subject: str
    valid_until: str
    """As 2045-12-31."""
    _key: bytes

    @classmethod
    def parse(cls, sent: bytes) -> Self:
        """Raises ValueError. The fields are those of RFC 5280, 4.1."""
        der = leaf(sent)
        try:
            [(_, whole)] = _elements(der)
            signed, _algorithm, _signature = _contents(whole)
            fields = [content for tag, content in _elements(signed) if tag != _VERSION]
            _serial, _algorithm, _issuer, validity, subject, key_info, *_ = fields
            _algorithm, key = _contents(key_info)
            return cls(der, _name(subject), _date(*_elements(validity)[1]), key[1:])
        except (IndexError, RecursionError) as error:
            raise ValueError("not a certificate") from error

    # asyncua asks a certificate for these two, and nothing else.
    def public_key(self) -> rsa.RSAPublicKey:
        [numbers] = _contents(self._key)
        modulus, exponent = map(int.from_bytes, _contents(numbers))
        return rsa.RSAPublicNumbers(exponent, modulus).public_key()

    def public_bytes(self, _encoding: object) -> bytes:
        return self.der


def leaf(der: bytes) -> bytes:
    """A peer may send its issuers' certificates after its own."""
    try:
        return der[: _span(der, 0)[2]] if der[0] == _SEQUENCE else der
    except (IndexError, RecursionError):
        return der


def _span(data: bytes, at: int) -> tuple[int, int, int]:
    """Where the content of the element at `at` starts and ends, and where the next one starts."""
    length, start = data[at + 1], at + 2
    if length == _LONG_FORM:
        # No length is given, and two zeros end it.
        end = start
        while data[end : end + 2] != b"\0\0":
            end = _span(data, end)[2]
        return start, end, end + 2
    if length > _LONG_FORM:
        start += length - _LONG_FORM
        length = int.from_bytes(data[at + 2 : start])
    if start + length > len(data):
        raise IndexError(at)
    return start, start + length, start + length


def _elements(data: bytes) -> list[tuple[int, bytes]]:
    """The tag and content of each."""
    elements, at = [], 0
    while at < len(data):
        start, end, following = _span(data, at)
        elements.append((data[at], data[start:end]))
        at = following
    return elements


def _contents(data: bytes) -> list[bytes]:
    return [content for _, content in _elements(data)]


def _name(name: bytes) -> str:
    shown = []
    for group in _contents(name):
        for attribute in _contents(group):
            (_, kind), (tag, text) = _elements(attribute)
            if kind in _ATTRIBUTES:
                encoding = "utf-16-be" if tag == _BMP_STRING else "utf-8"
                shown.append(f"{_ATTRIBUTES[kind]}={text.decode(encoding, 'replace')}")
    return ",".join(reversed(shown))


def _date(tag: int, digits: bytes) -> str:
    text = digits.decode("ascii", "replace")
    if tag == _UTC_TIME:
        text = ("20" if text < "50" else "19") + text
    return f"{text[:4]}-{text[4:6]}-{text[6:8]}"
