"""The response cache. Each process has its own, which only its event loop touches.

No response is served before the database has been asked what has changed. So a change shows in
every process at once, and there is nothing to purge. On a private site the same trip to the
database checks the request's credential, so one that has ended gets nothing more.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection, Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from cachetools import LRUCache
from django.conf import settings
from django.core.exceptions import TooManyFieldsSent
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict

from marketplace.core.base.limits import KIB, MIB
from marketplace.site.common.access import Credential, credential_of, is_verified, mark_verified
from marketplace.site.common.caching import is_cacheable_read, shared_inputs
from marketplace.site.common.proxies import scheme_of
from marketplace.site.common.revision import Changes, RevisionId

CAPACITY = 64 * MIB
LARGEST_BODY = MIB
LONGEST_ADDRESS = 4 * KIB
REMEMBERED_CHANGES = 20_000  # past this the cache starts afresh
SUGGESTION_SECONDS = 300  # see `caching.suggesting`
PATIENCE_SECONDS = 2  # for the database to say what has changed
# How long the gate's verdict on a credential holds while its stamp is the same. It is also the
# life of a member's personal pages.
ADMISSION_SECONDS = 60

_ADMISSIONS = 10_000
_ADMISSION = "sandmarket.admission"  # in a request's META
_DAY_SECONDS = 24 * 60 * 60
_OVERHEAD_BYTES = 3 * KIB  # of an entry, beside its address, scope and body
_SUBJECT_BYTES = 200
_PATHS_WITH_PARAMETERS = 2_000
_HIT = (b"Cache-Status", b"Sandmarket; hit")  # RFC 9211

Headers = list[tuple[bytes, bytes]]


class News(NamedTuple):
    """What one trip to the database brings back."""

    changes: Changes
    stamps: Mapping[Credential, Hashable | None]


AskForNews = Callable[[RevisionId | None, Collection[Credential]], Awaitable[News]]


class _Admission(NamedTuple):
    stamp: Hashable
    expires: float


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
    def __init__(self, ask: AskForNews) -> None:
        self._entries: LRUCache[Hashable, Entry] = LRUCache(CAPACITY, lambda entry: entry.size)
        # For each path, the parameters that its view has been seen to read.
        self._parameters: LRUCache[str, tuple[str, ...]] = LRUCache(_PATHS_WITH_PARAMETERS)
        self._admissions: LRUCache[Hashable, _Admission] = LRUCache(_ADMISSIONS)
        self._ask = ask
        self._revision: RevisionId | None = None
        self._changed_at: dict[str, int] = {}
        self._followed_since = 0  # `_changed_at` knows nothing of earlier revisions
        self._waiting: list[tuple[Credential | None, asyncio.Future[News | None]]] = []
        self._asking: asyncio.Task[None] | None = None

    async def look_up(self, request: HttpRequest) -> Entry | None:
        if not is_cacheable_read(request):
            return None
        try:
            key = self._key(request)
        except TooManyFieldsSent:  # the view meets this too, and words the refusal
            return None
        if settings.PRIVATE_SITE:
            return await self._look_up_for_member(request, key)
        entry = self._entries.get(key)
        return entry if entry and await self._news() and self._is_current(entry) else None

    async def _look_up_for_member(self, request: HttpRequest, key: Hashable) -> Entry | None:
        """The credential comes first, so that not even timing tells a stranger what is cached."""
        credential = credential_of(request)
        if not credential or request.path_info.startswith(settings.STATIC_URL):
            return None
        news = await self._news(credential)
        if not news or (stamp := news.stamps[credential]) is None:
            return None
        admission, now = self._admissions.get(stamp), time.monotonic()
        if not admission or now > admission.expires:
            # The stamp is read before the gate verifies, so that a change in between outdates it.
            request.META[_ADMISSION] = _Admission(stamp, now + ADMISSION_SECONDS)
            return None
        request.META[_ADMISSION] = admission
        mark_verified(request)
        entries = (self._entries.get(key), self._entries.get(_personal(key, request)))
        return next((entry for entry in entries if entry and self._is_current(entry)), None)

    def store(self, request: HttpRequest, response: HttpResponseBase) -> None:
        """Keep the response, if it is small and may be used again."""
        if settings.PRIVATE_SITE:
            if not (is_verified(request) and (admission := request.META.get(_ADMISSION))):
                return
            self._admissions[admission.stamp] = admission
        inputs = shared_inputs(request)
        if not (inputs and inputs.revision and isinstance(response, HttpResponse)):
            return
        body, scope = response.content, inputs.scope
        address = sum(len(request.META.get(part, "")) for part in ("PATH_INFO", "HTTP_HOST"))
        address += len(request.META["QUERY_STRING"]) if inputs.parameters else 0
        address += len(request.META.get("HTTP_COOKIE", "")) if inputs.is_personal else 0
        if len(body) > LARGEST_BODY or address > LONGEST_ADDRESS:
            return
        if names := inputs.parameters.union(self._parameters.get(request.path, ())):
            self._parameters[request.path] = tuple(sorted(names))
        size = len(body) + address + len(scope or ()) * _SUBJECT_BYTES + _OVERHEAD_BYTES
        expires = time.monotonic() + (SUGGESTION_SECONDS if inputs.has_suggestions else math.inf)
        entry = Entry(inputs.revision, scope, [*headers_of(response), _HIT], body, size, expires)
        key = self._key(request)
        self._entries[_personal(key, request) if inputs.is_personal else key] = entry

    def _key(self, request: HttpRequest) -> Hashable:
        meta = request.META
        names = self._parameters.get(request.path, ())
        return (
            time.time() // _DAY_SECONDS,  # charts of recent days change at midnight
            scheme_of(request),
            meta.get("HTTP_HOST"),
            request.path,
            names,
            _values_of(names, meta["QUERY_STRING"]) if names and meta["QUERY_STRING"] else (),
            # On a public site this changes Cache-Control.
            "HTTP_AUTHORIZATION" in meta and not settings.PRIVATE_SITE,
            "gzip" in meta.get("HTTP_ACCEPT_ENCODING", ""),
            meta.get("HTTP_HX_REQUEST") == "true",
            meta.get("HTTP_HX_HISTORY_RESTORE_REQUEST") == "true",
        )

    def _news(self, credential: Credential | None = None) -> Awaitable[News | None]:
        """None if the database did not answer."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((credential, answer))
        if not self._asking or self._asking.done():
            self._asking = asyncio.create_task(self._answer_waiting())
        return answer

    async def _answer_waiting(self) -> None:
        """Waiting requests share one query, which starts only after all of them have arrived."""
        while self._waiting:
            batch, self._waiting, news = self._waiting, [], None
            try:
                # On an outage the requests go to their views, which report it.
                with suppress(Error, TimeoutError):
                    news = await self._catch_up({each for each, _ in batch if each})
            finally:
                for _, answer in batch:
                    if not answer.cancelled():
                        answer.set_result(news)

    async def _catch_up(self, credentials: Collection[Credential]) -> News:
        async with asyncio.timeout(PATIENCE_SECONDS):
            news = await self._ask(self._revision, credentials)
        self._follow(news.changes)
        return news

    def _follow(self, changes: Changes) -> None:
        known, (self._revision, subjects) = self._revision, changes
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


@lru_cache(maxsize=8)  # a miss asks again, to store its response
def _values_of(names: tuple[str, ...], query_string: str) -> Hashable:
    query = QueryDict(query_string)
    return tuple((name, *query.getlist(name)) for name in names if name in query)


def _personal(key: Hashable, request: HttpRequest) -> Hashable:
    """The cookies count, since a form in the page is tied to one of them."""
    return key, request.META[_ADMISSION], request.META.get("HTTP_COOKIE")


def headers_of(response: HttpResponseBase) -> Headers:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    cookies = response.cookies.values()
    return headers + [(b"Set-Cookie", cookie.OutputString().encode()) for cookie in cookies]
