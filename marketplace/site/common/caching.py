"""The cache of anonymous responses, each valid until the catalogue's revision changes.

Each process has its own. All of them ask the database for the revision, so a change shows
everywhere at once and there is nothing to purge.
"""

import hashlib
import threading
import time
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple, cast

from cachetools import LRUCache
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response, patch_cache_control, patch_vary_headers
from django.views.decorators.http import require_safe

from marketplace.core.base.limits import KIB, MIB
from marketplace.site.common.http import View
from marketplace.site.common.revision import Revision, RevisionId

CAPACITY = 16 * MIB
LARGEST_BODY = MIB

# A CDN may serve a package for this long after it is blocked.
SHARED_SECONDS = 30
# Browsers ask each time, by ETag. No cache may fall back on a stale copy.
SHARED = f"public, max-age=0, s-maxage={SHARED_SECONDS}, must-revalidate"
# Without this header, a cache may keep a 404, a 410 or a redirect for as long as it likes.
UNSHARED = "private, no-cache"

_DAY_SECONDS = 24 * 60 * 60
_OVERHEAD_BYTES = 2 * KIB  # of a cached response, beside its body
_IS_PUBLIC = "sandmarket.is_public"  # in a request's META


class _Cached(NamedTuple):
    revision: RevisionId
    headers: dict[str, str]
    body: bytes


_cache: LRUCache[bytes, _Cached] = LRUCache(CAPACITY, lambda it: len(it.body) + _OVERHEAD_BYTES)
_lock = threading.Lock()
_may_keep = ContextVar("may_keep", default=True)


def public(view: View) -> View:
    """Mark a read-only view whose response to anonymous visitors depends on the catalogue alone."""

    @wraps(view)
    @require_safe
    def marked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        request.META[_IS_PUBLIC] = True
        if _is_anonymous_read(request):
            # Read first: a change that lands while the view runs must outdate its response.
            _revision(request)
        return view(request, *args, **kwargs)

    return marked


def keep_no_copy() -> None:
    """Keep the current response out of the cache, because it lags behind the revision."""
    _may_keep.set(False)


def public_cache(get_response: View) -> View:
    """The only place where the cache is read or filled. Middleware before it sees every hit."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        key = _key(request) if _is_anonymous_read(request) else None
        if key and (cached := _look_up(key, request)):
            return _or_not_modified(request, HttpResponse(cached.body, headers=cached.headers))

        _may_keep.set(True)
        response = get_response(request)
        if not key:
            patch_cache_control(response, private=True)
        elif _IS_PUBLIC in request.META and _is_for_anyone(response):
            _store(key, request, response)
            return _or_not_modified(request, response)
        if response.get("Cache-Control") in (None, "private"):
            response["Cache-Control"] = UNSHARED
        return response

    return middleware


def _look_up(key: bytes, request: HttpRequest) -> _Cached | None:
    with _lock:
        cached = _cache.get(key)
    return cached if cached and cached.revision == _revision(request) else None


def _store(key: bytes, request: HttpRequest, response: HttpResponseBase) -> None:
    """Give the response the headers that other caches need, and keep it if it is small."""
    response.setdefault("Cache-Control", SHARED)
    if not isinstance(response, HttpResponse):  # it is streamed
        return
    content = response.content
    response["ETag"] = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    if response["Content-Type"].startswith("text/html"):
        patch_vary_headers(response, ["Cookie", "HX-Request"])
    if len(content) <= LARGEST_BODY:
        cached = _Cached(_revision(request), dict(response.headers), content)
        with _lock:
            _cache[key] = cached


def _revision(request: HttpRequest) -> RevisionId:
    """The catalogue's revision, read once for each request."""
    if "sandmarket.revision" not in request.META:
        request.META["sandmarket.revision"] = Revision.current()
    return cast(RevisionId, request.META["sandmarket.revision"])


def _is_for_anyone(response: HttpResponseBase) -> bool:
    return response.status_code == 200 and not response.cookies and _may_keep.get()


def _or_not_modified(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """A 304, where the client already has this response."""
    if "HTTP_IF_NONE_MATCH" not in request.META:
        return response
    headed = cast(HttpResponse, response)  # only its headers are read
    return get_conditional_response(request, response.get("ETag"), None, headed) or response


def _is_anonymous_read(request: HttpRequest) -> bool:
    return (
        request.method in ("GET", "HEAD")
        and "HTTP_AUTHORIZATION" not in request.META
        and settings.SESSION_COOKIE_NAME not in request.COOKIES
    )


def _key(request: HttpRequest) -> bytes:
    meta = request.META
    parts = (
        time.time() // _DAY_SECONDS,  # charts of recent days change at midnight
        request.scheme,
        meta.get("HTTP_HOST"),
        request.path,
        meta.get("QUERY_STRING"),
        "gzip" in meta.get("HTTP_ACCEPT_ENCODING", ""),
        meta.get("HTTP_HX_REQUEST"),
        meta.get("HTTP_HX_HISTORY_RESTORE_REQUEST"),
    )
    return hashlib.sha256(ascii(parts).encode()).digest()
