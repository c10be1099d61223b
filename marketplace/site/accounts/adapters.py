"""django-allauth's adapters: this site's rules for signing up, signing in and mail."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allauth.account import app_settings
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import get_authentication_records
from allauth.account.models import EmailAddress
from allauth.account.stages import EmailVerificationStage
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from marketplace.site.accounts import company, github, mail, oidc
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.accounts.namespaces import available_name, create_namespace, is_available
from marketplace.site.common import audit, rates
from marketplace.site.common.refusals import Conflict

# Wrong passwords for one name. The first is low; the second is out of one address's reach,
# so that it cannot lock the account's owner out.
FAILURES_FROM_ONE_ADDRESS = (10, 10 * rates.MINUTE)
FAILURES_FROM_ANYWHERE = (200, rates.HOUR)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "duplicate_email": "Your account already has this address.",
        "email_password_mismatch": "That address and password do not match.",
        "enter_current_password": "That is not your current password.",
        "incorrect_password": "That is not your password.",
        "username_password_mismatch": "That username and password do not match.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGNUPS_OPEN

    def clean_username(self, username: str, shallow: bool = False) -> str:
        try:
            return available_name(username)
        except (ValueError, Conflict) as problem:
            raise ValidationError(str(problem)) from None

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        with _signing_up(request, user, getattr(form, "sociallogin", None)):
            super().save_user(request, user, form)
        return user

    def authenticate(self, request: HttpRequest, **credentials: str) -> Any:
        name = (credentials.get("username") or credentials.get("email", "")).upper()
        here = (name, rates.client_address(request))
        rates.spend("password-here", here, *FAILURES_FROM_ONE_ADDRESS)
        rates.spend("password", name, *FAILURES_FROM_ANYWHERE)
        if user := super().authenticate(request, **credentials):
            rates.refund("password-here", here)
            rates.refund("password", name)
        return user

    def login(self, request: HttpRequest, user: User) -> None:
        """Every way of signing in ends here: a password, GitHub, a mailed link, the provider."""
        if user.needs_provider and not oidc.is_callback(request):
            raise _use_the_provider(request, get_next_redirect_url(request))
        super().login(request, user)
        if user.needs_provider:
            company.renew(request, user)

    def is_safe_url(self, url: str) -> bool:
        return url_has_allowed_host_and_scheme(url, self.request.get_host())

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("dashboard")

    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.VerifyAddressStage"]

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """If sending fails, show an error in place of the page that says it was sent."""
        if not mail.send(self, template_prefix, email, context, allowance="mail"):
            raise ImmediateHttpResponse(render(self.request, "account/not_sent.html", status=503))

    def send_notification_mail(
        self,
        template_prefix: str,
        user: User,
        context: dict[str, Any] | None = None,
        email: str | None = None,
    ) -> None:
        if not email and (address := EmailAddress.objects.get_verified(user)):
            email = address.email
        if not (email and settings.EMAIL_URL):
            return
        context = {"user": user, **(context or {})}
        # Notices have their own rate limit, so that a flood of reset mails cannot block them.
        if not mail.send(self, template_prefix, email, context, allowance="notice"):
            messages.error(self.request, f"The notice to {email} could not be sent.")

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        """A verified address can only be replaced, which sends it a notice."""
        return not email_address.verified and not email_address.primary

    def is_reauthentication_required(self, *, app: str, **details: Any) -> bool:
        """Someone with no password proves who they are by signing in afresh."""
        user = self.request.user
        since = time.time() - app_settings.REAUTHENTICATION_TIMEOUT
        if user.needs_provider:
            return bool(company.authenticated_at(self.request) <= since)
        if not user.has_usable_password():
            records = get_authentication_records(self.request, user)
            return not any(r["method"] == "socialaccount" and r["at"] > since for r in records)
        return bool(super().is_reauthentication_required(app=app, **details))

    def get_reauthentication_methods(self, user: User) -> Any:
        afresh = [{"id": "afresh", "description": "Sign in again", "url": reverse("sign_in_again")}]
        by_password = super().get_reauthentication_methods(user)
        return by_password if by_password and not user.needs_provider else afresh


class VerifyAddressStage(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> Any:
        """Accounts made by a command, or before the site had mail, have nothing to verify."""
        user = self.login.user  # None for a sign-up with a taken address, which hides that
        if user and (not user.email or user.needs_provider):
            return None, True
        return super().handle()


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultSocialAccountAdapter.error_messages | {
        "company": "Only whoever runs this site can disconnect company sign-in.",
        "no_password": "Your account has no password. Set one first, or you could not sign in.",
        "no_verified_email": "Verify an email address first.",
    }

    def list_apps(
        self, request: HttpRequest, provider: str | None = None, client_id: str | None = None
    ) -> list[Any]:
        keys = {"client_id": settings.GITHUB_CLIENT_ID, "secret": settings.GITHUB_CLIENT_SECRET}
        apps = [SocialApp(provider="github", name="GitHub", **keys), oidc.app()]
        return [a for a in apps if a.client_id and provider in (None, a.provider, a.provider_id)]

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        is_connecting = sociallogin.state.get("process") == AuthProcess.CONNECT
        if sociallogin.account.provider != company.PROVIDER:
            if not is_connecting and sociallogin.user.needs_provider:
                raise _use_the_provider(request, sociallogin.state.get("next"))
        elif is_connecting:
            if isinstance(request.user, User) and request.user.verified_until:
                messages.info(request, "This account is connected to company sign-in already.")
                raise ImmediateHttpResponse(redirect("dashboard"))
        elif not sociallogin.is_existing:
            try:
                sociallogin.user = company.create_account(sociallogin.account)
            except (Conflict, IntegrityError):
                raise oidc.failure(request, "refused", "Two first sign-ins collided.") from None

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str, exception: Any, **more: Any
    ) -> None:
        if provider.sub_id != company.PROVIDER:
            return
        if isinstance(exception, OSError):
            raise oidc.failure(request, "unreachable", exception)
        said = " ".join(request.GET.get(name, "") for name in ("error", "error_description"))
        reason = exception or said.strip() or "The state is unknown, used or expired."
        raise oidc.failure(
            request, "cancelled" if error == AuthError.CANCELLED else "refused", reason
        )

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        is_company = socialaccount.provider == company.PROVIDER
        return reverse("dashboard" if is_company else "socialaccount_connections")

    def validate_disconnect(self, account: Any, accounts: Any) -> None:
        """Otherwise someone about to leave could go back to a password."""
        if account.provider == company.PROVIDER:
            raise self.validation_error("company")

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        """Only what the site uses. Without mail, an address could never be verified."""
        wanted = {"username": (data.get("username") or "").lower()}
        if settings.EMAIL_URL:
            wanted["email"] = data.get("email")
        return super().populate_user(request, sociallogin, wanted)

    def is_auto_signup_allowed(self, request: HttpRequest, sociallogin: Any) -> bool:
        """Someone whose GitHub login is not free here is asked for another name."""
        if not is_available(sociallogin.user.username):
            return False
        # allauth counts another account's unverified address as taken. Our form does not.
        typed = EmailAddress.objects.filter(verified=False)
        return not typed.filter(email__in=[a.email for a in sociallogin.email_addresses]).exists()

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        if form:  # which goes through `AccountAdapter.save_user`
            return super().save_user(request, sociallogin, form)
        with _signing_up(request, sociallogin.user, sociallogin):
            return super().save_user(request, sociallogin)


def _use_the_provider(request: HttpRequest, next_url: str | None) -> Any:
    """To raise."""
    messages.error(request, "Use company sign-in. It is the only way in to your account.")
    return ImmediateHttpResponse(redirect_to_login(next_url or reverse("dashboard")))


@contextmanager
def _signing_up(request: HttpRequest, user: User, sociallogin: Any) -> Iterator[None]:
    """Store an account together with its namespace, or neither."""
    try:
        with transaction.atomic():
            yield
            create_namespace(user.username, user, Namespace.Kind.USER)
            method = github.describe(sociallogin.account) if sociallogin else "password"
            audit.record(user, "create account", user, method)
    except (Conflict, IntegrityError):
        messages.error(request, "Someone has just taken that name. Choose another.")
        raise ImmediateHttpResponse(redirect("account_signup")) from None
