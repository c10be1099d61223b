"""Logging in from a command line. Jennifer's `jvc` uses the same three operations."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Router
from pydantic import BaseModel

from marketplace.core.base.wire import (
    DeviceCodes,
    Identity,
    LoginGranted,
    LoginPending,
    LoginRefused,
    TokenInfo,
)
from marketplace.site.accounts import devices, logins
from marketplace.site.accounts.models import Token
from marketplace.site.api.base import (
    AuthorisedRequest,
    BadBody,
    Body,
    any_bearer,
    bearer,
    json_reply,
    read_body,
)
from marketplace.site.common import links, rates
from marketplace.site.common.access import open_to_strangers
from marketplace.site.common.refusals import json_error

DEVICE_CODES_PER_HOUR = 300  # for one address, which may be a whole office

router = Router(tags=["accounts"])


class DeviceBody(BaseModel):
    name: str = ""


class PollBody(BaseModel):
    deviceCode: str = ""


class RefreshBody(BaseModel):
    refreshToken: str = ""


def _read(request: HttpRequest, shape: type[Body]) -> Body:
    """The protocol has no 422, and allows an empty body, so an unreadable one counts as empty."""
    try:
        return read_body(request, shape)
    except BadBody:
        return shape()


def _takes(shape: type[BaseModel]) -> dict[str, Any]:
    return {"requestBody": {"content": {"application/json": {"schema": shape.model_json_schema()}}}}


@router.post(
    "/auth/device", response={200: DeviceCodes, 429: LoginRefused}, openapi_extra=_takes(DeviceBody)
)
@open_to_strangers
def start_login(request: HttpRequest) -> DeviceCodes:
    """Get a code for the user to approve in a browser. `name` labels the login."""
    rates.spend("device-code", rates.client_address(request), DEVICE_CODES_PER_HOUR, rates.HOUR)
    client = "jvc" if request.headers.get("User-Agent", "").startswith("jvc/") else "Command line"
    device_code, user_code = devices.begin(_read(request, DeviceBody).name.strip() or client)
    page = links.absolute(request, reverse("device"))
    return DeviceCodes(
        deviceCode=device_code,
        userCode=user_code,
        verificationUri=page,
        verificationUriComplete=f"{page}?code={user_code}",
        expiresIn=int(devices.LIFETIME.total_seconds()),
        interval=devices.INTERVAL.seconds,
    )


@router.post(
    "/auth/token",
    response={200: LoginGranted, 202: LoginPending, frozenset({400, 403, 410, 429}): LoginRefused},
    openapi_extra=_takes(PollBody),
)
@open_to_strangers
def poll_login(request: HttpRequest) -> HttpResponse:
    """202 while the code waits; 403 if it was denied; 410 once expired; 429 if asked too often."""
    outcome = devices.poll(_read(request, PollBody).deviceCode)
    if isinstance(outcome, logins.Login):
        return _granted(outcome)
    status, message = outcome.value
    if outcome is devices.NoLogin.PENDING:
        return json_reply(LoginPending(), status=status)
    response = json_error(message, status)
    if outcome is devices.NoLogin.TOO_FAST:
        response["Retry-After"] = devices.INTERVAL.seconds
    return response


@router.post(
    "/auth/refresh",
    response={200: LoginGranted, 401: LoginRefused},
    openapi_extra=_takes(RefreshBody),
)
@open_to_strangers
def refresh_login(request: HttpRequest) -> HttpResponse:
    """Exchange a refresh token, once, for a new token and a new refresh token."""
    login = logins.renew_login(_read(request, RefreshBody).refreshToken)
    return _granted(login) if login else json_error("This login has ended. Log in again.", 401)


@router.get("/auth/whoami", auth=bearer, response={200: Identity, 401: LoginRefused})
def whoami(request: AuthorisedRequest) -> Identity:
    """Whose token this is. `limit` and `expiresAt` are empty where it has none."""
    user, token = request.auth.user, _token(request)
    expiry = token.works_until.isoformat(timespec="seconds") if token.works_until else ""
    return Identity(
        login=user.username,
        accountId=user.pk,
        namespaces=list(user.namespaces.order_by("name").values_list("name", flat=True)),
        token=TokenInfo(
            name=token.name, limit=token.limit, expiresAt=expiry, readOnly=token.read_only
        ),
    )


@router.post("/auth/logout", auth=any_bearer, response={204: None, 401: LoginRefused})
def logout(request: AuthorisedRequest) -> HttpResponse:
    """Revoke the token that this request carries, even a read-only one."""
    Token.objects.filter(pk=_token(request).pk).revoke(request.auth.user, "logged out")
    return HttpResponse(status=204)


def _token(request: AuthorisedRequest) -> Token:
    assert request.auth.token is not None
    return request.auth.token


def _granted(login: logins.Login) -> HttpResponse:
    granted = LoginGranted(
        token=login.token,
        expiresIn=login.seconds,
        refreshToken=login.refresh_token,
        login=login.user.username,
        subject=str(login.user.pk),
        accountId=login.user.pk,
        orgs=[],  # the protocol means a forge's organisations, which grant nothing here
    )
    return json_reply(granted, headers={"Cache-Control": "no-store"})
