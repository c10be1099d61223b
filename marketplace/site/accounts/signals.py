"""What follows from the changes that allauth makes to an account."""

from typing import Any

from allauth.account.signals import email_changed
from allauth.socialaccount.signals import social_account_added, social_account_removed
from django.contrib.auth import update_session_auth_hash
from django.dispatch import receiver
from django.http import HttpRequest

from marketplace.site.accounts import company, github
from marketplace.site.accounts.models import User
from marketplace.site.common import audit


@receiver(social_account_added)
def connected(request: HttpRequest, sociallogin: Any, **details: Any) -> None:
    user, account = sociallogin.user, sociallogin.account
    provider = company if account.provider == company.PROVIDER else github
    audit.record(user, "add sign-in method", user, provider.describe(account))
    if provider is company:
        company.renew(request, user)
        update_session_auth_hash(request, user)  # the account's other sessions end


@receiver(social_account_removed)
def disconnected(socialaccount: Any, **details: Any) -> None:
    user = socialaccount.user
    audit.record(user, "remove sign-in method", user, github.describe(socialaccount))


@receiver(email_changed)
def address_changed(user: User, from_email_address: Any, to_email_address: Any, **_: Any) -> None:
    earlier = f", from {from_email_address.email}" if from_email_address else ""
    audit.record(user, "change email", user, f"to {to_email_address.email}{earlier}")
