"""The child processes in which the site reads packages, and the queue for them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from marketplace.core.base import limits
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.processes import (
    Child,
    Crashed,
    OutOfCpuTime,
    OutOfMemory,
    Pool,
    TimedOut,
)
from marketplace.site.common.turns import Busy, Turns

T = TypeVar("T")

# On the clock, a check gets far longer than its processor time, since pages come first.
_WALL_SECONDS = 300

turns = Turns(limits.CHECKS_AT_ONCE, limits.CHECKS_WAITING)
_pool = Pool(limits.CHECKS_AT_ONCE, limits.CHECK_MEMORY_BYTES, low_priority=True)


class TooComplex(InvalidPackage):
    def __init__(self, limit: str) -> None:
        message = (
            f"The package cannot be checked within the limit of {limit}. "
            "Leave out generated or bundled code, and mend any syntax errors."
        )
        super().__init__([error("too-complex", message)])


@dataclass(frozen=True)
class Checker:
    process: Child | Pool

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Raises what the function raises, `TooComplex` or `Busy`."""
        seconds = limits.CHECK_CPU_SECONDS
        try:
            return self.process.call(
                function, *arguments, seconds=_WALL_SECONDS, cpu_seconds=seconds
            )
        except OutOfCpuTime:
            raise TooComplex(f"{seconds} seconds of processor time") from None
        except (OutOfMemory, Crashed):  # the parser aborts when it is refused memory
            raise TooComplex(f"{limits.CHECK_MEMORY_BYTES // limits.MIB:,} MiB of memory") from None
        except TimedOut:
            raise Busy from None


@contextmanager
def checker(owner: Hashable, wait: float | None = None) -> Iterator[Checker]:
    """A turn at the shared children. Raises `Busy` as `Turns.take` does."""
    with turns.take(owner, wait):
        yield Checker(_pool)
