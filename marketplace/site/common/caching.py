"""Which responses may be used again, by whom, and what each was made from.

Views say so here. The gateway keeps those responses in `response_cache.py`.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.views.decorators.http import require_safe

from marketplace.site.common.http import View, is_read
from marketplace.site.common.revision import Revision, RevisionId

# A CDN may serve a package for this long after it is blocked.
SHARED_SECONDS = 30
# Browsers ask each time, by ETag. No cache may fall back on a stale copy.
SHARED = f"public, max-age=0, s-maxage={SHARED_SECONDS}, must-revalidate"
# Without this header, a cache may keep a 404, a 410 or a redirect for as long as it likes.
UNSHARED = "private, no-cache"

_INPUTS = "sandmarket.inputs"  # in a request's META, once its response is known to be shareable


@dataclass
class Inputs:
    """What a response was made from. It is outdated when one of these changes."""

    revision: RevisionId | None = None  # from before its view ran; None if that is not public
    parameters: set[str] = field(default_factory=set)
    # Packages' handles and the like. They count only if the response is about one package.
    subjects: set[str] = field(default_factory=set)
    is_about_a_package: bool = False
    reads_catalogue: bool = False
    has_suggestions: bool = False
    is_personal: bool = False  # on a private site: for one session or token, not for all members
    may_keep: bool = True

    @property
    def scope(self) -> tuple[str, ...] | None:
        """The subjects whose changes outdate it, or None where any change does."""
        is_scoped = self.is_about_a_package and not self.reads_catalogue
        return tuple(self.subjects) if is_scoped else None


_current: ContextVar[Inputs | None] = ContextVar("inputs", default=None)


def _inputs() -> Inputs:
    return _current.get() or Inputs()  # tasks and commands call the same code


def scope_to(handle: str) -> None:
    """The current response is about this package, so other packages' changes leave it valid.

    Code that then reads other packages must call `depends_on` or `depends_on_catalogue`.
    """
    _inputs().is_about_a_package = True
    depends_on(handle)


def depends_on(*subjects: str) -> None:
    """The current response shows something of these packages, or the lack of them."""
    _inputs().subjects.update(subjects)


def depends_on_catalogue() -> None:
    """The current response shows something that a change to any package could alter."""
    _inputs().reads_catalogue = True


def depends_on_viewer() -> None:
    """The current response may differ from one member of a private site to the next."""
    _inputs().is_personal = True


@contextmanager
def suggesting() -> Iterator[None]:
    """For searching the catalogue for packages to suggest, which must be given to `depends_on`.

    A change to one of those shows at once. A better suggestion waits a few minutes, or else every
    publish would outdate every package's page.
    """
    inputs = _inputs()
    reads_catalogue = inputs.reads_catalogue
    yield
    inputs.reads_catalogue, inputs.has_suggestions = reads_catalogue, True


def current_revision() -> RevisionId:
    """A public view has read it already, and changes nothing."""
    return _inputs().revision or Revision.current()


def keep_no_copy() -> None:
    """Keep the current response out of the cache, as when it lags behind the revision."""
    _inputs().may_keep = False


class _WatchedQuery(QueryDict):
    """Notes which parameters a view reads, so that the others make no difference to the cache."""

    def __getitem__(self, key: str) -> Any:
        _inputs().parameters.add(key)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        _inputs().parameters.add(str(key))
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        # Most are absent, for which `QueryDict` raises and catches two exceptions.
        return super().get(key, default) if key in self else default

    def getlist(self, key: str, default: Any = None) -> Any:
        _inputs().parameters.add(key)
        return super().getlist(key, default)

    # A view that lists the parameters depends on all that it could ever be sent.

    def __iter__(self) -> Iterator[str]:
        keep_no_copy()
        return super().__iter__()

    def keys(self) -> Any:
        keep_no_copy()
        return super().keys()

    def lists(self) -> Any:
        keep_no_copy()
        return super().lists()


def public(view: View) -> View:
    """Mark a read-only view whose response to anonymous visitors depends on the catalogue alone."""

    @wraps(view)
    @require_safe
    def marked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # The view gets its parameters from `GET` alone, or one visitor's could reach the next.
        query, request.META["QUERY_STRING"] = request.META.get("QUERY_STRING", ""), ""
        try:
            request.GET = cast(Any, _WatchedQuery(query))
            if is_cacheable_read(request):
                _inputs().parameters.clear()  # parsing touched each of them
                # Read first: a change that lands while the view runs must outdate its response.
                _inputs().revision = Revision.current()
            return view(request, *args, **kwargs)
        finally:
            request.META["QUERY_STRING"] = query

    return marked


def public_cache(get_response: View) -> View:
    """Tells caches, our own among them, whether they may share each response."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_anonymous, inputs = _is_anonymous_read(request), Inputs()
        outside = _current.set(inputs)
        try:
            response = get_response(request)
        finally:
            _current.reset(outside)
        if settings.PRIVATE_SITE and _renews_csrf_cookie(request, response):
            inputs.is_personal = True
        elif response.cookies:
            inputs.may_keep = False
        if inputs.revision and inputs.may_keep and response.status_code == 200:
            _add_validators(response)
            request.META[_INPUTS] = inputs
            if is_anonymous:
                response.setdefault("Cache-Control", SHARED)
        if not is_anonymous:
            patch_cache_control(response, private=True)
        if response.get("Cache-Control") in (None, "private"):
            response["Cache-Control"] = UNSHARED
        return response

    return middleware


def _renews_csrf_cookie(request: HttpRequest, response: HttpResponseBase) -> bool:
    """Whether its one cookie is the one that came with the request, as on any page with a form."""
    name = settings.CSRF_COOKIE_NAME
    sent = {cookie.key: cookie.value for cookie in response.cookies.values()}
    return sent == {name: request.COOKIES.get(name)}


def _add_validators(response: HttpResponseBase) -> None:
    if isinstance(response, HttpResponse):  # and not streamed
        response["ETag"] = f'"{hashlib.sha256(response.content).hexdigest()[:32]}"'
        if response["Content-Type"].startswith("text/html"):
            patch_vary_headers(response, ["Cookie", "HX-Request"])


def shared_inputs(request: HttpRequest) -> Inputs | None:
    """What the response to this request was made from, if it may be used again."""
    return request.META.get(_INPUTS)


def is_cacheable_read(request: HttpRequest) -> bool:
    """For our own cache. No public view reads a token, but a session makes a page personal."""
    return is_read(request) and (settings.PRIVATE_SITE or not _has_session(request))


def _is_anonymous_read(request: HttpRequest) -> bool:
    """For other caches. Of a private site, they may keep only static files."""
    if settings.PRIVATE_SITE and not request.path_info.startswith(settings.STATIC_URL):
        return False
    has_token = "HTTP_AUTHORIZATION" in request.META
    return is_read(request) and not has_token and not _has_session(request)


def _has_session(request: HttpRequest) -> bool:
    return settings.SESSION_COOKIE_NAME in request.META.get("HTTP_COOKIE", "")
