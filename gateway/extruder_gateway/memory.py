"""Tunes how the process gets memory and gives it back. What needs glibc does nothing without it."""

import ctypes
import gc

# From malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
LARGE_BYTES = 2**22
# A line holds a few hundred objects from one cycle to the next. At the default threshold of 700
# the collector would walk them again and again.
YOUNG_OBJECTS, YOUNG_OBJECTS_PER_LINE = 5000, 500


def tune_memory(lines: int) -> None:
    """For a process that runs the cycle of so many lines for a long time."""
    gc.set_threshold(YOUNG_OBJECTS + YOUNG_OBJECTS_PER_LINE * lines, 5, 5)
    # Left alone, glibc gives each thread a heap, and keeps freed blocks of up to 32 MB in it.
    _call_glibc("mallopt", _M_ARENA_MAX, 1)
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, LARGE_BYTES)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, LARGE_BYTES)


def settle_memory() -> None:
    """What start-up leaves lasts as long as the process, so the collector can leave it alone."""
    gc.collect()
    gc.freeze()
    release_free_memory()


def release_free_memory() -> None:
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
