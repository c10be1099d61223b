"""The pages of django-allauth that we offer, under /accounts/, each behind our rate limits."""

from functools import wraps
from typing import Any

from allauth.account import views as account
from allauth.account.adapter import get_adapter
from allauth.socialaccount import views as social
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import URLPattern, path, re_path
from django.views.decorators.cache import never_cache
from django.views.generic import RedirectView

from marketplace.core.base.text import escape_controls
from marketplace.site.accounts import github, sign_ups
from marketplace.site.common import rates
from marketplace.site.common.access import open_to_strangers
from marketplace.site.common.http import View

# For each client IP address, which a whole office may share.
SIGN_INS_PER_HOUR = 600
SIGN_UPS_PER_HOUR = 100
CHANGES_PER_HOUR = 100


class SignUpView(account.SignupView):  # type: ignore[misc]
    def post(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        """The same name and password replace an unfinished sign-up, to correct its address."""
        name = escape_controls(request.POST.get("username", "").strip())  # PostgreSQL refuses NUL
        password = request.POST.get("password1")
        if earlier := sign_ups.unfinished().filter(username__iexact=name).first():
            proven = get_adapter().authenticate(request, username=name, password=password)
            if proven == earlier:
                sign_ups.discard(earlier)
        return super().post(request, *args, **options)


@never_cache
@login_required
def reauthenticate_with_github(request: HttpRequest) -> HttpResponse:
    return render(request, "account/reauthenticate_github.html")


def _limited(view: View, name: str, per_hour: int, method: str = "POST") -> View:
    @wraps(view)
    def limited(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        # Django's form views take PUT as they take POST.
        if request.method in (method, "PUT"):
            rates.spend(name, rates.client_address(request), per_hour, rates.HOUR)
        return view(request, **arguments)

    return limited


def _only_with(setting: str, view: View) -> View:
    @wraps(view)
    def offered(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not getattr(settings, setting):
            raise Http404
        return view(request, **arguments)

    return offered


def _change(view: View) -> View:
    return _limited(view, "account-change", CHANGES_PER_HOUR)


def _mail(view: View) -> View:
    return _only_with("EMAIL_URL", _change(view))


def _github(view: View) -> View:
    return _only_with("GITHUB_CLIENT_ID", view)


def _sign_up(view: View) -> View:
    return _limited(view, "sign-up", SIGN_UPS_PER_HOUR)


sign_in = _limited(account.login, "sign-in", SIGN_INS_PER_HOUR)
_github_callback = _limited(github.callback, "sign-in", SIGN_INS_PER_HOUR, "GET")

_for_anyone = [
    path("login/", sign_in, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("signup/", _sign_up(SignUpView.as_view()), name="account_signup"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path(
        "confirm-email/",
        _mail(account.email_verification_sent),
        name="account_email_verification_sent",
    ),
    re_path(
        r"^confirm-email/(?P<key>[-:\w]+)/$",
        _mail(account.confirm_email),
        name="account_confirm_email",
    ),
    path("password/reset/", _mail(account.password_reset), name="account_reset_password"),
    path(
        "password/reset/done/",
        _mail(account.password_reset_done),
        name="account_reset_password_done",
    ),
    path(
        "password/reset/key/done/",
        _mail(account.password_reset_from_key_done),
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[-\w]+)/$",
        _mail(account.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
    path("github/login/", _github(github.login), name="github_login"),
    path("github/login/callback/", _github(_github_callback), name="github_callback"),
    path("github/signup/", _github(_sign_up(social.signup)), name="socialaccount_signup"),
    path(
        "github/cancelled/", _github(social.login_cancelled), name="socialaccount_login_cancelled"
    ),
    path("github/error/", _github(social.login_error), name="socialaccount_login_error"),
]
for _route in _for_anyone:
    _route.callback = open_to_strangers(_route.callback)

urlpatterns: list[URLPattern] = [
    *_for_anyone,
    path("", RedirectView.as_view(pattern_name="dashboard"), name="accounts"),
    path("reauthenticate/", _change(account.reauthenticate), name="account_reauthenticate"),
    path(
        "reauthenticate/github/", _github(reauthenticate_with_github), name="reauthenticate_github"
    ),
    path("password/change/", _change(account.password_change), name="account_change_password"),
    path("password/set/", _change(account.password_set), name="account_set_password"),
    path("email/", _mail(account.email), name="account_email"),
    path("github/", _github(social.connections), name="socialaccount_connections"),
]
