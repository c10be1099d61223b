"""Having glibc give back the memory that a web process has freed.

By default it makes up to eight heaps for each core, and each keeps up to 64 MiB of freed blocks.
Every publish and every write to the search index runs on another thread, and so fills another.
"""

import ctypes
import platform

from marketplace.core.base.limits import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # see mallopt(3)


def return_freed_memory() -> None:
    """Call it before threads start. Other C libraries need no such setting."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 2)
        # Far above what a page or a search allocates, so that those cause no system call.
        mallopt(_M_MMAP_THRESHOLD, MIB)
        mallopt(_M_TRIM_THRESHOLD, 8 * MIB)
