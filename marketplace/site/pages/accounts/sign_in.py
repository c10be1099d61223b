"""The pages of django-allauth that we offer, under /accounts/, each behind our rate limits."""

from functools import wraps
from typing import Any

from allauth.account import views as account
from allauth.account.adapter import get_adapter
from allauth.socialaccount import views as social
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from django.views.generic import RedirectView

from marketplace.core.base.text import escape_controls
from marketplace.site.accounts import github, oidc, sign_ups
from marketplace.site.accounts.models import User
from marketplace.site.common import rates
from marketplace.site.common.access import open_to_strangers
from marketplace.site.common.csp import may_leave_for_provider
from marketplace.site.common.http import View

# For each client IP address, which a whole office may share.
SIGN_INS_PER_HOUR = 600
SIGN_UPS_PER_HOUR = 100
CHANGES_PER_HOUR = 100


class SignInView(account.LoginView):  # type: ignore[misc]
    def post(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        _require_passwords(request)
        return super().post(request, *args, **options)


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
def sign_in_again(request: HttpRequest) -> HttpResponse:
    """Reauthentication, for an account that has no password to ask for."""
    method = get_adapter().get_reauthentication_methods(request.user)[0]
    if method["url"] != request.path:
        return redirect(method["url"])
    return render(request, "account/sign_in_again.html")


def _require_passwords(request: HttpRequest) -> None:
    if not settings.PASSWORDS or (isinstance(request.user, User) and request.user.needs_provider):
        raise PermissionDenied("Passwords are not used here. Use company sign-in.")


def _password(view: View) -> View:
    @wraps(view)
    def offered(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        _require_passwords(request)
        return view(request, **arguments)

    return _change(offered)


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


def _reset(view: View) -> View:
    return _only_with("EMAIL_URL", _password(view))


def _company(view: View, method: str) -> View:
    limited = _limited(view, "sign-in", SIGN_INS_PER_HOUR, method)
    return never_cache(_only_with("OIDC_ISSUER", may_leave_for_provider(limited)))


def _github(view: View) -> View:
    return _only_with("GITHUB_CLIENT_ID", view)


def _sign_up(view: View) -> View:
    return _limited(may_leave_for_provider(view), "sign-up", SIGN_UPS_PER_HOUR)


sign_in = _limited(may_leave_for_provider(SignInView.as_view()), "sign-in", SIGN_INS_PER_HOUR)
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
    path("password/reset/", _reset(account.password_reset), name="account_reset_password"),
    path(
        "password/reset/done/",
        _reset(account.password_reset_done),
        name="account_reset_password_done",
    ),
    path(
        "password/reset/key/done/",
        _reset(account.password_reset_from_key_done),
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[-\w]+)/$",
        _reset(account.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
    path("company/login/", _company(oidc.login, "POST"), name="company_login"),
    path(
        "company/login/callback/",
        _company(require_GET(oidc.callback), "GET"),
        name="company_callback",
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
    path("reauthenticate/", _password(account.reauthenticate), name="account_reauthenticate"),
    path("reauthenticate/again/", may_leave_for_provider(sign_in_again), name="sign_in_again"),
    path("password/change/", _password(account.password_change), name="account_change_password"),
    path("password/set/", _password(account.password_set), name="account_set_password"),
    path("email/", _mail(account.email), name="account_email"),
    path("github/", _github(social.connections), name="socialaccount_connections"),
]
