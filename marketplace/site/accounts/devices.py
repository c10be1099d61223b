"""The device flow: a command line shows a code, and its user approves that code in a browser."""

import re
from datetime import timedelta
from enum import Enum

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string

from marketplace.core.base.text import one_line, shortened
from marketplace.core.base.token_proof import digest_of
from marketplace.site.accounts.logins import Login, start_login
from marketplace.site.accounts.models import TOKEN_NAME_CHARACTERS, DeviceRequest, User
from marketplace.site.accounts.tokens import new_secret
from marketplace.site.common import audit

LIFETIME = timedelta(minutes=15)
INTERVAL = timedelta(seconds=2)
# No vowels, so no words; no digits, so nothing to mistake for a letter.
_ALPHABET = "BCDFGHJKLMNPQRSTVWXZ"


class NoLogin(Enum):
    """Why a poll gave no login: its HTTP status, and what to tell the user."""

    PENDING = 202, "The code has not been approved yet."
    UNKNOWN = 400, "This device code is unknown, or already used."
    DENIED = 403, "The login was denied."
    EXPIRED = 410, "The code has expired. Log in again."
    TOO_FAST = 429, "Poll less often."


def begin(name: str) -> tuple[str, str]:
    """The code that the client keeps, and the code that it shows."""
    device_code = new_secret()
    details = {
        "digest": digest_of(device_code),
        "name": shortened(one_line(name[: TOKEN_NAME_CHARACTERS + 1]), TOKEN_NAME_CHARACTERS),
        "expires_at": timezone.now() + LIFETIME,
    }
    while True:
        user_code = _normalised(get_random_string(8, _ALPHABET))
        if DeviceRequest.objects.get_or_create(user_code=user_code, defaults=details)[1]:
            return device_code, user_code


def waiting(typed_code: str) -> QuerySet[DeviceRequest]:
    return DeviceRequest.objects.filter(
        user_code=_normalised(typed_code),
        approved_by=None,
        denied=False,
        expires_at__gt=timezone.now(),
    )


@transaction.atomic
def decide(typed_code: str, user: User, approve: bool) -> bool:
    """Approve or deny a login. False if the code is unknown, expired or already answered."""
    request = waiting(typed_code).select_for_update().first()
    if not request:
        return False
    request.approved_by, request.denied = user if approve else None, not approve
    request.save()
    audit.record(user, "approve login" if approve else "deny login", user, request.name)
    return True


@transaction.atomic
def poll(device_code: str) -> Login | NoLogin:
    now = timezone.now()
    request = (
        DeviceRequest.objects.select_for_update().filter(digest=digest_of(device_code)).first()
    )
    if not request:
        return NoLogin.UNKNOWN
    if request.expires_at <= now or (request.approved_by and request.approved_by.has_lapsed):
        return NoLogin.EXPIRED
    if request.denied or (request.approved_by and not request.approved_by.is_active):
        return NoLogin.DENIED
    if user := request.approved_by:
        request.delete()
        return start_login(user, request.name)
    # Half, since the network can bunch up the polls of a client that keeps to the interval.
    if request.polled_at and now - request.polled_at < INTERVAL / 2:
        return NoLogin.TOO_FAST
    request.polled_at = now
    request.save()
    return NoLogin.PENDING


def _normalised(typed_code: str) -> str:
    letters = re.sub("[^A-Z]", "", typed_code.upper())
    return f"{letters[:4]}-{letters[4:]}"
