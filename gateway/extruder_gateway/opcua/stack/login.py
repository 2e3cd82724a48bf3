"""What a server must decide about its clients, and how a password is taken from a login."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from asyncua import ua
from asyncua.crypto import uacrypto
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from extruder_gateway.opcua.stack.codes import Codes, fault

_PASSWORD_CIPHERS: dict[str, Callable[..., bytes]] = {
    "http://www.w3.org/2001/04/xmlenc#rsa-oaep": uacrypto.decrypt_rsa_oaep,
    "http://opcfoundation.org/UA/security/rsa-oaep-sha2-256": uacrypto.decrypt_rsa_oaep_sha256,
}
# Each block of a token costs a private-key operation. This holds a password of 800 bytes.
_TOKEN_BYTES = 2048
_LENGTH_BYTES = 4


@dataclass(frozen=True, slots=True)
class Login:
    name: str
    stamp: str | None
    """Changes when the account's password does."""


class AccessRules(Protocol):
    certificate: x509.Certificate
    private_key: RSAPrivateKey

    @property
    def policies(self) -> list[ua.SecurityPolicyType]: ...

    @property
    def tokens(self) -> list[type]: ...

    async def admit(self, host: str, encrypted: bool, certificate: bytes | None) -> None:
        """Raises a `fault` if this channel may have no session."""

    async def log_in(self, host: str, token: object, nonce: bytes, encrypted: bool) -> Login | None:
        """None for an anonymous session. Raises a `fault` to refuse."""

    async def may_change(self, login: Login) -> bool: ...

    async def lapsed(self, logins: set[Login]) -> set[Login]:
        """Those whose sessions must end."""

    async def distrusted(self, certificates: set[bytes]) -> set[bytes]:
        """Those whose sessions must end."""


def password_in(
    token: ua.UserNameIdentityToken, key: RSAPrivateKey, nonce: bytes, encrypted: bool
) -> str:
    secret = token.Password or b""
    if not token.EncryptionAlgorithm and not encrypted:
        raise fault(Codes.BadSecurityModeInsufficient)
    try:
        if len(secret) > _TOKEN_BYTES:
            raise ValueError("too long")
        if token.EncryptionAlgorithm:
            plain = _PASSWORD_CIPHERS[token.EncryptionAlgorithm](key, secret)
            length = int.from_bytes(plain[:_LENGTH_BYTES], "little")
            secret = plain[_LENGTH_BYTES:][:length]
            # Without our nonce in it, it may be a recording of another login.
            if not hmac.compare_digest(secret[-len(nonce) :], nonce):
                raise ValueError("not for this session")
            secret = secret[: -len(nonce)]
        return secret.decode()
    except (KeyError, ValueError) as error:
        raise fault(Codes.BadIdentityTokenInvalid) from error
