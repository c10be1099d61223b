"""Accounts connected to the company's provider, which work only while it vouches for them."""

import hashlib
import json
import re
import time
from datetime import datetime, timedelta
from itertools import chain, count
from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import slugify

from marketplace.core.base.text import escape_controls
from marketplace.site.accounts.models import NAMESPACE_CHARACTERS, Namespace, User
from marketplace.site.accounts.namespaces import create_namespace, is_available
from marketplace.site.common import audit
from marketplace.site.common.refusals import Conflict

PROVIDER = "company"
ADDRESS_CHARACTERS = 254
_AUTHENTICATED_AT = "company_authenticated_at"  # in the session


def uid_of(subject: str) -> str:
    """A subject is unique only at its issuer. A digest, since allauth's column is too short."""
    return hashlib.sha256(json.dumps([settings.OIDC_ISSUER, subject]).encode()).hexdigest()


def verified_address(claims: dict[str, Any]) -> str:
    address = str(claims.get("email")).lower()
    try:
        validate_email(address)
    except ValidationError:
        return ""
    is_verified = claims.get("email_verified") in (True, "true")  # Amazon Cognito sends text
    return address if is_verified and len(address) <= ADDRESS_CHARACTERS else ""


def details_of(claims: dict[str, Any]) -> dict[str, Any]:
    """What is kept of the provider's claims."""
    at = claims.get("auth_time")
    return {
        "issuer": settings.OIDC_ISSUER,
        "subject": escape_controls(claims["sub"]),
        "address": verified_address(claims),
        "name": _name_in(claims),
        "authenticated_at": at if isinstance(at, int) else int(time.time()),
    }


def _name_in(claims: dict[str, Any]) -> str:
    """A namespace's name. It starts with a letter, so that it can be a deck's scope."""
    for claim in ("preferred_username", "email", "nickname", "name"):
        text = str(claims.get(claim) or "").partition("@")[0]
        name = slugify(re.sub(r"[._+\\]", "-", text))[: NAMESPACE_CHARACTERS - 8].strip("-")
        if re.fullmatch("[a-z][a-z0-9-]*", name):
            return name
    return "user"


def connections(user: User) -> QuerySet[Any]:
    found: QuerySet[Any] = SocialAccount.objects.filter(user=user, provider=PROVIDER)
    return found


def describe(account: SocialAccount) -> str:
    return "{subject} at {issuer}".format_map(account.extra_data)


@transaction.atomic
def create_account(account: SocialAccount) -> User:
    """For a first sign-in. A name or an address that another account has is left to it."""
    wanted, address = account.extra_data["name"], account.extra_data["address"]
    name = next(filter(is_available, chain([wanted], (f"{wanted}-{n}" for n in count(2)))))
    if not settings.EMAIL_URL or EmailAddress.objects.is_verified(address):
        address = ""
    user = User.objects.create_user(name, address, verified_until=timezone.now())
    if address:
        EmailAddress.objects.create(user=user, email=address, verified=True, primary=True)
    create_namespace(name, user, Namespace.Kind.USER)
    account.user = user
    account.save()
    audit.record(user, "create account", user, describe(account))
    return user


@transaction.atomic
def renew(request: HttpRequest, user: User) -> None:
    """The provider has just vouched for the person in this browser."""
    until = timezone.now() + timedelta(hours=settings.OIDC_SESSION_HOURS)
    _vouch_until(user, until)
    request.session.set_expiry(until)  # a moment and not a length, so that use does not extend it
    request.session[_AUTHENTICATED_AT] = connections(user).get().extra_data["authenticated_at"]


def authenticated_at(request: HttpRequest) -> float:
    """When the provider last asked this browser's user who they are."""
    return float(request.session.get(_AUTHENTICATED_AT, 0))


@transaction.atomic
def connect(user: User, subject: str) -> None:
    """For the operator. It replaces any earlier connection, such as one to a former issuer."""
    uid = uid_of(subject)
    if held := SocialAccount.objects.filter(provider=PROVIDER, uid=uid).first():
        if held.user == user:
            return
        raise Conflict(f"That subject signs in as {held.user}. Disconnect that account first.")
    _remove_connection(user)
    details = details_of({"sub": subject})
    account = SocialAccount.objects.create(
        user=user, provider=PROVIDER, uid=uid, extra_data=details
    )
    _vouch_until(user, timezone.now())
    audit.record(None, "add sign-in method", user, describe(account))


@transaction.atomic
def disconnect(user: User) -> None:
    """For the operator. Credentials end, since nothing would limit them any more."""
    _remove_connection(user)
    User.objects.filter(pk=user.pk).update(verified_until=None)
    user.end_credentials(reason="company sign-in disconnected")


def _remove_connection(user: User) -> None:
    for account in connections(user):
        audit.record(None, "remove sign-in method", user, describe(account))
        account.delete()


def _vouch_until(user: User, until: datetime) -> None:
    User.objects.filter(pk=user.pk).update(verified_until=until)
    user.verified_until = until
    # Logins from before the account was connected were given a month.
    user.tokens.exclude(refresh_digest="").filter(expires_at__gt=until).update(expires_at=until)
