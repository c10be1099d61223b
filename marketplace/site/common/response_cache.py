"""The cache of anonymous responses. Each process has its own, which only its event loop touches.

No response is served before the database has been asked what has changed. So a change shows in
every process at once, and there is nothing to purge.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache
from django.core.exceptions import TooManyFieldsSent
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict

from marketplace.core.base.limits import KIB, MIB
from marketplace.site.common.caching import is_anonymous_read, shared_inputs
from marketplace.site.common.proxies import scheme_of
from marketplace.site.common.revision import Changes, RevisionId

CAPACITY = 48 * MIB
LARGEST_BODY = MIB
LONGEST_ADDRESS = 4 * KIB
REMEMBERED_CHANGES = 20_000  # past this the cache starts afresh
SUGGESTION_SECONDS = 300  # see `caching.suggesting`
PATIENCE_SECONDS = 2  # for the database to say what has changed

_DAY_SECONDS = 24 * 60 * 60
_OVERHEAD_BYTES = 3 * KIB  # of an entry, beside its address, scope and body
_SUBJECT_BYTES = 200
_PATHS_WITH_PARAMETERS = 2_000
_HIT = (b"Cache-Status", b"Sandmarket; hit")  # RFC 9211

Headers = list[tuple[bytes, bytes]]


class Entry(NamedTuple):
    revision: RevisionId
    scope: tuple[str, ...] | None
    headers: Headers
    content: bytes
    size: int
    expires: float
    status_code: int = 200

    def response(self) -> HttpResponse:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.headers}
        return HttpResponse(self.content, headers=headers)


class ResponseCache:
    def __init__(self, changes_since: Callable[[RevisionId | None], Awaitable[Changes]]) -> None:
        self._entries: LRUCache[Hashable, Entry] = LRUCache(CAPACITY, lambda entry: entry.size)
        # For each path, the parameters that its view has been seen to read.
        self._parameters: LRUCache[str, tuple[str, ...]] = LRUCache(_PATHS_WITH_PARAMETERS)
        self._changes_since = changes_since
        self._revision: RevisionId | None = None
        self._changed_at: dict[str, int] = {}
        self._followed_since = 0  # `_changed_at` knows nothing of earlier revisions
        self._waiting: list[asyncio.Future[bool]] = []
        self._asking: asyncio.Task[None] | None = None

    async def look_up(self, request: HttpRequest) -> Entry | None:
        try:
            entry = self._entries.get(self._key(request)) if is_anonymous_read(request) else None
        except TooManyFieldsSent:  # the view meets this too, and words the refusal
            return None
        if not entry:
            return None
        self._waiting.append(caught_up := asyncio.get_running_loop().create_future())
        if not self._asking or self._asking.done():
            self._asking = asyncio.create_task(self._answer_waiting())
        return entry if await caught_up and self._is_current(entry) else None

    def store(self, request: HttpRequest, response: HttpResponseBase) -> None:
        """Keep the response, if it is small and for every anonymous visitor."""
        inputs = shared_inputs(request)
        if not (inputs and inputs.revision and isinstance(response, HttpResponse)):
            return
        body, scope = response.content, inputs.scope
        address = sum(len(request.META.get(part, "")) for part in ("PATH_INFO", "HTTP_HOST"))
        address += len(request.META["QUERY_STRING"]) if inputs.parameters else 0
        if len(body) > LARGEST_BODY or address > LONGEST_ADDRESS:
            return
        if names := inputs.parameters.union(self._parameters.get(request.path, ())):
            self._parameters[request.path] = tuple(sorted(names))
        size = len(body) + address + len(scope or ()) * _SUBJECT_BYTES + _OVERHEAD_BYTES
        expires = time.monotonic() + (SUGGESTION_SECONDS if inputs.has_suggestions else math.inf)
        entry = Entry(inputs.revision, scope, [*headers_of(response), _HIT], body, size, expires)
        self._entries[self._key(request)] = entry

    def _key(self, request: HttpRequest) -> Hashable:
        meta = request.META
        names = self._parameters.get(request.path, ())
        query = QueryDict(meta["QUERY_STRING"]) if names and meta["QUERY_STRING"] else None
        return (
            time.time() // _DAY_SECONDS,  # charts of recent days change at midnight
            scheme_of(request),
            meta.get("HTTP_HOST"),
            request.path,
            names,
            tuple((name, *query.getlist(name)) for name in names if name in query) if query else (),
            "gzip" in meta.get("HTTP_ACCEPT_ENCODING", ""),
            meta.get("HTTP_HX_REQUEST") == "true",
            meta.get("HTTP_HX_HISTORY_RESTORE_REQUEST") == "true",
        )

    async def _answer_waiting(self) -> None:
        """Waiting requests share one query, which starts only after all of them have arrived."""
        while self._waiting:
            batch, self._waiting, caught_up = self._waiting, [], False
            try:
                # On an outage the requests go to their views, which report it.
                with suppress(Error, TimeoutError):
                    await self._catch_up()
                    caught_up = True
            finally:
                for request in batch:
                    if not request.cancelled():
                        request.set_result(caught_up)

    async def _catch_up(self) -> None:
        known = self._revision
        async with asyncio.timeout(PATIENCE_SECONDS):
            self._revision, subjects = await self._changes_since(known)
        if subjects is not None and len(self._changed_at) <= REMEMBERED_CHANGES:
            self._changed_at |= subjects
            return
        self._changed_at, self._followed_since = {}, self._revision.number
        if known:
            self._entries.clear()

    def _is_current(self, entry: Entry) -> bool:
        made, now = entry.revision, self._revision
        if made == now:
            return True
        if entry.scope is None or not now or made.epoch != now.epoch:
            return False
        if time.monotonic() > entry.expires:
            return False
        last_change = max(self._changed_at.get(subject, 0) for subject in entry.scope)
        return max(self._followed_since, last_change) <= made.number < now.number


def headers_of(response: HttpResponseBase) -> Headers:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    cookies = response.cookies.values()
    return headers + [(b"Set-Cookie", cookie.OutputString().encode()) for cookie in cookies]
