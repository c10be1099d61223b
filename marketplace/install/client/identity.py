"""Asking a registry whose token this is, or to revoke it."""

from pydantic import BaseModel, ValidationError

from marketplace.core.base.failure import Failure
from marketplace.install.client.registry import Refused, Registry


class TokenFacts(BaseModel):
    name: str
    limit: str
    expiresAt: str


class Identity(BaseModel):
    login: str
    accountId: int
    namespaces: list[str]
    token: TokenFacts


def identify(registry: Registry, authorisation: dict[str, str]) -> Identity:
    reply = registry.get("/api/v1/auth/whoami", headers=authorisation)
    try:
        return Identity.model_validate(reply.json())
    except ValidationError:
        raise Failure(f"{registry.url} did not answer as a registry does.") from None


def revoke(registry: Registry, token: str) -> None:
    try:
        registry.post("/api/v1/auth/logout", headers={"Authorization": f"Bearer {token}"})
    except Refused as refusal:
        if refusal.status != 401:  # which means that it has ended already
            raise
