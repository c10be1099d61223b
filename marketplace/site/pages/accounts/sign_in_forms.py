"""django-allauth's forms, in our words."""

from typing import Any

from allauth.account import forms as account
from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from allauth.account.utils import has_verified_email
from allauth.socialaccount import forms as social
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest

from marketplace.site.accounts.models import NAMESPACE_CHARACTERS, User
from marketplace.site.accounts.resets import finish_reset
from marketplace.site.common import audit

HELP = {
    "username": "Letters, digits and hyphens. You will publish under it, and it cannot be changed.",
    "password1": "At least 8 characters, and not a common one.",
}
LABELS = {"New Password": "New password", "New Password (again)": "New password, again"}
LABELS |= {"Current Password": "Current password", "Password (again)": "Password, again"}


class PlainLabels:
    """Replaces allauth's placeholders and help texts with our labels and hints."""

    fields: dict[str, Any]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""
        if not settings.EMAIL_URL:
            self.fields.pop("email", None)  # allauth's GitHub form insists on being given one
        for name, field in self.fields.items():
            field.label = LABELS.get(field.label, field.label)
            field.help_text = HELP.get(name, "")
            field.widget.attrs.pop("placeholder", None)
            if name in ("login", "username"):
                field.widget.attrs |= {"autocapitalize": "none", "spellcheck": "false"}
        if "username" in self.fields:
            self.fields["username"].widget.attrs["maxlength"] = NAMESPACE_CHARACTERS


class SignIn(PlainLabels, account.LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.fields["login"].label != "Username":
            self.fields["login"].label = "Username or email"


class SignUp(PlainLabels, account.SignupForm):  # type: ignore[misc]
    def validate_unique_email(self, value: str) -> Any:
        """Anyone can type a stranger's address, so only a verified one counts as taken."""
        return super().validate_unique_email(value) if _is_verified(value) else value


class GitHubSignUp(PlainLabels, social.SignupForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial.pop("username", None)  # their GitHub login, which is usually why we ask

    def validate_unique_email(self, value: str) -> Any:
        return super().validate_unique_email(value) if _is_verified(value) else value


class ChangePassword(PlainLabels, account.ChangePasswordForm):  # type: ignore[misc]
    @transaction.atomic
    def save(self) -> None:
        super().save()
        audit.record(self.user, "change password", self.user)


class SetPassword(PlainLabels, account.SetPasswordForm):  # type: ignore[misc]
    @transaction.atomic
    def save(self) -> None:
        super().save()
        audit.record(self.user, "add sign-in method", self.user, "password")


class ResetPassword(PlainLabels, account.ResetPasswordKeyForm):  # type: ignore[misc]
    @transaction.atomic
    def save(self) -> None:
        super().save()
        finish_reset(self.user, by=self.user)


class RequestReset(PlainLabels, account.ResetPasswordForm):  # type: ignore[misc]
    users: list[User]

    def clean_email(self) -> str:
        """allauth falls back on unverified addresses, which may be a stranger's."""
        email: str = super().clean_email()
        self.users = [
            user
            for user in self.users
            if has_verified_email(user, email) and not user.needs_provider
        ]
        return email


class Reauthenticate(PlainLabels, account.ReauthenticateForm):  # type: ignore[misc]
    pass


class ChangeAddress(PlainLabels, account.AddEmailForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["email"].label = "New address"

    def save(self, request: HttpRequest) -> Any:
        """Warn the old address now, while the change can be stopped. allauth mails it after."""
        change = {"to_email": self.cleaned_data["email"]}
        get_adapter().send_notification_mail("account/email/email_changing", self.user, change)
        return super().save(request)


def _is_verified(email: str) -> bool:
    return bool(EmailAddress.objects.is_verified(email))
