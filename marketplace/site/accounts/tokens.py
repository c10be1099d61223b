"""Making and recognising tokens. They are long and random, so a fast hash protects them."""

import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from marketplace.core.base.token_proof import digest_of
from marketplace.site.accounts.models import Namespace, Token, User
from marketplace.site.accounts.rights import Actor
from marketplace.site.common import audit

PREFIX = "smk_"
LAST_USE_PRECISION = timedelta(minutes=1)


def new_secret() -> str:
    return secrets.token_hex(24)


@transaction.atomic
def create_token(
    user: User,
    name: str,
    *,
    namespace: Namespace | None = None,
    handle: str = "",
    read_only: bool = False,
    expires_at: datetime | None = None,
    by: User | None = None,
) -> str:
    """Returns the secret. Only its digest is stored. `by` is nobody for the operator."""
    secret = PREFIX + new_secret()
    token = user.tokens.create(
        name=name,
        digest=digest_of(secret),
        namespace=namespace,
        handle=handle.lower(),
        read_only=read_only,
        expires_at=expires_at,
    )
    expiry = f"expires {expires_at:%Y-%m-%d}" if expires_at else "never expires"
    audit.record(by, "create token", token, f"{token.summary}, {expiry}")
    return secret


def actor_for(secret: str) -> Actor | None:
    found = Token.objects.usable().filter(digest=digest_of(secret))
    token = found.select_related("user", "namespace").first()
    if not token or token.user.has_lapsed:
        return None
    now = timezone.now()
    if not token.last_used_at or now - token.last_used_at > LAST_USE_PRECISION:
        found.update(last_used_at=now)
    return Actor(token.user, token)
