"""Asking an OpenID issuer for its endpoints and keys, and checking the tokens that it signs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jwt
from allauth.socialaccount.adapter import get_adapter

from marketplace.site.accounts.sign_in_settings import is_secure

LEEWAY = 60  # seconds by which its clock may differ from ours
KEYS_KEPT_SECONDS = 30


class Unreachable(Exception):
    """The issuer does not answer as one. The message is for the operator's log."""


@dataclass(frozen=True)
class Keys:
    issuer: str  # as its tokens spell it, which may be with a last slash
    keys: list[jwt.PyJWK]

    def verify(self, token: str, audience: str, algorithms: Sequence[str]) -> dict[str, Any]:
        """The claims, if signature, issuer, audience and times hold. Else InvalidTokenError."""
        if not token.isascii():
            raise jwt.DecodeError("Not a JWT")
        wanted = jwt.get_unverified_header(token).get("kid")
        found = [key for key in self.keys if wanted in (None, key.key_id)]
        if not found:
            raise jwt.InvalidSignatureError("The issuer has no such key")
        try:
            return jwt.decode(
                token,
                found[0],
                algorithms,
                {"require": ["exp", "iat"]},
                issuer=self.issuer,
                audience=audience,
                leeway=LEEWAY,
            )
        except (jwt.PyJWKError, jwt.InvalidKeyError, TypeError, OverflowError) as problem:
            raise jwt.InvalidTokenError(str(problem)) from None


def discover(issuer: str) -> dict[str, Any]:
    """The issuer's configuration, which must name the issuer that it came from."""
    issuer = issuer.rstrip("/")
    configuration = read_json(f"{issuer}/.well-known/openid-configuration")
    named = str(configuration.get("issuer"))
    if named.rstrip("/") != issuer:
        raise Unreachable(f"{issuer} says that its issuer is {named!r}.")
    return configuration


def endpoint(configuration: dict[str, Any], name: str) -> str:
    url = str(configuration.get(name))
    if not is_secure(url):
        raise Unreachable(f"{configuration['issuer']} has no https address for {name}.")
    return url


def fetch_keys(configuration: dict[str, Any]) -> Keys:
    url = endpoint(configuration, "jwks_uri")
    try:
        keys = jwt.PyJWKSet.from_dict(read_json(url)).keys
    except (jwt.PyJWTError, AttributeError) as problem:
        raise Unreachable(f"{url}: {problem}") from None
    return Keys(configuration["issuer"], [k for k in keys if k.public_key_use in ("sig", None)])


def verified_claims(
    token: str, issuer: str, audience: str, algorithms: Sequence[str] = ("RS256",)
) -> dict[str, Any]:
    """For a token that anyone may have sent. Raises InvalidTokenError or Unreachable."""
    keys = _keys_during(issuer, int(time.monotonic() // KEYS_KEPT_SECONDS))
    if isinstance(keys, str):
        raise Unreachable(keys)
    return keys.verify(token, audience, algorithms)


@lru_cache(maxsize=16)
def _keys_during(issuer: str, period: int) -> Keys | str:
    """A failure is kept too, so that strangers cannot make us ask the issuer again and again."""
    try:
        return fetch_keys(discover(issuer))
    except Unreachable as problem:
        return str(problem)


def read_json(url: str, headers: dict[str, str] | None = None) -> dict[str, Any]:
    try:
        with get_adapter().get_requests_session() as session:  # which waits five seconds
            reply = session.get(url, headers=headers, allow_redirects=False)
        found = reply.json() if reply.status_code == 200 else None
    except (OSError, ValueError) as problem:
        raise Unreachable(f"{url}: {problem}") from None
    if not isinstance(found, dict):
        raise Unreachable(f"{url} answered {reply.status_code}, with no JSON object.")
    return found
