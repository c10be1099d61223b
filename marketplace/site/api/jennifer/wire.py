"""The protocol's ground rules: JSON both ways, every error as `{"error"}`, and no redirects."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from pydantic import BaseModel, ValidationError

from marketplace.core.base import limits
from marketplace.core.base.text import escape_controls, quoted
from marketplace.core.decks import names
from marketplace.site.accounts.namespaces import Conflict
from marketplace.site.api.auth import BAD_TOKEN, bearer
from marketplace.site.catalog.lookup import Gone
from marketplace.site.common.bodies import body_size
from marketplace.site.common.caching import public
from marketplace.site.common.rates import RateLimited
from marketplace.site.common.replies import View
from marketplace.site.publishing.pipeline import VersionExists
from marketplace.site.publishing.repositories import Busy
from marketplace.site.search.query import BadQuery

BASE_PATH = "/jennifer/v1"
BODY_BYTES = 64 * limits.KIB

Body = TypeVar("Body", bound=BaseModel)

# The first that fits decides.
_STATUSES: dict[type[Exception], int] = {
    BadQuery: 400,
    PermissionDenied: 403,
    Gone: 410,
    Http404: 404,
    Conflict: 409,
    VersionExists: 409,
    RateLimited: 429,
    Busy: 503,
}


class Refusal(Exception):
    def __init__(self, status: int, message: str, **fields: object) -> None:
        super().__init__(message)
        self.status, self.fields = status, fields


def answering(*methods: str) -> Callable[[View], View]:
    """Takes only these methods, and puts whatever is refused in the protocol's words."""

    def decorate(view: View) -> View:
        @wraps(view)
        @csrf_exempt  # only a bearer token is ever honoured, never a cookie
        def answer(request: HttpRequest, **parts: Any) -> HttpResponseBase:
            if request.method not in methods:
                return error(405, f"Use {methods[0]} here.", {"Allow": ", ".join(methods)})
            try:
                return view(request, **parts)
            except Refusal as refusal:
                reply = {"error": escape_controls(str(refusal)), **refusal.fields}
                return JsonResponse(reply, status=refusal.status)
            except tuple(_STATUSES) as problem:
                status = next(s for kind, s in _STATUSES.items() if isinstance(problem, kind))
                wait = getattr(problem, "retry_after", None)
                return error(status, str(problem), {"Retry-After": wait} if wait else None)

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
        return error(401, BAD_TOKEN, {"WWW-Authenticate": "Bearer"})

    return answering("POST")(authenticated)


def error(status: int, message: str, headers: dict[str, Any] | None = None) -> HttpResponse:
    return JsonResponse({"error": escape_controls(message)}, status=status, headers=headers)


def body_of(request: HttpRequest, shape: type[Body]) -> Body:
    if body_size(request) > BODY_BYTES:
        raise Refusal(413, f"The request is over the limit of {BODY_BYTES // limits.KIB} KiB.")
    try:
        return shape.model_validate_json(request.body.decode("utf-8-sig", errors="replace"))
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        raise Refusal(400, f"{(*problem['loc'], 'body')[0]}: {problem['msg']}.") from None


def checked(text: str, problem_with: Callable[[str], str | None]) -> str:
    if problem := problem_with(text):
        raise Refusal(400, f"{quoted(text)} {problem}.")
    return text


def deck_name(text: str) -> str:
    return names.fold(checked(text, names.name_problem))
