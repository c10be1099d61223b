"""A credential's stamp: the rows that it stands on, read before each cached answer to a member.

A stamp proves nothing by itself. The gate verifies the credential, and the response cache trusts
that for a minute, as long as the stamp stays the same. Plain SQL: the ORM would take longer than
the rest of a cached answer.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.utils import timezone

from marketplace.core.base.token_proof import digest_of
from marketplace.site.common.access import Credential

_TOKEN = """
    SELECT digest, last_login FROM accounts_token JOIN accounts_user ON accounts_user.id = user_id
    WHERE digest = %(digest)s AND revoked_at IS NULL AND is_active
    AND (expires_at IS NULL OR expires_at > %(now)s)
    AND (verified_until IS NULL OR verified_until > %(now)s)
"""
_SESSION = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"
# What ends a session, and then the rights that decide which buttons a page offers. Ids are never
# used again, so their sum changes when a row comes or goes.
_USER = """
    SELECT password, credentials_version, is_active, verified_until, is_staff, is_superuser,
    (SELECT SUM(id) FROM accounts_namespace_owners WHERE user_id = accounts_user.id),
    (SELECT SUM(id) FROM accounts_user_groups WHERE user_id = accounts_user.id)
    FROM accounts_user WHERE id = %s
"""


def stamp_of(credential: Credential) -> Hashable | None:
    """None where the credential is unknown or has ended."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    if credential.kind == "token":
        return _row(_TOKEN, {"digest": digest_of(credential.secret), "now": now})
    if not (credential.secret.isascii() and credential.secret.isalnum()):  # PostgreSQL refuses NUL
        return None
    session = _row(_SESSION, [credential.secret, now])
    user = session and _row(_USER, [_user_id(session[0])])
    return (credential.secret, session, user) if user else None


@lru_cache(maxsize=4096)
def _user_id(session_data: str) -> int:
    return int(SessionStore().decode(session_data).get(SESSION_KEY, 0))


def _row(sql: str, parameters: Any) -> tuple[Any, ...] | None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        row: tuple[Any, ...] | None = cursor.fetchone()
    return row
