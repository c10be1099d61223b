"""A command line's login: a token that lasts a month, and a refresh token that replaces it."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import jwt
from django.db import transaction
from django.utils import timezone

from marketplace.site.accounts.models import Token, User
from marketplace.site.accounts.tokens import PREFIX, digest_of, new_secret

LIFETIME = timedelta(days=30)


@dataclass(frozen=True)
class Login:
    user: User
    token: str
    refresh_token: str


def start_login(user: User, name: str) -> Login:
    return _issue(Token(user=user, name=name))


@transaction.atomic
def renew_login(refresh_token: str) -> Login | None:
    """Both old secrets stop working. Of two renewals at once, one succeeds."""
    held = Token.objects.unrevoked().select_for_update(of=["self"])
    token = held.filter(refresh_digest=digest_of(refresh_token)).first()
    return _issue(token) if token and not token.has_ended else None


def _issue(token: Token) -> Login:
    now = timezone.now()
    token.expires_at = now + LIFETIME
    user = token.user
    claims = {"sub": str(user.pk), "login": user.username, "iat": now, "exp": token.expires_at}
    # A JWT only in shape, for clients that read the claims. We know a token by its digest, so
    # the key is thrown away, and the signature is the part that cannot be guessed.
    login = Login(user, jwt.encode(claims, secrets.token_bytes(32)), PREFIX + new_secret())
    token.digest, token.refresh_digest = digest_of(login.token), digest_of(login.refresh_token)
    token.save()
    return login
