"""Paths, and links that leave the page: in previews, feeds, commands and JSON."""

import shlex
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

_ORIGIN = "sandmarket.origin"  # in a request's META


@lru_cache(maxsize=4096)  # a page links the same few addresses many times over
def path_to(name: str, *arguments: str) -> str:
    """The path of a named URL."""
    return reverse(name, args=arguments)


def absolute(request: HttpRequest, path: str) -> str:
    if _ORIGIN not in request.META:  # `get_host` validates the host each time
        request.META[_ORIGIN] = settings.SITE_URL or f"{request.scheme}://{request.get_host()}"
    return f"{request.META[_ORIGIN]}{path}"


def install_command(request: HttpRequest, path: str) -> str:
    return add_command(absolute(request, path))


def add_command(spec: str) -> str:
    return shlex.join(["sandmarket", "add", spec])
