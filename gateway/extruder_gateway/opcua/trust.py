"""Whose certificates we trust. Trust in a PLC gives no rights as an HMI, nor the reverse."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificate_files import make_folder, read_peer_certificate, write_new
from extruder_gateway.opcua.stack.peer_certificate import PeerCertificate, leaf
from extruder_gateway.text import quoted

# Anyone who can reach our port can add a rejected certificate.
MAX_REJECTED = 100
# Too long for a stranger to make a certificate that begins alike.
_SHORTEST_FINGERPRINT = 16


class Peer(StrEnum):
    PLC = "plc"
    HMI = "hmi"


@dataclass(frozen=True, slots=True)
class Entry:
    peer: Peer
    trusted: bool
    certificate: PeerCertificate
    path: Path

    @property
    def der(self) -> bytes:
        return self.certificate.der


def fingerprint(der: bytes) -> str:
    """SHA-1, as PLCs and HMIs display it. It only names a certificate: trust compares all of it."""
    return hashlib.sha1(leaf(der), usedforsecurity=False).hexdigest()


def has_fingerprint(der: bytes, typed: str) -> bool:
    start = re.sub(r"[\s:]", "", typed).lower()
    return len(start) >= _SHORTEST_FINGERPRINT and fingerprint(der).startswith(start)


class TrustList:
    """Two folders of certificates, read at every question so that a change acts at once."""

    def __init__(self, state_dir: Path, peer: Peer) -> None:
        self._state_dir = state_dir
        self._peer = peer
        self._trusted = state_dir / "certificates" / peer / "trusted"
        self._rejected = state_dir / "certificates" / peer / "rejected"

    def is_trusted(self, der: bytes) -> bool:
        return any(entry.der == leaf(der) for entry in self._read(self._trusted))

    def is_withdrawn(self, der: bytes) -> bool:
        """For a session that is open. A disk that cannot be read withdraws nothing."""
        try:
            _path_of(der, self._trusted).stat()
        except FileNotFoundError:
            # It may have been copied there by hand, under any name.
            return not self.is_trusted(der)
        except OSError:
            pass
        return False

    def admit(self, der: bytes) -> bool:
        """An unknown certificate is kept as rejected, for someone to look at and trust."""
        if self.is_trusted(der):
            return True
        # Neither garbage nor a full disk changes the answer.
        with suppress(ValueError, OSError, UserError):
            PeerCertificate.parse(der)
            self._store(self._rejected, der)
            by_age = sorted(self._rejected.iterdir(), key=lambda path: path.stat().st_mtime_ns)
            for path in by_age[:-MAX_REJECTED]:
                path.unlink()
        return False

    def trust(self, der: bytes) -> None:
        try:
            stored = self._store(self._trusted, der)
            (self._rejected / stored.name).unlink(missing_ok=True)
        except OSError as error:
            raise _not_ours(error) from error

    def remove(self, entry: Entry) -> None:
        try:
            entry.path.unlink()
        except OSError as error:
            raise _not_ours(error) from error

    def entries(self) -> list[Entry]:
        return self._read(self._trusted) + self._read(self._rejected)

    def _store(self, folder: Path, der: bytes) -> Path:
        make_folder(folder, self._state_dir)
        path = _path_of(der, folder)
        if not path.exists() or path.read_bytes() != leaf(der):
            path.unlink(missing_ok=True)
            write_new(path, leaf(der), self._state_dir)
        return path

    def _read(self, folder: Path) -> list[Entry]:
        entries = []
        with suppress(OSError):
            for path in sorted(folder.iterdir()):
                with suppress(UserError):
                    certificate = read_peer_certificate(path)
                    entries.append(Entry(self._peer, folder == self._trusted, certificate, path))
        return entries


def find_entries(state_dir: Path, typed: str, peers: Iterable[Peer] = Peer) -> list[Entry]:
    """Those of the one certificate whose fingerprint begins so."""
    entries = [entry for peer in peers for entry in TrustList(state_dir, peer).entries()]
    found = [entry for entry in entries if has_fingerprint(entry.der, typed)]
    if len({entry.der for entry in found}) != 1:
        raise UserError(
            f"{quoted(typed)} is not the fingerprint of one certificate in {state_dir}. Give at "
            f"least {_SHORTEST_FINGERPRINT} characters of one that `certificates list` shows."
        )
    return found


def _path_of(der: bytes, folder: Path) -> Path:
    return folder / f"{fingerprint(der)}.der"


def _not_ours(error: OSError) -> UserError:
    return UserError(f"{error.filename}: {error.strerror}. Run this as the owner of state_dir.")
