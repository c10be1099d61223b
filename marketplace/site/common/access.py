"""The terms of a private site: open routes, credentials, and addresses that stand in for one.

A route that says nothing is for members alone. `site/ops/gate.py` enforces that.
"""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple, TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from marketplace.site.common.http import is_api

AnyView = TypeVar("AnyView", bound=Callable[..., Any])

# In a request's META.
_VERIFIED = "sandmarket.verified"
_STRANGER = "sandmarket.stranger"


def open_to_strangers(view: AnyView) -> AnyView:
    """Mark a view or an API operation that answers anyone, even on a private site.

    It must say nothing of the catalogue, not even whether a package exists.
    """
    view.is_open_to_strangers = True  # type: ignore[attr-defined]
    return view


def is_open(view: Callable[..., Any]) -> bool:
    return getattr(view, "is_open_to_strangers", False)


class Credential(NamedTuple):
    kind: Literal["session", "token"]
    secret: str


def credential_of(request: HttpRequest) -> Credential | None:
    """What a request says that it is, unverified. The API never honours a cookie."""
    if not is_api(request) and (key := request.COOKIES.get(settings.SESSION_COOKIE_NAME)):
        return Credential("session", key)
    token = bearer_token(request)
    return Credential("token", token) if token else None


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = str(request.META.get("HTTP_AUTHORIZATION", "")).partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def mark_verified(request: HttpRequest) -> None:
    """The request's `credential_of` is a member's, whom the response cache may answer."""
    request.META[_VERIFIED] = True


def is_verified(request: HttpRequest) -> bool:
    return _VERIFIED in request.META


def mark_stranger(request: HttpRequest) -> None:
    request.META[_STRANGER] = True


def context(request: HttpRequest) -> dict[str, bool]:
    """Lets a page choose its header without reading the user, which would make it personal."""
    is_stranger = _STRANGER in request.META
    return {"is_stranger": is_stranger, "is_member": settings.PRIVATE_SITE and not is_stranger}


def shareable(path: str) -> str:
    """For a program that cannot log in: an address that reads this one path until tomorrow ends.

    It changes only at midnight, as cached pages do.
    """
    return f"{path}?key={_key(path, timezone.now().date())}" if settings.PRIVATE_SITE else path


def has_valid_key(request: HttpRequest) -> bool:
    today, query = timezone.now().date(), request.META.get("QUERY_STRING", "")
    days = (today, today - timedelta(days=1))
    return any(constant_time_compare(query, f"key={_key(request.path, day)}") for day in days)


def _key(path: str, day: date) -> str:
    return salted_hmac("shareable address", f"{day} {path}", algorithm="sha256").hexdigest()[:32]
