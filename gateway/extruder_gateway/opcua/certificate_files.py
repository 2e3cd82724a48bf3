"""Certificates and keys on disk. What root creates goes to the owner of the state folder."""

import base64
import os
import re
from pathlib import Path

from cryptography import x509

from extruder_gateway.config.files import MEGABYTE, new_file, read_start
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.stack.peer_certificate import PeerCertificate
from extruder_gateway.store.folder import create_state_dir, hand_over


def read_small(path: Path) -> bytes:
    return read_start(path, MEGABYTE, MEGABYTE, "Name a single certificate or key.")


def read_certificate(path: Path) -> x509.Certificate:
    content = read_small(path)
    is_pem = b"-----BEGIN" in content
    load = x509.load_pem_x509_certificate if is_pem else x509.load_der_x509_certificate
    try:
        return load(content)
    except (ValueError, x509.InvalidVersion):
        raise UserError(f"{path}: not a certificate. Export it as DER or PEM.") from None


def read_peer_certificate(path: Path) -> PeerCertificate:
    content = read_small(path)
    try:
        if pem := re.search(rb"-----BEGIN (?:X509 )?CERTIFICATE-----([^-]*)-----END", content):
            content = base64.b64decode(pem[1])
        return PeerCertificate.parse(content)
    except ValueError:
        raise UserError(f"{path}: not a certificate. Export it as DER or PEM.") from None


def make_folder(folder: Path, state_dir: Path) -> None:
    if folder == state_dir:
        create_state_dir(state_dir)
    elif not folder.exists():
        make_folder(folder.parent, state_dir)
        folder.mkdir(exist_ok=True)
        descriptor = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            hand_over(descriptor, state_dir)
        finally:
            os.close(descriptor)


def write_new(path: Path, content: bytes, state_dir: Path, *, secret: bool = False) -> None:
    with new_file(path, 0o600 if secret else 0o644) as file:
        hand_over(file.fileno(), state_dir)
        file.buffer.write(content)
