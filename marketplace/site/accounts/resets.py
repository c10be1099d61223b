"""Replacing a password without knowing it: by a mailed link, in the admin, or by a command."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction

from marketplace.site.accounts import github
from marketplace.site.accounts.models import User
from marketplace.site.common import audit


@transaction.atomic
def finish_reset(user: User, by: User | None = None) -> None:
    """Whoever knew the old password may have made tokens, or linked their own GitHub account."""
    if user.has_usable_password():
        audit.record(by, "reset password", user)
    else:
        audit.record(by, "remove sign-in method", user, "password")
    user.end_credentials(by, "password reset")
    for account in SocialAccount.objects.filter(user=user, provider="github"):
        audit.record(by, "remove sign-in method", user, github.describe(account))
        account.delete()


def no_password_notice(user: User) -> str:
    return f"{user} has no use for a password: company sign-in is the only way in."


def ended_notice(user: User) -> str:
    return f"Every session, token, terminal login and reset link of {user} has ended for good."


def reset_notice(user: User) -> str:
    return f"{ended_notice(user)} Any GitHub account is unlinked."


class ResetTokenGenerator(PasswordResetTokenGenerator):
    """Django's tokens, which also end with the account's credentials or its verified address."""

    def make_token(self, user: User) -> str:
        return _generator_for(user).make_token(user)

    def check_token(self, user: User | None, token: str | None) -> bool:
        if not user or not user.is_active or user.needs_provider:
            return False
        return _generator_for(user).check_token(user, token)


def _generator_for(user: User) -> PasswordResetTokenGenerator:
    # By the address's row, so that changing back to an old address revives no link.
    verified = EmailAddress.objects.filter(user=user, verified=True).order_by("pk")
    generator = PasswordResetTokenGenerator()
    generator.key_salt += f" {user.credentials_version} {[address.pk for address in verified]}"
    return generator
