"""Replacing a password without knowing it: by a mailed link, in the admin, or by a command."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction

from marketplace.site.accounts.models import User


@transaction.atomic
def finish_reset(user: User) -> None:
    """Whoever knew the old password may have made tokens, or linked their own GitHub account."""
    user.end_credentials()
    SocialAccount.objects.filter(user=user).delete()


def ended_notice(user: User) -> str:
    return f"Every session, token, terminal login and reset link of {user} has ended for good."


def reset_notice(user: User) -> str:
    return f"{ended_notice(user)} Any GitHub account is unlinked."


class ResetTokenGenerator(PasswordResetTokenGenerator):
    """Django's tokens, which also end with the account's credentials or its verified address."""

    def make_token(self, user: User) -> str:
        return _generator_for(user).make_token(user)

    def check_token(self, user: User | None, token: str | None) -> bool:
        return bool(user and user.is_active and _generator_for(user).check_token(user, token))


def _generator_for(user: User) -> PasswordResetTokenGenerator:
    # By the address's row, so that changing back to an old address revives no link.
    verified = EmailAddress.objects.filter(user=user, verified=True).order_by("pk")
    generator = PasswordResetTokenGenerator()
    generator.key_salt += f" {user.credentials_version} {[address.pk for address in verified]}"
    return generator
