"""Gives the system back what a crowd of clients took."""

import ctypes
import gc


def release_memory() -> None:
    gc.collect()
    # glibc keeps what was freed in the middle of its heap. Other C libraries lack the call.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
