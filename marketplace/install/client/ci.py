"""Publishing from a CI job with no stored secret, by the ID token that its CI service signs.

The audience is always the address of the registry that gets the token, never one that a registry
names. So no registry can obtain a token that another would accept.
"""

import base64
import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from marketplace.core.base import wire
from marketplace.core.base.findings import Failure
from marketplace.core.base.text import one_line
from marketplace.install.client import credentials
from marketplace.install.client.addresses import require_private_channel
from marketplace.install.client.registry import Refused, Registry, fetch

ID_TOKEN = "SANDMARKET_ID_TOKEN"
_REQUEST_URL, _REQUEST_TOKEN = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"


def publishes_as_job(registry: Registry) -> bool:
    """A token comes before GitHub's variables, which a job may have for some other service."""
    if _variable(ID_TOKEN):
        return True
    in_ci = any(map(_variable, (_REQUEST_URL, "GITHUB_ACTIONS", "GITLAB_CI")))
    return in_ci and not credentials.token_for(registry.url)


def job_authorisation(registry: Registry, kind: str, author: str, slug: str) -> dict[str, str]:
    """The header that lets this job publish that package."""
    require_private_channel(registry.url)
    id_token = _given_id_token(registry.url) or _github_id_token(registry.url)
    if not author:
        raise Failure("A CI job has no namespace of its own. Name one with --author.")
    wanted = {"idToken": id_token, "kind": kind, "author": author, "slug": slug}
    try:
        reply = registry.post("/api/v1/auth/job", json=wanted)
    except Refused as refused:
        if refused.status != 404:
            raise
        raise Failure(f"{registry.url} has no trusted publishing. Set SANDMARKET_TOKEN.") from None
    return _bearer(reply.decode(wire.JobGranted).token)


def _given_id_token(audience: str) -> str:
    token = _variable(ID_TOKEN)
    if token and _audience_of(token) not in (audience, [audience]):
        raise Failure(
            f"{ID_TOKEN} is not an ID token for this registry, so it was not sent. "
            f"Its `aud` must be exactly {audience}"
        )
    if not token and _variable("GITLAB_CI"):
        raise Failure(
            f"This job has no ID token. Add `id_tokens: {{{ID_TOKEN}: {{aud: '{audience}'}}}}` "
            "to it, or set SANDMARKET_TOKEN."
        )
    return token


def _audience_of(token: str) -> object:
    with suppress(ValueError, IndexError):
        payload = base64.urlsafe_b64decode(token.split(".")[1] + "==")
        return wire.decode(payload, dict[str, Any]).get("aud")
    return None


def _github_id_token(audience: str) -> str:
    url, secret = _variable(_REQUEST_URL), _variable(_REQUEST_TOKEN)
    if not url or not secret:
        raise Failure(
            "This job cannot get an ID token. Add `id-token: write` to its `permissions`, "
            "or set SANDMARKET_TOKEN. A fork's pull request gets neither."
        )
    require_private_channel(url)
    url += ("&" if "?" in url else "?") + urlencode({"audience": audience})
    try:
        return wire.convert(fetch("GET", url, headers=_bearer(secret)).json().get("value"), str)
    except (Failure, wire.SchemaError) as problem:
        raise Failure(one_line(f"GitHub gave this job no ID token: {problem}")) from None


def _bearer(token: str) -> dict[str, str]:
    if not (token.isascii() and token.isprintable()):
        raise Failure("The token holds characters that no token has.")
    return {"Authorization": f"Bearer {token}"}


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
