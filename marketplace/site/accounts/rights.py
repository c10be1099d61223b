"""Who may change what. Every write asks here."""

from dataclasses import dataclass
from typing import Self

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from marketplace.site.accounts.models import Namespace, Token, User, namespace_name


@dataclass(frozen=True)
class Actor:
    """A person, in a browser or through one of their tokens."""

    user: User
    token: Token | None = None

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        """Whoever is signed in to the browser."""
        if not isinstance(request.user, User):
            raise PermissionDenied("Sign in first.")
        return cls(request.user)


def require_owner(actor: Actor, namespace_name: str, handle: str | None = None) -> Namespace:
    """The namespace, if the actor may change this package in it, or with no handle, all of it."""
    namespace = _owned(actor.user, namespace_name)
    if token := actor.token:
        other_namespace = token.namespace_id not in (None, namespace.pk)
        other_package = token.handle and token.handle != (handle or "").lower()
        if other_namespace or other_package:
            raise PermissionDenied(f"This token is limited to {token.limit}.")
    return namespace


def require_primary_owner(actor: Actor, namespace_name: str) -> Namespace:
    require_whole_account(actor)
    namespace = _owned(actor.user, namespace_name)
    if namespace.primary_owner_id != actor.user.pk:
        raise PermissionDenied(f"Only the primary owner of {namespace} can change its owners.")
    return namespace


def require_whole_account(actor: Actor) -> None:
    """A limited token is for releases. It must not be able to give anyone lasting rights."""
    if actor.token and actor.token.limit:
        raise PermissionDenied(f"This token is limited to the releases of {actor.token.limit}.")


def _owned(user: User, text: str) -> Namespace:
    try:
        name = namespace_name(text)
    except ValueError as problem:
        raise PermissionDenied(f"You own no such namespace. {problem}") from None
    namespace = user.namespaces.filter(name=name).first()
    if not namespace or not user.is_active:
        raise PermissionDenied(f"{user.username} is not an owner of {name}.")
    return namespace
