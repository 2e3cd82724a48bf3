"""The state folder: held by one gateway at a time, and owned by one user whoever writes to it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from extruder_gateway.config.files import whole_file
from extruder_gateway.errors import UserError

_REMEDY = "Run as the folder's owner, or set state_dir in the config to a folder you can write."


def create_state_dir(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o750, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"{folder}: the state folder cannot be created: {error.strerror}. {_REMEDY}"
        ) from error
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        raise UserError(f"{folder}: the state folder is not writable. {_REMEDY}")


@contextmanager
def claim_state_dir(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself: it needs no free space, and ends with the process."""
    create_state_dir(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"{folder}: another gateway is using this state folder. "
                "Stop it, or give this one its own state_dir in the config."
            ) from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for others that edit the same file."""
    with _explained(path):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        hand_over(descriptor, path.parent)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and readable by the folder's owner alone."""
    with _explained(path), whole_file(path, 0o600) as file:
        hand_over(file.fileno(), path.parent)
        file.write(text)


def hand_over(file: Path | int, folder: Path) -> None:
    """What root creates must stay usable by the service, which owns the folder."""
    if os.geteuid() == 0:
        owner = folder.stat()
        os.chown(file, owner.st_uid, owner.st_gid)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}. {_REMEDY}") from error
