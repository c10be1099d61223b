"""What holds for every view: text arrives as UTF-8, and a refusal is answered in one way."""

import math

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin

from marketplace.site.common.rates import MINUTE, RateLimited
from marketplace.site.common.replies import View

API_PATHS = ("/api/", "/jennifer/")


def text_as_utf8(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # A charset such as UTF-7 can spell lone surrogates, which no database stores.
        if request.encoding:
            request.encoding = "utf-8"
        return get_response(request)

    return middleware


def api_apart(get_response: View) -> View:
    """Runs the API's views itself. They honour no cookie, and need none of what pages do."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        match = request.path_info.startswith(API_PATHS) and is_valid_path(request.path_info)
        if not match:
            return get_response(request)
        request.resolver_match = match
        try:
            response: HttpResponse = match.func(request, *match.args, **match.kwargs)
        except RateLimited as problem:
            response = json_refusal(str(problem), 429)
            response["Retry-After"] = problem.retry_after
        except PermissionDenied as problem:
            response = json_refusal(str(problem) or "You may not do this.", 403)
        return response

    return middleware


class RateLimitPageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, problem: Exception) -> HttpResponse | None:
        if not isinstance(problem, RateLimited):
            return None
        context = {"message": str(problem), "minutes": math.ceil(problem.retry_after / MINUTE)}
        response = render(request, "429.html", context, status=429)
        response["Retry-After"] = problem.retry_after
        return response


def json_refusal(message: str, status: int) -> JsonResponse:
    """Our clients read `detail`, and Jennifer's read `error`."""
    return JsonResponse({"detail": message, "error": message}, status=status)
