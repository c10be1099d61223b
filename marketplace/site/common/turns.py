"""A fair queue for work of which only so much may run at once."""

import threading
from collections import Counter, deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import connection

from marketplace.site.common.refusals import TryLater


class Busy(TryLater):
    retry_after = 5

    def __init__(self) -> None:
        super().__init__("The site is busy checking other packages.")


@dataclass(eq=False)
class _Ticket:
    decided: threading.Event = field(default_factory=threading.Event)
    granted: bool = False


class Turns:
    """Owners are served in rotation, and none runs in every place, so one is left for the rest.

    When more than `waiting` wait, the owner with the longest line loses their newest place in it.
    """

    def __init__(self, running: int, waiting: int) -> None:
        self._most_running, self._most_waiting = running, waiting
        self._lock = threading.Lock()
        self._running: Counter[Hashable] = Counter()
        self._lines: dict[Hashable, deque[_Ticket]] = {}  # in the order of the rotation

    @property
    def waiting(self) -> int:
        with self._lock:
            return self._count_waiting()

    @contextmanager
    def take(self, owner: Hashable, wait: float | None = None) -> Iterator[None]:
        """Raises `Busy` if the queue has no room, or no turn comes within `wait` seconds."""
        ticket = self._join(owner)
        try:
            if not ticket.decided.is_set() and not connection.in_atomic_block:
                connection.close()  # or a full queue would use up the database's connections
            ticket.decided.wait(wait)
            if not ticket.granted:
                raise Busy
            yield
        finally:
            self._leave(owner, ticket)

    def _join(self, owner: Hashable) -> _Ticket:
        ticket = _Ticket()
        with self._lock:
            self._lines.setdefault(owner, deque()).append(ticket)
            self._grant()
            if self._count_waiting() > self._most_waiting:
                longest = max(self._lines, key=lambda it: (len(self._lines[it]), it == owner))
                self._remove(longest, self._lines[longest][-1])
        return ticket

    def _leave(self, owner: Hashable, ticket: _Ticket) -> None:
        with self._lock:
            if ticket.granted:
                self._running -= Counter([owner])
                if owner in self._lines:  # to the back of the rotation
                    self._lines[owner] = self._lines.pop(owner)
                self._grant()
            elif not ticket.decided.is_set():
                self._remove(owner, ticket)

    def _grant(self) -> None:
        for owner, line in list(self._lines.items()):
            is_full = self._running.total() >= self._most_running
            if not is_full and self._running[owner] < self._most_running - 1:
                self._running[owner] += 1
                line[0].granted = True
                self._remove(owner, line[0])

    def _remove(self, owner: Hashable, ticket: _Ticket) -> None:
        self._lines[owner].remove(ticket)
        if not self._lines[owner]:
            del self._lines[owner]
        ticket.decided.set()

    def _count_waiting(self) -> int:
        return sum(map(len, self._lines.values()))
