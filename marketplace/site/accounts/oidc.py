"""Company sign-in's protocol: allauth's OpenID Connect provider, with the checks that it lacks.

allauth ties `state` to the browser and uses it once, and does PKCE. It does not check the ID
token's signature, send a nonce, compare the issuer with the configured one, or even require an ID
token, and it takes the subject from the userinfo endpoint without comparing the two.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

import jwt
from allauth.account import app_settings
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView, OAuth2LoginView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import get_random_string, salted_hmac

from marketplace.core.base.text import escape_controls, shortened
from marketplace.site.accounts import company, issuers
from marketplace.site.accounts.sign_in_settings import GOOGLE
from marketplace.site.common import links

ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_STATUSES = {"cancelled": 200, "refused": 401, "outsider": 403, "unreachable": 503}

logger = logging.getLogger(__name__)


def app() -> SocialApp:
    return SocialApp(
        provider=OpenIDConnectProvider.id,
        provider_id=company.PROVIDER,
        name="Company sign-in",
        client_id=settings.OIDC_CLIENT_ID,
        secret=settings.OIDC_CLIENT_SECRET,
    )


def failure(request: HttpRequest, kind: str, reason: object) -> Exception:
    """To raise. The visitor gets a page for this kind of failure, and the log gets the reason."""
    logger.warning("Company sign-in, %s: %s", kind, escape_controls(shortened(str(reason), 500)))
    page = render(request, "socialaccount/company_failed.html", {"kind": kind})
    page.status_code = _STATUSES[kind]
    return ImmediateHttpResponse(page)  # type: ignore[no-any-return]


def is_callback(request: HttpRequest) -> bool:
    """Whether a sign-in during this request is one that the provider has vouched for."""
    return bool(request.resolver_match and request.resolver_match.url_name == "company_callback")


class Endpoints(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, request: HttpRequest, provider_id: str = company.PROVIDER) -> None:
        super().__init__(request, provider_id)

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        """Read afresh each time, so that nobody is sent to a provider that is down."""
        with self._asking():
            configuration = issuers.discover(settings.OIDC_ISSUER)
            for name in ("authorization_endpoint", "token_endpoint"):
                issuers.endpoint(configuration, name)
        return configuration

    @property
    def basic_auth(self) -> bool:
        """The standard's default, for a provider that lists no methods, is HTTP Basic."""
        methods = self.openid_config.get("token_endpoint_auth_methods_supported") or []
        return "client_secret_post" not in methods

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return links.absolute(request, reverse("company_callback"))

    def parse_token(self, data: dict[str, Any]) -> None:
        """Keep no access token: nothing here acts at the provider for anyone."""

    def complete_login(self, request: HttpRequest, app: SocialApp, token: None, **more: Any) -> Any:
        reply = more["response"]
        with self._asking():
            claims = self._id_token(str(reply.get("id_token")))
            if "email" not in claims and "userinfo_endpoint" in self.openid_config:
                claims = self._profile(reply["access_token"], claims["sub"]) | claims
        if settings.OIDC_DOMAINS and _domain(claims) not in settings.OIDC_DOMAINS:
            raise failure(request, "outsider", f"{_domain(claims)!r} is not in OIDC_DOMAINS.")
        return self.get_provider().sociallogin_from_response(request, claims)

    def _id_token(self, token: str) -> dict[str, Any]:
        client_id = settings.OIDC_CLIENT_ID
        try:
            claims = issuers.fetch_keys(self.openid_config).verify(token, client_id, ALGORITHMS)
        except jwt.InvalidTokenError as problem:
            raise OAuth2Error(f"The ID token: {problem}") from None
        is_only_ours = claims["aud"] in (client_id, [client_id])
        if claims.get("azp", client_id if is_only_ours else None) != client_id:
            raise OAuth2Error("The ID token was issued to another client.")
        if claims.get("nonce") != _nonce(self.request.GET["state"]):
            raise OAuth2Error("The ID token has another sign-in's nonce.")
        if not claims.get("sub"):
            raise OAuth2Error("The ID token has no subject.")
        return claims

    def _profile(self, access_token: str, subject: str) -> dict[str, Any]:
        """Some providers keep names and addresses out of the ID token."""
        url = issuers.endpoint(self.openid_config, "userinfo_endpoint")
        profile = issuers.read_json(url, {"Authorization": f"Bearer {access_token}"})
        if profile.get("sub") != subject:
            raise OAuth2Error("The userinfo endpoint describes someone else.")
        return profile

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except issuers.Unreachable as problem:
            raise failure(self.request, "unreachable", problem) from None


class Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = Endpoints
    pkce_enabled_default = True
    supports_token_authentication = False

    def get_login_url(self, request: HttpRequest, **query: str) -> str:
        return reverse("company_login") + (f"?{urlencode(query)}" if query else "")

    def get_redirect_from_request_kwargs(self, request: HttpRequest) -> dict[str, Any]:
        """Unlike allauth's, these let no link choose the scope or the request's parameters."""
        state = get_random_string(32)
        parameters: dict[str, Any] = {"nonce": _nonce(state)}
        if request.GET.get("action") == "reauthenticate":
            parameters["max_age"] = app_settings.REAUTHENTICATION_TIMEOUT // 5
        ours = {"state_id": state, "auth_params": parameters, "scope": self.get_default_scope()}
        return {**super().get_redirect_from_request_kwargs(request), **ours}

    def extract_uid(self, claims: dict[str, Any]) -> str:
        return company.uid_of(claims["sub"])

    def extract_extra_data(self, claims: dict[str, Any]) -> dict[str, Any]:
        return company.details_of(claims)

    def extract_common_fields(self, claims: dict[str, Any]) -> dict[str, Any]:
        return {}  # `company.create_account` chooses the name and the address

    def extract_email_addresses(self, claims: dict[str, Any]) -> list[Any]:
        return []


def _nonce(state: str) -> str:
    """A state works once, in one browser. So then does an ID token with this nonce."""
    return salted_hmac("company sign-in nonce", state, algorithm="sha256").hexdigest()


def _domain(claims: dict[str, Any]) -> str:
    # A personal Google account can have a work address, and keeps it after its owner leaves.
    if urlsplit(settings.OIDC_ISSUER).hostname == GOOGLE:
        return str(claims.get("hd", "")).lower()
    return company.verified_address(claims).rpartition("@")[2]


login = OAuth2LoginView.adapter_view(Endpoints)
callback = OAuth2CallbackView.adapter_view(Endpoints)
