"""A command line's login: a token that lasts a month, and a refresh token that replaces it.

With company sign-in it lasts as long as the provider then vouched for, and no renewal extends it.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import jwt
from django.db import transaction
from django.utils import timezone

from marketplace.core.base.token_proof import digest_of
from marketplace.site.accounts.models import Token, User
from marketplace.site.accounts.tokens import PREFIX, new_secret
from marketplace.site.common import audit

LIFETIME = timedelta(days=30)


@dataclass(frozen=True)
class Login:
    user: User
    token: str
    refresh_token: str
    seconds: int  # until the token expires


@transaction.atomic
def start_login(user: User, name: str) -> Login:
    token = Token(user=user, name=name)
    login = _issue(token)
    audit.record(user, "create token", token, token.summary)
    return login


@transaction.atomic
def renew_login(refresh_token: str) -> Login | None:
    """Both old secrets stop working. Of two renewals at once, one succeeds."""
    held = Token.objects.unrevoked().select_for_update(of=["self"])
    token = held.filter(refresh_digest=digest_of(refresh_token)).first()
    return _issue(token) if token and not (token.has_ended or token.user.has_lapsed) else None


def _issue(token: Token) -> Login:
    now = timezone.now()
    user = token.user
    token.expires_at = (user.verified_until and token.works_until) or now + LIFETIME
    claims = {"sub": str(user.pk), "login": user.username, "iat": now, "exp": token.expires_at}
    # A JWT only in shape, for clients that read the claims. We know a token by its digest, so
    # the key is thrown away, and the signature is the part that cannot be guessed.
    secret = jwt.encode(claims, secrets.token_bytes(32))
    login = Login(
        user, secret, PREFIX + new_secret(), int((token.expires_at - now).total_seconds())
    )
    token.digest, token.refresh_digest = digest_of(login.token), digest_of(login.refresh_token)
    token.save()
    return login
