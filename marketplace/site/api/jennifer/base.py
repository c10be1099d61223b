"""What the protocol's views share: every error is `{"error"}`, and nothing redirects."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from marketplace.core.base.text import escape_controls, quoted
from marketplace.core.decks import names
from marketplace.site.api.base import bearer
from marketplace.site.common.caching import public
from marketplace.site.common.http import View
from marketplace.site.common.refusals import REFUSALS, BadInput, BadToken, http_headers, http_status
from marketplace.site.common.turns import Busy
from marketplace.site.search.query import BadQuery


def answering(*methods: str) -> Callable[[View], View]:
    """Allow only these methods, and answer a refusal as the protocol says."""

    def decorate(view: View) -> View:
        @wraps(view)
        @csrf_exempt  # only a bearer token is ever honoured, never a cookie
        def answer(request: HttpRequest, **parts: Any) -> HttpResponseBase:
            if request.method not in methods:
                return error(405, f"Use {methods[0]} here.", {"Allow": ", ".join(methods)})
            try:
                return view(request, **parts)
            except BadQuery as problem:
                return error(400, str(problem))
            except REFUSALS as refusal:
                # The protocol keeps 429 for a caller's own rate limit.
                status = 503 if isinstance(refusal, Busy) else http_status(refusal)
                return error(status, str(refusal), http_headers(refusal))

        return answer

    return decorate


def read(view: View) -> View:
    return answering("GET", "HEAD")(public(view))


def write(view: View) -> View:
    """The view gets the token's `Actor` after the request."""

    @wraps(view)
    def authenticated(request: HttpRequest) -> HttpResponseBase:
        if actor := bearer(request):
            return view(request, actor)
        raise BadToken

    return answering("POST")(authenticated)


def error(
    status: int, message: str, headers: dict[str, str] | None = None, **fields: object
) -> HttpResponse:
    reply = {"error": escape_controls(message), **fields}
    return JsonResponse(reply, status=status, headers=headers)


def checked(text: str, problem_with: Callable[[str], str | None]) -> str:
    if problem := problem_with(text):
        raise BadInput(f"{quoted(text)} {problem}.")
    return text


def deck_name(text: str) -> str:
    return names.fold(checked(text, names.name_problem))
