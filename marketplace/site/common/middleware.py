"""Small middleware that every request passes: charset, cookies and refusals."""

import math
from contextvars import ContextVar
from typing import NoReturn

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from marketplace.site.common.http import View, is_api
from marketplace.site.common.rates import MINUTE
from marketplace.site.common.refusals import (
    REFUSALS,
    Refusal,
    TryLater,
    as_json,
    http_headers,
    http_status,
)

_after_browsers_only: ContextVar[View] = ContextVar("after_browsers_only")


def text_as_utf8(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # A charset such as UTF-7 can spell lone surrogates, which no database stores.
        if request.encoding:
            request.encoding = "utf-8"
        return get_response(request)

    return middleware


def browsers_only(get_response: View) -> View:
    """The API skips the middleware from here to `end_browsers_only`, such as the session's.

    It knows a caller by token alone, so another site's page cannot act through it.
    """
    after_the_end = _after_browsers_only.get()

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not is_api(request):
            return get_response(request)
        request.COOKIES, request.user = {}, AnonymousUser()
        return after_the_end(request)

    return middleware


def end_browsers_only(get_response: View) -> NoReturn:
    """Django builds the chain from its end, so this runs before `browsers_only`."""
    _after_browsers_only.set(get_response)
    raise MiddlewareNotUsed


class RefusalMiddleware(MiddlewareMixin):
    """Answers a refusal that its view did not catch. Django renders the 403 and 404 pages."""

    def process_exception(self, request: HttpRequest, problem: Exception) -> HttpResponse | None:
        if is_api(request) and isinstance(problem, REFUSALS):
            return as_json(problem)
        if not isinstance(problem, Refusal):
            return None
        status = http_status(problem)
        minutes = math.ceil((problem.retry_after or 0) / MINUTE)
        context = {"message": str(problem), "status": status, "minutes": minutes}
        template = "429.html" if isinstance(problem, TryLater) else "refused.html"
        response = render(request, template, context, status=status)
        for name, value in http_headers(problem).items():
            response[name] = value
        return response
