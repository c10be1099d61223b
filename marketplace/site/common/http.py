"""What views and middleware both need to know about a request."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

View = Callable[..., HttpResponseBase]


def is_api(request: HttpRequest) -> bool:
    """Whether a program is asking, which sends a token and reads JSON."""
    return request.path_info.startswith(("/api/", "/jennifer/"))


def is_read(request: HttpRequest) -> bool:
    return request.method in ("GET", "HEAD")


def body_size(request: HttpRequest) -> int:
    """Check it before reading: the gateway leaves a body that is past the limit empty."""
    return int(request.META.get("CONTENT_LENGTH") or 0)
