"""Handing freed memory back, which glibc would otherwise keep: 200 MB after 100 publishes."""

import ctypes
import platform

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None

if _glibc:
    # Each writer starts threads, and each thread would get a heap of its own.
    _glibc.mallopt(_M_ARENA_MAX, 2)


def trim() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
