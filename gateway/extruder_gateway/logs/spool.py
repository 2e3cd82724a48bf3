"""Keeps a long log in a temporary file, so that memory holds only the column being worked on."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from extruder_gateway.config.files import MEGABYTE
from extruder_gateway.errors import UserError

# A day at 1 s fits, and never touches the disk.
IN_MEMORY_BYTES = 16 * MEGABYTE
BLOCK_ROWS = 2**15

Kept = TypeVar("Kept")


class Spool:
    """The file has no name, and lasts as long as anything that is kept in it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def keep(self, block: Kept) -> Callable[[], Kept]:
        """Returns what reads it back."""
        try:
            start = self._file.seek(0, os.SEEK_END)
            pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"A log this long needs a temporary file, which cannot be written: "
                f"{error.strerror}. Set TMPDIR to a folder with room for three times the log."
            ) from error

        def read() -> Kept:
            self._file.seek(start)
            found: Kept = pickle.load(self._file)
            return found

        return read


class SpooledArray:
    """Slicing it reads those rows: `[:]` gives the whole array."""

    def __init__(self, spool: Spool, array: NDArray[Any], rows: NDArray[Any] | None = None) -> None:
        """With `rows`, it holds `array[rows]`."""
        self._length, self._dtype = len(array if rows is None else rows), array.dtype
        blocks = (block if rows is None else rows[block] for block in in_blocks(self._length))
        self._blocks = [spool.keep(array[block]) for block in blocks]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        wanted = range(self._length)[rows]
        found, done = np.empty(len(wanted), self._dtype), 0
        while done < len(wanted):
            number, offset = divmod(wanted.start + done, BLOCK_ROWS)
            part = self._blocks[number]()[offset : offset + len(wanted) - done]
            found[done : done + len(part)] = part
            done += len(part)
        return found


def in_blocks(length: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, length, BLOCK_ROWS)]


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing tries the failed write again.
    with suppress(OSError):
        file.close()
