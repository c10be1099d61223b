"""The Content-Security-Policy. It is the same for nearly every page, so it is written out once."""

from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from marketplace.site.common.http import View

HEADER = "Content-Security-Policy"
PAGES = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
SANDBOX = "default-src 'none'; style-src 'unsafe-inline'; sandbox"


def content_security_policy(get_response: View) -> View:
    policy = _for_pages()

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault(HEADER, policy)
        return response

    return middleware


def _for_pages() -> str:
    # Browsers apply `form-action` to the redirects that follow a form, too.
    return f"{PAGES} {settings.GITHUB_URL}" if settings.GITHUB_CLIENT_ID else PAGES


def may_leave_for_provider(view: View) -> View:
    """For a page with the company sign-in button. A provider may pass people on to any host."""

    @wraps(view)
    def widened(*args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(*args, **kwargs)
        if settings.OIDC_ISSUER:
            issuer = urlsplit(settings.OIDC_ISSUER)
            response[HEADER] = f"{_for_pages()} https: {issuer.scheme}://{issuer.netloc}"
        return response

    return widened


def sandboxed(view: View) -> View:
    """For a user's file or an SVG: opened by itself, it has no script and an origin of its own."""

    @wraps(view)
    def confined(*args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(*args, **kwargs)
        response[HEADER] = SANDBOX
        return response

    return confined
