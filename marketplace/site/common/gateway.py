"""The ASGI application: an event loop waits for slow clients, so that no thread does.

It answers from the response cache where it can. Every other request goes through Django's
middleware and its view, on a pool of threads. Django's own ASGI handler would start a thread, and
so a database connection, for each request.
"""

import asyncio
import io
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar, cast

from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.db import Error, connection
from django.http import (
    FileResponse,
    HttpRequest,
    HttpResponse,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.utils.cache import get_conditional_response

from marketplace.core.base import limits
from marketplace.site.common import errors
from marketplace.site.common.access import Credential
from marketplace.site.common.caching import shared_inputs
from marketplace.site.common.http import body_size
from marketplace.site.common.response_cache import Entry, News, ResponseCache, headers_of
from marketplace.site.common.revision import Changes, RevisionId

# Separate pools, so that slow writes hold up no page. Each thread keeps a database connection.
READ_THREADS = 5
WRITE_THREADS = 4
# Those that wait for a check keep none. Two more than can wait are there to refuse the rest.
PUBLISH_THREADS = limits.CHECKS_AT_ONCE + limits.CHECKS_WAITING + limits.GIT_FETCHES_AT_ONCE + 2
PUBLISH_PATHS = ("/api/v1/releases", "/jennifer/v1/publish", "/publish")

IN_MEMORY_BYTES = 64 * limits.KIB  # a larger body waits in a temporary file
DRAINED_BYTES = 200 * limits.MIB
FILE_CHUNK_BYTES = 256 * limits.KIB

T = TypeVar("T")
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
# Is told of each request, with its response's status and the seconds that it took.
Observer = Callable[[HttpRequest, int, float], None]

logger = logging.getLogger(__name__)


class Gateway:
    def __init__(
        self,
        observe: Observer,
        is_unauthorised: Callable[[HttpRequest], bool],
        changes_since: Callable[[RevisionId | None], Changes],
        stamp_of: Callable[[Credential], Hashable | None],
    ) -> None:
        """`is_unauthorised` tells from a write's headers alone that its view will refuse it."""

        def news(known: RevisionId | None, credentials: Collection[Credential]) -> News:
            return News(changes_since(known), {each: stamp_of(each) for each in credentials})

        self._django = BaseHandler()
        self._django.load_middleware()
        self._readers = ThreadPoolExecutor(READ_THREADS, "read")
        self._writers = ThreadPoolExecutor(WRITE_THREADS, "write")
        # A thread of its own, so that slow pages hold up no cached one.
        self._cache = ResponseCache(partial(_run, ThreadPoolExecutor(1, "changes"), news))
        self._publishers = ThreadPoolExecutor(PUBLISH_THREADS, "publish")
        self._observe = observe
        self._is_unauthorised = is_unauthorised

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        start = time.perf_counter()
        is_read = scope["method"] in ("GET", "HEAD")
        body: IO[bytes] = io.BytesIO() if is_read else SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        try:
            request = ASGIRequest(scope, body)
        except (ValueError, LookupError):  # a query or a Content-Type that cannot be decoded
            await self._send(HttpResponseBadRequest(), send)
            return
        chunks = _body_chunks(receive)
        with closing(request):  # which closes the body too
            response = await (
                self._read(request) if is_read else self._write(request, chunks, body)
            )
        self._observe(request, response.status_code, time.perf_counter() - start)
        await self._send(response, send)
        if not is_read:
            await _drain(chunks)

    async def _read(self, request: HttpRequest) -> HttpResponseBase | Entry:
        is_conditional = "HTTP_IF_NONE_MATCH" in request.META
        if entry := await self._cache.look_up(request):
            return _or_not_modified(request, entry.response()) if is_conditional else entry
        response = await _run(self._readers, self._django.get_response, request)
        self._cache.store(request, response)
        if is_conditional and shared_inputs(request):
            return _or_not_modified(request, response)
        return response

    async def _write(
        self, request: HttpRequest, chunks: AsyncIterator[bytes], body: IO[bytes]
    ) -> HttpResponseBase:
        """A body that is too large or unauthorised is not received. The view words the refusal."""
        try:
            is_too_large = body_size(request) > limits.REQUEST_BYTES
            if not (is_too_large or await _run(self._readers, self._is_unauthorised, request)):
                # A body that is sent in chunks has stated no length.
                request.META["CONTENT_LENGTH"] = str(await _spool(chunks, body))
        except (TimeoutError, ConnectionAbortedError):
            return errors.request_timeout(request)
        except (OSError, Error):
            logger.exception("A request could not be received.")
            return errors.server_error(request)
        if request.path_info in PUBLISH_PATHS:
            return await _run(self._publishers, self._publish, request)
        return await _run(self._writers, self._django.get_response, request)

    def _publish(self, request: HttpRequest) -> HttpResponseBase:
        with closing(connection):
            return self._django.get_response(request)

    async def _send(self, response: HttpResponseBase | Entry, send: Send) -> None:
        headers = response.headers if isinstance(response, Entry) else headers_of(response)
        await send(
            {"type": "http.response.start", "status": response.status_code, "headers": headers}
        )
        if isinstance(response, StreamingHttpResponse):
            await self._stream(response, send)
        content = response.content if isinstance(response, Entry | HttpResponse) else b""
        await send({"type": "http.response.body", "body": content})

    async def _stream(self, response: StreamingHttpResponse, send: Send) -> None:
        """A thread is taken to read each chunk, and is free while the client receives it."""
        if isinstance(response, FileResponse):
            response.block_size = FILE_CHUNK_BYTES
        chunks = iter(response)
        try:
            while (chunk := await _run(self._readers, next, chunks, None)) is not None:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        finally:
            await _run(self._readers, response.close)


def _or_not_modified(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """A 304, where the client already has this response."""
    headed = cast(HttpResponse, response)  # only its headers are read
    return get_conditional_response(request, response.get("ETag"), None, headed) or response


async def _run(pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: Any) -> T:
    def job() -> T:
        connection.close_if_unusable_or_obsolete()  # the database may have restarted
        return work(*arguments)

    return await asyncio.get_running_loop().run_in_executor(pool, job)


async def _body_chunks(receive: Receive) -> AsyncIterator[bytes]:
    deadline = asyncio.get_running_loop().time() + limits.REQUEST_SECONDS
    while True:
        async with asyncio.timeout_at(deadline):
            message = await receive()
        if message["type"] != "http.request":
            raise ConnectionAbortedError
        yield message.get("body", b"")
        if not message.get("more_body"):
            return


async def _spool(chunks: AsyncIterator[bytes], body: IO[bytes]) -> int:
    """Copy a request's body and return its size. One that passes the limit is left empty."""
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        if size > limits.REQUEST_BYTES:
            body.truncate(0)
            break
        body.write(chunk)
    body.seek(0)
    return size


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Discard the rest of a refused body. A client that is cut off never reads the refusal."""
    size = 0
    with suppress(TimeoutError, ConnectionAbortedError):
        async for chunk in chunks:
            if (size := size + len(chunk)) > DRAINED_BYTES:
                break
