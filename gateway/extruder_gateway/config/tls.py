"""TLS files that the config names."""

import ssl
from pathlib import Path

from extruder_gateway.errors import UserError


def check_pair(certificate: Path | None, key: Path | None) -> None:
    if key and not certificate:
        raise ValueError("A key needs its certificate. Add `certificate`.")


def load_identity(context: ssl.SSLContext, certificate: Path, key: Path | None) -> None:
    try:
        # Without a password, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        cause = "They are not a PEM pair" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(
            f"Cannot use the certificate {certificate} with the key {key or 'in it'}: {cause}. "
            "Give a certificate and its own key, as PEM without a passphrase."
        ) from None


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """For a client. Without a file, the system's authorities are trusted."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        cause = "It holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(f"Cannot use {ca_file}: {cause}. Check `ca_file`.") from None
    if ca_file:
        # Python 3.13 demands extensions that a CA made by mosquitto's recipe lacks. Without that
        # demand, signatures, dates, the CA's own flag and the host's name are checked as before.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
