"""Links that leave the page: in previews, feeds, commands and JSON."""

import shlex

from django.conf import settings
from django.http import HttpRequest


def absolute(request: HttpRequest, path: str) -> str:
    return (settings.SITE_URL or f"{request.scheme}://{request.get_host()}") + path


def install_command(request: HttpRequest, path: str) -> str:
    return shlex.join(["sandmarket", "add", absolute(request, path)])
