"""Our one application certificate, which PLCs and HMIs both see."""

import ipaddress
import os
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from extruder_gateway.config.server import ServerConfig
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificate_files import (
    make_folder,
    read_certificate,
    read_small,
    write_new,
)
from extruder_gateway.opcua.own_addresses import own_addresses

APPLICATION_NAME = "extruder-gateway"
LIFETIME = timedelta(days=20 * 366)
# A PLC that lost its battery believes it is 2000, and refuses a certificate from its future.
VALID_FROM = datetime(1999, 12, 31, tzinfo=UTC)
# Time to plan a stop in which every PLC and HMI is taught a new certificate.
EXPIRY_NOTICE = timedelta(days=60)
_CERTIFICATE_FILE = "certificate.der"
_KEY_FILE = "key.pem"
_RENEW = "`certificates renew`, restart, and have each PLC and HMI trust the new one."
# A certificate's parts are parsed only when they are used.
_DAMAGE = (
    *(UserError, ValueError, TypeError, KeyError, InvalidSignature, UnsupportedAlgorithm),
    *(x509.DuplicateExtension, x509.UnsupportedGeneralNameType),
)


class DamagedIdentityError(UserError):
    pass


@dataclass(frozen=True, slots=True)
class Identity:
    certificate: x509.Certificate
    private_key: rsa.RSAPrivateKey
    certificate_path: Path
    key_path: Path

    @property
    def certificate_der(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.DER)

    @property
    def application_uri(self) -> str:
        """The certificate's own, so that renaming the machine breaks nothing."""
        for name in self._names:
            if isinstance(name, x509.UniformResourceIdentifier):
                return name.value
        raise UserError(
            f"{self.certificate_path}: OPC UA needs an application URI among the certificate's "
            "alternative names. Have it issued with one."
        )

    @property
    def hosts(self) -> list[str]:
        """The names and addresses by which a client that checks them can dial us."""
        return [str(n.value) for n in self._names if isinstance(n, x509.DNSName | x509.IPAddress)]

    @property
    def _names(self) -> list[x509.GeneralName]:
        values = (extension.value for extension in self.certificate.extensions)
        return [name for v in values if isinstance(v, x509.SubjectAlternativeName) for name in v]


def own_identity(state_dir: Path, hosts: Sequence[str] = ()) -> Identity:
    """Made on first use, for this machine's names and addresses and for `hosts`."""
    if (identity := existing_identity(state_dir)) is None:
        _create(state_dir, hosts)
    return identity or _read_own(_own_folder(state_dir))


def existing_identity(state_dir: Path) -> Identity | None:
    folder = _own_folder(state_dir)
    return _read_own(folder) if os.path.lexists(folder) else None


def renew_identity(state_dir: Path, hosts: Sequence[str]) -> tuple[Identity, Path | None]:
    """A new one under the same application URI, and where the old one is kept."""
    folder, uri = _own_folder(state_dir), None
    with suppress(DamagedIdentityError):
        if (old := existing_identity(state_dir)) is None:
            return own_identity(state_dir, hosts), None
        uri = old.application_uri
    kept = folder.with_name(f"own-until-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
    _create(state_dir, hosts, uri, kept)
    return _read_own(folder), kept


def address_warning(identity: Identity, server: ServerConfig) -> str | None:
    dialled = [*server.hosts, *(map(str, own_addresses()) if server.listens_everywhere else ())]
    named = set(map(_alternative_name, identity.hosts))
    lacking = [host for host in dialled if _alternative_name(host) not in named]
    if not lacking:
        return None
    return (
        f"Our certificate does not name {', '.join(lacking)}, so an HMI that dials that may refuse "
        f"it. If one does, run {_RENEW}"
    )


def expiry_warning(state_dir: Path, now: datetime) -> str | None:
    path = _own_folder(state_dir) / _CERTIFICATE_FILE
    if not os.path.lexists(path):
        return None
    try:
        with _naming_damage(path.parent):
            end = read_certificate(path).not_valid_after_utc
    except UserError as error:
        return str(error)
    if end - now > EXPIRY_NOTICE:
        return None
    return (
        f"Our certificate {'expired' if end < now else 'expires'} on {end:%Y-%m-%d}. Run {_RENEW}"
    )


def read_identity(certificate_path: Path, key_path: Path) -> Identity:
    certificate = read_certificate(certificate_path)
    try:
        key = serialization.load_pem_private_key(read_small(key_path), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise UserError(
            f"{key_path}: not a usable private key. Save it as PEM, without a passphrase."
        ) from None
    if not isinstance(key, rsa.RSAPrivateKey) or key.public_key() != certificate.public_key():
        raise UserError(f"{key_path}: not the RSA key of {certificate_path}. Give a matching pair.")
    return Identity(certificate, key, certificate_path, key_path)


def _own_folder(state_dir: Path) -> Path:
    return state_dir / "certificates" / "own"


def _read_own(folder: Path) -> Identity:
    with _naming_damage(folder):
        identity = read_identity(folder / _CERTIFICATE_FILE, folder / _KEY_FILE)
        certificate = identity.certificate
        if _claims_to_be_self_signed(certificate):
            certificate.verify_directly_issued_by(certificate)
        identity.application_uri  # noqa: B018 - Parses the extensions, and demands the URI.
    return identity


def _claims_to_be_self_signed(certificate: x509.Certificate) -> bool:
    """By its names or by its key, since damage may have changed either."""
    own_key = x509.SubjectKeyIdentifier.from_public_key(certificate.public_key()).digest
    signers = (e.value for e in certificate.extensions)
    return certificate.issuer == certificate.subject or any(
        isinstance(one, x509.AuthorityKeyIdentifier) and one.key_identifier == own_key
        for one in signers
    )


@contextmanager
def _naming_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error.__cause__, PermissionError):
            raise
        altered = f"{folder / _CERTIFICATE_FILE}: not as it was signed"
        cause = str(error).rpartition(". ")[0] if isinstance(error, UserError) else altered
        raise DamagedIdentityError(
            f"The gateway's own certificate or key is damaged or unfit: {cause}. "
            f"Restore {folder} from a backup. Without one, run {_RENEW}"
        ) from error


def _create(
    state_dir: Path, hosts: Sequence[str], uri: str | None = None, old_to: Path | None = None
) -> None:
    """Key and certificate appear together, even where two commands race."""
    folder = _own_folder(state_dir)
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    certificate = _self_signed(key, hosts, uri).public_bytes(serialization.Encoding.DER)
    try:
        make_folder(folder.parent, state_dir)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / folder.name
            make_folder(draft, state_dir)
            write_new(draft / _KEY_FILE, _as_pem(key), state_dir, secret=True)
            write_new(draft / _CERTIFICATE_FILE, certificate, state_dir)
            if old_to:
                folder.rename(old_to)
            draft.rename(folder)
    except OSError as error:
        if old_to or not os.path.lexists(folder):
            raise UserError(
                f"{folder}: cannot store our certificate: {error.strerror}. "
                "Set state_dir to a folder that this user may write to."
            ) from error


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host.partition("%")[0]))
    except ValueError:
        labels = host.lower().rstrip(".").split(".")
        spelt = (a if a.isascii() else "xn--" + a.encode("punycode").decode() for a in labels)
        return x509.DNSName(".".join(spelt))


def _self_signed(key: rsa.RSAPrivateKey, hosts: Sequence[str], uri: str | None) -> x509.Certificate:
    """With the fields that OPC 10000-6, 6.2.2 asks for. asyncua's own cannot be backdated."""
    host = socket.gethostname().encode("ascii", "ignore").decode() or "localhost"
    subject = x509.Name(
        [
            x509.NameAttribute(NameOID.COMMON_NAME, f"{APPLICATION_NAME}@{host}"[:64]),
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, APPLICATION_NAME),
        ]
    )
    dialled = [*hosts, host, *map(str, own_addresses()), "localhost", "127.0.0.1", "::1"]
    names = [
        x509.UniformResourceIdentifier(uri or f"urn:{host}:{APPLICATION_NAME}"),
        *dict.fromkeys(map(_alternative_name, dialled)),
    ]
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=True,
        data_encipherment=True,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    roles = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    public = key.public_key()
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(public)
        .serial_number(x509.random_serial_number())
        .not_valid_before(VALID_FROM)
        .not_valid_after(datetime.now(UTC) + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage(roles), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(public), critical=False)
        .sign(key, hashes.SHA256())
    )


def _as_pem(key: rsa.RSAPrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
