"""Formatting a package's text for a page, without holding up the other pages.

Python runs one thread at a time, so long work on a web thread slows every request.
"""

from collections.abc import Callable
from typing import TypeVar

from marketplace.core.base.limits import KIB, MIB
from marketplace.core.base.processes import Pool, TimedOut
from marketplace.site.common.turns import Busy, Turns

T = TypeVar("T")

SMALL_BYTES = 32 * KIB  # takes less time than a child takes to start, whatever it holds
_SECONDS = 30
_WAITING = 3  # each holds a thread, and one of the gateway's must be left for other pages

_turns = Turns(running=2, waiting=_WAITING)  # a lone owner gets one of the two
_pool = Pool(size=1, memory_bytes=512 * MIB, low_priority=True)


def offloaded(size: int, function: Callable[..., T], *arguments: object) -> T:
    """Call it here if its input's `size` in bytes is small, else in a child. May raise `Busy`."""
    if size <= SMALL_BYTES:
        return function(*arguments)
    try:
        with _turns.take("pages", _SECONDS):
            return _pool.call(function, *arguments, seconds=_SECONDS)
    except TimedOut:
        raise Busy from None
