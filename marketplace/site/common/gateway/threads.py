"""Threads for work that blocks, of which no more are awake than the work needs.

Threads that take turns at Python's lock spend longer on the turns than a quick view takes. So one
thread does job after job, and hands over their results together. Another joins it when jobs stop
moving, as behind a slow view or a distant database.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

PATIENCE_SECONDS = 0.005  # as long as Python lets one thread keep its lock

T = TypeVar("T")
_Bell = SimpleQueue[asyncio.AbstractEventLoop]  # wakes one thread, and names the loop to answer


class _Job(NamedTuple):
    work: Callable[[], Any]
    future: asyncio.Future[Any]
    queued_at: float


class Threads:
    """For one event loop, whose thread alone decides who wakes: so nothing needs a lock."""

    def __init__(self, count: int) -> None:
        self._waiting: deque[_Job] = deque()
        self._finished: deque[tuple[asyncio.Future[Any], Callable[[], None]]] = deque()
        # The last to fall asleep wakes first, so that a quiet site uses one database connection.
        self._asleep: list[_Bell] = [SimpleQueue() for _ in range(count)]
        self._began = [0.0] * count  # when each thread took the job that it has, if any
        self._is_watching = False
        for number, bell in enumerate(self._asleep):
            threading.Thread(target=self._work, args=[number, bell], daemon=True).start()

    def run(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append(_Job(partial(work, *arguments), future, time.monotonic()))
        self._attend()
        return future

    def _attend(self) -> None:
        # In this order: once a thread has taken the last job, its earlier results must not wait.
        first = self._first_waiting()
        for future, settle in _drained(self._finished):
            if not future.cancelled():
                settle()
        if not first:
            return
        loop = asyncio.get_running_loop()
        if len(self._asleep) == len(self._began) or (self._asleep and self._is_held_up(first)):
            self._asleep.pop().put(loop)
        if not self._is_watching:
            self._is_watching = True
            loop.call_later(PATIENCE_SECONDS, self._look_again)

    def _first_waiting(self) -> _Job | None:
        try:
            return self._waiting[0]
        except IndexError:
            return None

    def _is_held_up(self, job: _Job) -> bool:
        long_ago = time.monotonic() - PATIENCE_SECONDS
        return job.queued_at < long_ago or 0 < max(self._began) < long_ago

    def _look_again(self) -> None:
        self._is_watching = False
        self._attend()

    def _note_sleep(self, bell: _Bell) -> None:
        self._asleep.append(bell)
        self._attend()

    def _work(self, number: int, bell: _Bell) -> None:
        while loop := bell.get():
            for work, future, _ in _drained(self._waiting):
                self._began[number] = time.monotonic()
                try:
                    self._finished.append((future, partial(future.set_result, work())))
                except BaseException as problem:  # a Rust library's panic is no Exception
                    self._finished.append((future, partial(future.set_exception, problem)))
            self._began[number] = 0
            with suppress(RuntimeError):  # the loop has closed, and the process is ending
                loop.call_soon_threadsafe(self._note_sleep, bell)


def _drained(queue: deque[T]) -> Iterator[T]:
    """Other threads may add and take meanwhile."""
    try:
        while True:
            yield queue.popleft()
    except IndexError:
        return
