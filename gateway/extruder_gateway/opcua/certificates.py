"""Our one application certificate, which PLCs and HMIs both see."""

import ipaddress
import socket
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificate_files import (
    make_folder,
    read_certificate,
    read_small,
    write_new,
)

APPLICATION_NAME = "extruder-gateway"
LIFETIME = timedelta(days=20 * 366)
# A PLC that lost its battery believes it is 2000, and refuses a certificate from its future.
VALID_FROM = datetime(1999, 12, 31, tzinfo=UTC)
# Time to plan a stop in which every PLC and HMI is taught a new certificate.
EXPIRY_NOTICE = timedelta(days=60)
_CERTIFICATE_FILE = "certificate.der"
_KEY_FILE = "key.pem"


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
        for extension in self.certificate.extensions:
            if isinstance(extension.value, x509.SubjectAlternativeName):
                for uri in extension.value.get_values_for_type(x509.UniformResourceIdentifier):
                    return uri
        raise UserError(
            f"{self.certificate_path}: OPC UA needs an application URI among the certificate's "
            "alternative names. Have it issued with one."
        )


def own_identity(state_dir: Path) -> Identity:
    """Made on first use."""
    folder = _own_folder(state_dir)
    try:
        if not folder.exists():
            _create(folder, state_dir)
    except OSError as error:
        raise UserError(
            f"{folder}: cannot store our certificate: {error.strerror}. "
            "Set state_dir to a folder that this user may write to."
        ) from error
    return read_identity(folder / _CERTIFICATE_FILE, folder / _KEY_FILE)


def expiry_warning(state_dir: Path, now: datetime) -> str | None:
    path = _own_folder(state_dir) / _CERTIFICATE_FILE
    try:
        if not path.exists():
            return None
        end = read_certificate(path).not_valid_after_utc
    except (OSError, UserError) as error:
        return str(error)
    if end - now > EXPIRY_NOTICE:
        return None
    return (
        f"Our certificate {'expired' if end < now else 'expires'} on {end:%Y-%m-%d}. "
        f"Delete {path.parent}, restart, and have each PLC and HMI trust the new one."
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


def _create(folder: Path, state_dir: Path) -> None:
    """Key and certificate appear together, even where two commands race."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    certificate = _self_signed(key).public_bytes(serialization.Encoding.DER)
    make_folder(folder.parent, state_dir)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / folder.name
        make_folder(draft, state_dir)
        write_new(draft / _KEY_FILE, _as_pem(key), state_dir, secret=True)
        write_new(draft / _CERTIFICATE_FILE, certificate, state_dir)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise


def _self_signed(key: rsa.RSAPrivateKey) -> x509.Certificate:
    """With the fields that OPC 10000-6, 6.2.2 asks for. asyncua's own cannot be backdated."""
    host = socket.gethostname().encode("ascii", "ignore").decode() or "localhost"
    subject = x509.Name(
        [
            x509.NameAttribute(NameOID.COMMON_NAME, f"{APPLICATION_NAME}@{host}"[:64]),
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, APPLICATION_NAME),
        ]
    )
    names = [
        x509.UniformResourceIdentifier(f"urn:{host}:{APPLICATION_NAME}"),
        *(x509.DNSName(name) for name in dict.fromkeys([host, "localhost"])),
        x509.IPAddress(ipaddress.ip_address("127.0.0.1")),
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
