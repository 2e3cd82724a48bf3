"""Reading and writing users' files, with errors that they can act on."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from extruder_gateway.errors import UserError

MEGABYTE = 1_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# /dev/stdout may lead to a file that a shell is appending to, which must not be replaced.
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def read_start(path: Path, count: int, size_limit: int, remedy: str) -> bytes:
    """The first `count` bytes of a file that is no larger than `size_limit`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UserError(f"{path}: this is a folder or a pipe. Name a file.")
        if status.st_size > size_limit:
            raise UserError(
                f"{path}: the file is over the limit of {size_limit // MEGABYTE} MB. {remedy}"
            )
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error


def encoding_of(data: bytes) -> str | None:
    """The first of `ENCODINGS` that fits. The library's own ranking misreads short files."""
    with suppress(UnicodeError):
        data.decode(ENCODINGS[0])
        return ENCODINGS[0]
    # Only now, since it would cost the service nearly 3 MB.
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    return next((encoding for encoding in ENCODINGS if encoding in fitting), None)


@contextmanager
def new_file(path: Path, mode: int) -> Iterator[TextIO]:
    """Must not exist, even as a link. It is on the disk when the block ends."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
        yield file
        file.flush()
        os.fsync(descriptor)


@contextmanager
def whole_file(path: Path, mode: int) -> Iterator[TextIO]:
    """Takes the place of `path` when the block ends, whole or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    partial.unlink(missing_ok=True)
    try:
        with new_file(partial, mode) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that the user named, written as `whole_file` does, or else a pipe or a terminal."""
    try:
        if path.absolute().parent in _STREAM_FOLDERS or (path.exists() and not path.is_file()):
            with path.open("a", encoding="utf-8", newline="") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(target, 0o666) as file:
            yield file
    except OSError as error:
        raise UserError(
            f"{path}: cannot be written: {error.strerror}. Check the path and its permissions."
        ) from error


def refuse_overwrite(out: Path, *inputs: Path) -> None:
    for given in inputs:
        if out.exists() and given.exists() and out.samefile(given):
            raise UserError(f"{out}: this would overwrite an input. Give --out another name.")


def spreadsheet_safe(text: str) -> str:
    """Keeps a spreadsheet from running the text as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
