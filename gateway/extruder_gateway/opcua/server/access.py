"""Who may have a session, and who may change anything."""

import asyncio
from functools import lru_cache

import structlog
from asyncua import ua

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.server import HmiSecurity
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import Identity
from extruder_gateway.opcua.stack.codes import Codes, fault
from extruder_gateway.opcua.stack.login import Login, password_in
from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint

log = structlog.get_logger()

Policy = ua.SecurityPolicyType

# The first also protects passwords on an unsecured channel, so it is the one that all clients know.
_ENCRYPTING = [
    Policy.Basic256Sha256_SignAndEncrypt,
    Policy.Aes128Sha256RsaOaep_SignAndEncrypt,
    Policy.Aes256Sha256RsaPss_SignAndEncrypt,
]
_OPEN = [Policy.NoSecurity, Policy.Basic256Sha256_Sign]


class Access:
    def __init__(self, config: GatewayConfig, accounts: Accounts, identity: Identity) -> None:
        self.certificate, self.private_key = identity.certificate, identity.private_key
        self._security = config.server.least_security
        self._anonymous = config.server.anonymous
        self._accounts = accounts
        self._trusted = TrustList(config.state_dir, Peer.HMI)
        # A client that is turned away tries again every few seconds, for days.
        self._log_refusal = lru_cache(maxsize=256)(_log_refusal)

    @property
    def policies(self) -> list[ua.SecurityPolicyType]:
        return _ENCRYPTING + (_OPEN if self._security is HmiSecurity.NONE else [])

    @property
    def tokens(self) -> list[type]:
        anonymous: list[type] = [ua.AnonymousIdentityToken] if self._anonymous else []
        return [*anonymous, ua.UserNameIdentityToken]

    async def admit(self, host: str, encrypted: bool, certificate: bytes | None) -> None:
        """The certificate is the channel's own, whose key the client has shown that it holds."""
        if self._security is HmiSecurity.NONE:
            return
        if not (encrypted and certificate):
            self._log_refusal(host, "the session would not be encrypted")
            raise fault(Codes.BadSecurityModeInsufficient)
        if self._security is HmiSecurity.ENCRYPTED:
            return
        if not await asyncio.to_thread(self._trusted.admit, certificate):
            name = fingerprint(certificate)
            self._log_refusal(host, f"certificate {name} awaits `certificates trust`")
            raise fault(Codes.BadCertificateUntrusted)

    async def log_in(self, host: str, token: object, nonce: bytes, encrypted: bool) -> Login | None:
        """None for an anonymous session."""
        if isinstance(token, ua.UserNameIdentityToken):
            name, password = (
                token.UserName or "",
                password_in(token, self.private_key, nonce, encrypted),
            )
            if not await self._accounts.verify(name, password):
                self._log_refusal(host, "wrong name or password")
                raise fault(Codes.BadUserAccessDenied)
            return Login(name, await asyncio.to_thread(self._accounts.stamp, name))
        if self._anonymous and (not token or isinstance(token, ua.AnonymousIdentityToken)):
            return None
        self._log_refusal(host, "it needs an account's name and password")
        raise fault(Codes.BadIdentityTokenRejected)

    async def may_change(self, login: Login) -> bool:
        """Removing an account or changing its password ends its rights at once."""
        stamp = await asyncio.to_thread(self._accounts.stamp, login.name)
        return stamp is not None and stamp == login.stamp

    async def lapsed(self, logins: set[Login]) -> set[Login]:
        """None while the accounts cannot be read, since HMIs must go on showing alarms."""
        try:
            stamps = await asyncio.to_thread(self._accounts.stamps) if logins else {}
        except UserError:
            return set()
        return {one for one in logins if one.stamp is None or stamps.get(one.name) != one.stamp}

    async def distrusted(self, certificates: set[bytes]) -> set[bytes]:
        if self._security is not HmiSecurity.TRUSTED:
            return set()
        return await asyncio.to_thread(set, filter(self._trusted.is_withdrawn, certificates))


def _log_refusal(host: str, reason: str) -> None:
    log.warning("hmi_refused", host=host, reason=reason)
