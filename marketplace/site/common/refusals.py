"""Why a request may be refused, and the HTTP status and headers that each reason gets.

Pages, `/api/v1` and the Jennifer routes each format a refusal in their own way. All ask here first.
"""

from django.core.exceptions import PermissionDenied
from django.http import Http404, JsonResponse

from marketplace.core.base.findings import InvalidPackage


class Refusal(Exception):
    """Its message is for the visitor. Subclass the one below that fits."""

    retry_after: int | None = None  # seconds


class BadInput(Refusal):
    """The request is malformed."""


class BadToken(Refusal):
    def __init__(self) -> None:
        super().__init__("The token is missing, wrong, expired or revoked. Log in again.")


class Conflict(Refusal):
    """The request is well formed and allowed, but the present state rules it out."""


class Gone(Http404):
    """Blocked by a moderator."""


class TooLarge(Refusal):
    """The request's body is past a limit."""


class TryLater(Refusal):
    """The visitor has reached a rate limit, or the site is too busy. Sets `retry_after`."""


_STATUSES: dict[type[Exception], int] = {
    Refusal: 400,
    BadToken: 401,
    PermissionDenied: 403,
    Http404: 404,
    Conflict: 409,
    Gone: 410,
    TooLarge: 413,
    InvalidPackage: 422,
    TryLater: 429,
}
_SIZE_CODES = {
    "package-too-large",
    "too-many-files",
    "file-too-large",
    "repository-too-large",
    "quota-exceeded",
}

REFUSALS = tuple(_STATUSES)  # for `except`


def http_status(refusal: Exception) -> int:
    if isinstance(refusal, InvalidPackage) and any(f.code in _SIZE_CODES for f in refusal.findings):
        return _STATUSES[TooLarge]
    return next(_STATUSES[kind] for kind in type(refusal).__mro__ if kind in _STATUSES)


def http_headers(refusal: Exception) -> dict[str, str]:
    if isinstance(refusal, BadToken):
        return {"WWW-Authenticate": "Bearer"}
    if isinstance(refusal, Refusal) and refusal.retry_after:
        return {"Retry-After": str(refusal.retry_after)}
    return {}


def json_error(message: str, status: int, headers: dict[str, str] | None = None) -> JsonResponse:
    """Our clients read `detail`, and Jennifer's read `error`."""
    return JsonResponse({"detail": message, "error": message}, status=status, headers=headers)


def as_json(refusal: Exception) -> JsonResponse:
    message = str(refusal) or "You may not do this."  # Django's PermissionDenied may say nothing
    return json_error(message, http_status(refusal), http_headers(refusal))
