"""The catalogue's revision, read once for all the requests that are waiting for it.

A reading serves only requests that asked before it began, so none gets an older answer than a query
of its own would give.
"""

import asyncio

from django.db import Error, connection

from marketplace.site.common.gateway.threads import Threads
from marketplace.site.common.revision import Reading, Revision

# After so long without an answer, requests go to their views, which report the outage.
PATIENCE_SECONDS = 1


class SharedReading:
    def __init__(self) -> None:
        self.last: Reading | None = None
        self._thread = Threads(1)  # its own, so that slow views do not hold up the cache
        self._waiting: list[asyncio.Future[Reading | None]] = []
        self._task: asyncio.Task[None] | None = None

    def current(self) -> asyncio.Future[Reading | None]:
        """None where the database does not answer."""
        loop = asyncio.get_running_loop()
        self._waiting.append(answer := loop.create_future())
        if not self._task or self._task.done():
            self._task = loop.create_task(self._answer_all())
        return answer

    async def _answer_all(self) -> None:
        while self._waiting:
            served, self._waiting = self._waiting, []
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    self.last = await self._thread.run(_read)
            except TimeoutError:
                self.last = None
            for answer in served:
                if not answer.cancelled():
                    answer.set_result(self.last)


def _read() -> Reading | None:
    try:
        return Revision.current()
    except Error:
        connection.close()  # so that the next reading connects again
        return None
