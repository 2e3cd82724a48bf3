"""Which of a PLC's endpoints we use, and with what credentials."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from asyncua import Client, ua
from asyncua.crypto import security_policies as policies

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import APPLICATION_NAME, own_identity, read_identity
from extruder_gateway.opcua.plc.failures import PlcError, explained
from extruder_gateway.opcua.stack.peer_certificate import PeerCertificate
from extruder_gateway.opcua.trust import TrustList, fingerprint

_Mode = ua.MessageSecurityMode
# Weakest first. The first two are deprecated, and all that some PLCs have.
_POLICIES = {
    policy.URI: policy
    for policy in (
        policies.SecurityPolicyBasic128Rsa15,
        policies.SecurityPolicyBasic256,
        policies.SecurityPolicyBasic256Sha256,
        policies.SecurityPolicyAes128Sha256RsaOaep,
        policies.SecurityPolicyAes256Sha256RsaPss,
    )
}


class UntrustedError(PlcError):
    def __init__(self, certificate: bytes) -> None:
        self.certificate = certificate
        super().__init__(
            "we do not trust its certificate yet",
            "Compare the fingerprint with the one that the PLC shows, then run: "
            f"extruder-gateway certificates trust CONFIG {fingerprint(certificate)}",
        )


def choose_endpoint(
    source: SourceConfig, offered: Sequence[ua.EndpointDescription], trust: TrustList
) -> ua.EndpointDescription:
    """The list comes over an unsecured channel, so nothing in it can lower what we insist on."""
    usable = [e for e in offered if (e.EndpointUrl or "").startswith("opc.tcp")]
    plain = [e for e in usable if e.SecurityMode == _Mode.None_]
    if source.security == "none":
        if not plain:
            raise PlcError("it allows no unsecured session", "Remove `security: none`.")
        return _with_our_login(source, plain)[0]

    modes = _modes(source)
    secure = [
        e
        for e in usable
        if e.SecurityMode in modes and e.SecurityPolicyUri in _POLICIES and e.ServerCertificate
    ]
    if source.security == "encrypt" or not source.on_loopback:
        plain = []
    if not secure and not plain:
        raise PlcError(
            f"it offers no {'secure' if source.security == 'auto' else 'encrypted'} session",
            "Switch on Basic256Sha256 with Sign & Encrypt on the PLC. "
            "To do without, on a network that you trust, set `security: none`.",
        )
    ranked = sorted(_with_our_login(source, secure + plain), key=_strength, reverse=True)
    best = ranked[0]
    if best in plain or trust.admit(best.ServerCertificate or b""):
        return best
    if ranked[-1] in plain:
        return ranked[-1]
    raise UntrustedError(best.ServerCertificate or b"")


def guessed_endpoints(
    source: SourceConfig, certificates: Sequence[bytes]
) -> list[ua.EndpointDescription]:
    """For a server that shows its list only over a secure channel. The likeliest come first."""
    with_rsa = []
    for der in certificates:
        with suppress(ValueError, IndexError):
            PeerCertificate.parse(der).public_key()
            with_rsa.append(der)
    usual = policies.SecurityPolicyBasic256Sha256.URI
    return [
        ua.EndpointDescription(ServerCertificate=der, SecurityMode=mode, SecurityPolicyUri=uri)
        for mode in _modes(source)
        for uri in dict.fromkeys([usual, *reversed(_POLICIES)])
        for der in with_rsa
    ]


@contextmanager
def credentials_explained() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise PlcError("our credentials cannot be read", str(error)) from error


def secure_client(
    client: Client, source: SourceConfig, endpoint: ua.EndpointDescription, state_dir: Path
) -> None:
    """Reads files, and may make our key, so it belongs off the event loop."""
    client.name = client.description = APPLICATION_NAME
    client.application_uri = client.product_uri = f"urn:{APPLICATION_NAME}"
    if endpoint.SecurityMode != _Mode.None_:
        own = own_identity(state_dir)
        client.application_uri = own.application_uri
        with explained():
            policy: Any = _POLICIES[endpoint.SecurityPolicyUri or ""](
                PeerCertificate.parse(endpoint.ServerCertificate or b""),
                own.certificate,
                own.private_key,
                endpoint.SecurityMode,
            )
        client.security_policy = policy
        client.uaclient.set_security(policy)
    if source.user_certificate and source.user_key:
        user = read_identity(source.user_certificate, source.user_key)
        client.user_certificate, client.user_private_key = user.certificate, user.private_key


def refuse_readable_password(client: Client) -> None:
    """A signed session is not secret. The PLC states its terms only once the session exists."""
    token = client.server_policy(ua.UserTokenType.UserName)
    if client.security_policy.Mode == _Mode.Sign and token.SecurityPolicyUri not in _POLICIES:
        raise PlcError(
            "it asks for the password unencrypted", "Switch on Sign & Encrypt on the PLC."
        )


def describe_security(endpoint: ua.EndpointDescription) -> str:
    if endpoint.SecurityMode == _Mode.None_:
        return "unsecured"
    mode = "signed only" if endpoint.SecurityMode == _Mode.Sign else "signed and encrypted"
    return f"{mode}, {(endpoint.SecurityPolicyUri or '').rpartition('#')[2]}"


def _modes(source: SourceConfig) -> list[ua.MessageSecurityMode]:
    return [_Mode.SignAndEncrypt] + ([_Mode.Sign] if source.security == "auto" else [])


def _strength(endpoint: ua.EndpointDescription) -> tuple[int, int]:
    uri = endpoint.SecurityPolicyUri
    return endpoint.SecurityMode, list(_POLICIES).index(uri) if uri in _POLICIES else -1


def _with_our_login(
    source: SourceConfig, endpoints: list[ua.EndpointDescription]
) -> list[ua.EndpointDescription]:
    if source.username:
        ours, login = ua.UserTokenType.UserName, "login by user name"
    elif source.user_certificate:
        ours, login = ua.UserTokenType.Certificate, "login by certificate"
    else:
        ours, login = ua.UserTokenType.Anonymous, "anonymous session"
    fitting = [
        e
        for e in endpoints
        if not e.UserIdentityTokens or ours in [t.TokenType for t in e.UserIdentityTokens]
    ]
    if not fitting:
        raise PlcError(
            f"it allows no {login}",
            "Give username and password_file, or user_certificate and user_key, as the PLC asks.",
        )
    return fitting
