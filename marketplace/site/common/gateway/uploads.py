"""Taking in a request's body before its view runs, so that a slow sender holds no thread."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

from django.http import HttpRequest

from marketplace.core.base import limits
from marketplace.site.common.bodies import body_size

Receive = Callable[[], Awaitable[dict[str, Any]]]

IN_MEMORY_BYTES = 64 * limits.KIB
DISCARDED_BYTES = 200 * limits.MIB


class Abandoned(Exception):
    """The sender hung up before the end."""


class Upload:
    def __init__(self, receive: Receive) -> None:
        self.file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (the gateway closes it)
        self._chunks = _chunks(receive)

    async def receive_for(self, request: HttpRequest) -> None:
        """A body past the limit is left empty. Its view refuses it by its Content-Length."""
        if body_size(request) > limits.REQUEST_BYTES:
            return
        size = 0
        async for chunk in self._chunks:
            size += len(chunk)
            if size > limits.REQUEST_BYTES:
                self.file.truncate(0)
                break
            self.file.write(chunk)
        self.file.seek(0)
        request.META["CONTENT_LENGTH"] = str(size)  # which a body sent in chunks has not stated

    async def hear_out(self) -> None:
        """After the answer. A sender that is cut off reports that, in place of our refusal."""
        size = 0
        with suppress(TimeoutError, Abandoned):
            async for chunk in self._chunks:
                if (size := size + len(chunk)) > DISCARDED_BYTES:
                    break


async def _chunks(receive: Receive) -> AsyncIterator[bytes]:
    deadline = asyncio.get_running_loop().time() + limits.REQUEST_SECONDS
    while True:
        async with asyncio.timeout_at(deadline):
            message = await receive()
        if message["type"] != "http.request":
            raise Abandoned
        yield message.get("body", b"")
        if not message.get("more_body"):
            return
