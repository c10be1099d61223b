"""Anonymous responses, kept for as long as the catalogue's revision stands.

Each process has its own copy. All of them ask the database for the revision, so a change
shows everywhere at once and there is nothing to purge.
"""

import hashlib
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast

from cachetools import LRUCache
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response, patch_cache_control, patch_vary_headers
from django.views.decorators.http import require_safe

from marketplace.core.base.limits import KIB, MIB
from marketplace.site.common.proxies import scheme_of
from marketplace.site.common.replies import Reply, View
from marketplace.site.common.revision import Reading, Revision

CAPACITY = 16 * MIB
LARGEST_BODY = MIB

# A blocked package outlives its blocking by this long in a CDN, with nothing to purge.
SHARED_SECONDS = 30
# Browsers ask each time, by ETag. No cache may fall back on a stale copy.
SHARED = f"public, max-age=0, s-maxage={SHARED_SECONDS}, must-revalidate"
# Left unsaid, a 404, a 410 or a redirect is kept for as long as a cache likes.
UNSHARED = "private, no-cache"

_DAY_SECONDS = 24 * 60 * 60
_ENTRY_BYTES = 2 * KIB  # beside its body
# What a request's META carries from one step to the next.
_KEY, _REVISION, _IS_PUBLIC = "sandmarket.key", "sandmarket.revision", "sandmarket.is_public"


@dataclass(frozen=True, slots=True)
class Entry:
    revision: Reading
    reply: Reply

    def reply_to(self, request: HttpRequest) -> Reply:
        if "HTTP_IF_NONE_MATCH" not in request.META:
            return self.reply
        return Reply.of(_unless_known(request, self.reply.response()))


_entries: LRUCache[bytes, Entry] = LRUCache(CAPACITY, lambda it: len(it.reply.body) + _ENTRY_BYTES)
_lock = threading.Lock()
_may_keep = ContextVar("may_keep", default=True)


def public(view: View) -> View:
    """Mark a read-only view whose answer to a stranger depends on the catalogue alone."""

    @wraps(view)
    @require_safe
    def marked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        request.META[_IS_PUBLIC] = True
        # Read first: a change that lands while the view runs must outdate its answer.
        if _key(request) and not request.META.get(_REVISION):
            request.META[_REVISION] = Revision.current()
        return view(request, *args, **kwargs)

    return marked


def keep_no_copy() -> None:
    """The response being made lags behind the revision, so it must not be kept under it."""
    _may_keep.set(False)


def entry_for(request: HttpRequest) -> Entry | None:
    """It may be of any revision."""
    with _lock:
        return _entries.get(_key(request))


def assume_revision(request: HttpRequest, earlier: Reading | None) -> None:
    """Spare the view a query. An answer that is kept under an outdated revision is never served."""
    request.META[_REVISION] = earlier


def public_cache(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if entry := entry_for(request):
            request.META[_REVISION] = Revision.current()
            if entry.revision == request.META[_REVISION]:
                return _unless_known(request, entry.reply.response())

        _may_keep.set(True)
        response = get_response(request)
        if not _key(request):
            patch_cache_control(response, private=True)
        elif _IS_PUBLIC in request.META and _is_for_anyone(response):
            return _unless_known(request, _shared(request, response))
        if response.get("Cache-Control") in (None, "private"):
            response["Cache-Control"] = UNSHARED
        return response

    return middleware


def _is_for_anyone(response: HttpResponseBase) -> bool:
    return response.status_code == 200 and not response.cookies and _may_keep.get()


def _shared(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    response.setdefault("Cache-Control", SHARED)
    if not isinstance(response, HttpResponse):  # it is streamed
        return response
    content = response.content
    response["ETag"] = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    if response["Content-Type"].startswith("text/html"):
        patch_vary_headers(response, ["Cookie", "HX-Request"])
    if len(content) <= LARGEST_BODY:
        entry = Entry(request.META[_REVISION], Reply.of(response))
        with _lock:
            _entries[_key(request)] = entry
    return response


def _unless_known(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """A 304, where the visitor has this very response."""
    if "HTTP_IF_NONE_MATCH" not in request.META:
        return response
    headed = cast(HttpResponse, response)  # only its headers are read
    return get_conditional_response(request, response.get("ETag"), None, headed) or response


def _key(request: HttpRequest) -> bytes:
    """Empty, unless the request is a stranger's and only reads."""
    if _KEY not in request.META:
        request.META[_KEY] = _digest(request) if _is_anonymous_read(request) else b""
    key: bytes = request.META[_KEY]
    return key


def _is_anonymous_read(request: HttpRequest) -> bool:
    return (
        request.method in ("GET", "HEAD")
        and "HTTP_AUTHORIZATION" not in request.META
        and settings.SESSION_COOKIE_NAME not in request.COOKIES
    )


def _digest(request: HttpRequest) -> bytes:
    meta = request.META
    parts = (
        time.time() // _DAY_SECONDS,  # a chart of the last days moves on at midnight
        scheme_of(request),
        meta.get("HTTP_HOST"),
        request.path,
        meta.get("QUERY_STRING"),
        "gzip" in meta.get("HTTP_ACCEPT_ENCODING", ""),
        meta.get("HTTP_HX_REQUEST"),
        meta.get("HTTP_HX_HISTORY_RESTORE_REQUEST"),
    )
    return hashlib.sha256(ascii(parts).encode()).digest()
