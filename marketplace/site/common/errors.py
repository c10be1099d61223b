"""Error pages that say what happened and offer a next step."""

import sys

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from marketplace.core.base import limits
from marketplace.site.common.http import is_api
from marketplace.site.common.outages import Outage, outage_of
from marketplace.site.common.refusals import json_error

RETRY_SECONDS = 5
RETRY_SECONDS_WHEN_FULL = 300


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Rendered without the request, whose Host may be what is wrong."""
    if is_api(request):
        return json_error("The request is malformed, too large, or for an unknown host.", 400)
    context = {"unknown_host": isinstance(exception, DisallowedHost)}
    return HttpResponse(render_to_string("400.html", context), status=400)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, from whichever view or middleware."""
    outage = outage_of(sys.exception())
    if not outage:
        return _failure(request, "500.html", "Something went wrong on our side.", 500)
    is_full = outage is Outage.DISK
    advice = "Tell whoever runs it." if is_full else "Try again in a moment."
    response = _failure(request, "503.html", f"{outage.value} {advice}", 507 if is_full else 503)
    response["Retry-After"] = RETRY_SECONDS_WHEN_FULL if is_full else RETRY_SECONDS
    return response


def request_timeout(request: HttpRequest) -> HttpResponse:
    message = f"The request did not arrive whole within {limits.REQUEST_SECONDS // 60} minutes."
    return _failure(request, "503.html", message, 408)


def _failure(request: HttpRequest, template: str, message: str, status: int) -> HttpResponse:
    """Rendered without the request, whose user would be read from the database."""
    if is_api(request):
        return json_error(message, status)
    page = render_to_string(template, {"message": message, "status": status})
    return HttpResponse(page, status=status)
