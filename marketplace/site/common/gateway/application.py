"""The ASGI application. It answers from the cache where it can, and otherwise runs a view.

Django's own ASGI handler would start a thread, and so a database connection, for each request.
"""

import io
import logging
import time
from collections.abc import Callable
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.db import connection
from django.http import HttpRequest, HttpResponseBadRequest, StreamingHttpResponse

from marketplace.site.common import caching, errors
from marketplace.site.common.gateway.freshness import SharedReading
from marketplace.site.common.gateway.sending import Send, Stream, send_reply
from marketplace.site.common.gateway.threads import Threads
from marketplace.site.common.gateway.uploads import Abandoned, Receive, Upload
from marketplace.site.common.replies import Reply

THREADS = 8  # each with a database connection

Answer = Reply | Stream

logger = logging.getLogger(__name__)


class Gateway:
    def __init__(self, observe: Callable[[HttpRequest, int, float], None]) -> None:
        """`observe` is told of each request, with its status and the seconds that it took."""
        self._django = BaseHandler()
        self._django.load_middleware()
        self._threads = Threads(THREADS)
        self._reading = SharedReading()
        self._observe = observe

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        start = time.perf_counter()
        upload = None if scope["method"] in ("GET", "HEAD") else Upload(receive)
        try:
            request = ASGIRequest(scope, upload.file if upload else io.BytesIO())
        except (ValueError, LookupError):  # a query or a Content-Type that cannot be decoded
            await send_reply(Reply.of(HttpResponseBadRequest()), send)
            return
        answer = await (self._write(request, upload) if upload else self._read(request))
        self._observe(request, answer.status, time.perf_counter() - start)
        if isinstance(answer, Stream):
            await answer.send(send, self._threads)
        else:
            await send_reply(answer, send)
        if upload:
            await upload.hear_out()

    async def _read(self, request: ASGIRequest) -> Answer:
        entry = caching.entry_for(request)
        if entry and entry.revision == await self._reading.current():
            return entry.reply_to(request)
        caching.assume_revision(request, self._reading.last)
        return await self._threads.run(self._run_view, request)

    async def _write(self, request: ASGIRequest, upload: Upload) -> Answer:
        with upload.file:
            try:
                await upload.receive_for(request)
            except (TimeoutError, Abandoned):
                return Reply.of(errors.request_timeout(request))
            except OSError:
                logger.exception("An upload could not be kept.")
                return Reply.of(errors.server_error(request))
            return await self._threads.run(self._run_view, request)

    def _run_view(self, request: ASGIRequest) -> Answer:
        connection.close_if_unusable_or_obsolete()
        response = self._django.get_response(request)
        if isinstance(response, StreamingHttpResponse):
            return Stream(response)
        request.close()
        return Reply.of(response)
