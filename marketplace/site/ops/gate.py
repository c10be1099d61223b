"""The gate of a private site. It refuses a stranger before any view looks at the catalogue."""

import secrets
from functools import cache
from typing import Any, cast

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.contrib.messages import get_messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import Resolver404, resolve, reverse
from django.utils.functional import SimpleLazyObject

from marketplace.core.base import token_proof
from marketplace.core.base.urls import is_loopback
from marketplace.site.accounts.models import Token
from marketplace.site.accounts.tokens import actor_for
from marketplace.site.api.router import ROUTERS, api
from marketplace.site.common import access, caching, links
from marketplace.site.common.http import View, is_api, is_read
from marketplace.site.common.refusals import json_error


def members_only(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not settings.PRIVATE_SITE:
            return get_response(request)
        if access.is_verified(request) or _is_member(request):
            _watch_for_personal_state(request)
            return get_response(request)
        access.mark_stranger(request)
        if _is_open(request) or (is_read(request) and access.has_valid_key(request)):
            return get_response(request)
        return _refusal(request)

    return middleware


def _is_member(request: HttpRequest) -> bool:
    if request.user.is_authenticated:
        if not get_messages(request):  # a cached page would not show them
            access.mark_verified(request)
        return True
    token = access.bearer_token(request)
    # Outside the API a token only reads: no form knows whose it is.
    if not (token and (is_read(request) or is_api(request)) and actor_for(token)):
        return False
    if access.credential_of(request) == ("token", token):
        access.mark_verified(request)
    return True


def _watch_for_personal_state(request: HttpRequest) -> None:
    """Members share a cached page unless its view reads the user. Their own go when they write."""
    user = request.user

    def read_user() -> object:
        caching.depends_on_viewer()
        return user

    if is_read(request):
        request.user = cast(Any, SimpleLazyObject(read_user))
    elif user.is_authenticated:
        request.session["last_write"] = secrets.token_hex(8)  # which changes the session's stamp


def _is_open(request: HttpRequest) -> bool:
    try:
        match = resolve(request.path_info)
    except Resolver404:
        return False
    if match.namespace == api.urls_namespace:
        return (match.url_name, request.method) in _open_operations()
    return access.is_open(match.func)


@cache
def _open_operations() -> set[tuple[str, str]]:
    """URL names and methods. The resolver sees only ninja's wrapper of an operation."""
    return {
        (api.get_operation_url_name(operation, router), method)
        for router in ROUTERS
        for path in router.path_operations.values()
        for operation in path.operations
        for method in operation.methods
        if access.is_open(operation.view_func)
    }


def _refusal(request: HttpRequest) -> HttpResponse:
    """The same for every address, whatever is or is not there."""
    is_page = "text/html" in request.headers.get("Accept", "") and not is_api(request)
    if is_page and not access.bearer_token(request):
        # After signing in, the browser asks with GET, which a form's address may not take.
        back = request.get_full_path() if is_read(request) else reverse("home")
        return redirect_to_login(back)
    site = links.absolute(request, "")
    problem = (
        "The token is wrong, expired or revoked."
        if access.bearer_token(request)
        else "This site is private."
    )
    advice = f"Log in with `sandmarket login --registry {site}`, or send a token made at {site}"
    response = json_error(
        f"{problem} {advice}{reverse('dashboard')}", 401, {"WWW-Authenticate": "Bearer"}
    )
    if "HX-Request" in request.headers:
        response["HX-Refresh"] = "true"  # loading the whole page leads to signing in
    if proof := _proof(request.headers.get(token_proof.CHALLENGE_HEADER, ""), site):
        response[token_proof.PROOF_HEADER] = proof
    return response


def _proof(challenge: str, site: str) -> str:
    """Made only for an address that no other site could have had us sign, by forging Host."""
    if not (
        token_proof.CHALLENGE.fullmatch(challenge) and (settings.SITE_URL or is_loopback(site))
    ):
        return ""
    token = Token.objects.usable().filter(digest__startswith=challenge).first()
    return token_proof.proof(token.digest, site) if token else ""
