"""Sending a response, whole or a piece at a time."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.http import StreamingHttpResponse

from marketplace.core.base.limits import KIB
from marketplace.site.common.gateway.threads import Threads
from marketplace.site.common.replies import Reply

Send = Callable[[dict[str, Any]], Awaitable[None]]

PIECE_BYTES = 256 * KIB


async def send_reply(reply: Reply, send: Send, more: bool = False) -> None:
    await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
    await send({"type": "http.response.body", "body": reply.body, "more_body": more})


class Stream:
    """A file on its way. A thread is taken only to read a piece, and the first is read at once."""

    def __init__(self, response: StreamingHttpResponse) -> None:
        self.status = response.status_code
        self._response = response
        self._chunks = iter(response)
        self._has_more = True
        self._opening = Reply.of(response)._replace(body=self._next_piece())

    async def send(self, send: Send, threads: Threads) -> None:
        await send_reply(self._opening, send, self._has_more)
        while self._has_more:
            piece = await threads.run(self._next_piece)
            await send({"type": "http.response.body", "body": piece, "more_body": self._has_more})

    def _next_piece(self) -> bytes:
        piece = bytearray()
        for chunk in self._chunks:
            piece += chunk
            if len(piece) >= PIECE_BYTES:
                return bytes(piece)
        self._has_more = False
        self._response.close()
        return bytes(piece)
