"""The Content-Security-Policy. It is the same for every page, so it is written out once."""

from functools import wraps
from typing import Any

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
    # Browsers apply `form-action` to the redirect that follows a form, too.
    policy = f"{PAGES} {settings.GITHUB_URL}" if settings.GITHUB_CLIENT_ID else PAGES

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault(HEADER, policy)
        return response

    return middleware


def sandboxed(view: View) -> View:
    """For a user's file or an SVG: opened by itself, it has no script and an origin of its own."""

    @wraps(view)
    def confined(*args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(*args, **kwargs)
        response[HEADER] = SANDBOX
        return response

    return confined
