"""Claiming namespaces, and changing who owns them."""

from django.db import IntegrityError, transaction

from marketplace.site.accounts.models import Namespace, User, namespace_name
from marketplace.site.accounts.rights import (
    Actor,
    require_owner,
    require_primary_owner,
    require_whole_account,
)
from marketplace.site.common import audit, rates
from marketplace.site.common.refusals import Conflict

CLAIMS_PER_DAY = 20

# The site's own paths, and names that would pass for its operator.
_RESERVED = """
    about account accounts admin administrator api browse cards cli d dashboard decks device docs
    examples feed g health healthz help jennifer login logout metrics moderation moderator new
    official publish r readyz report reports review root sandcastle sandmarket schema search
    security settings signup sitemap stars static submit support system tags u w workflows www
"""
RESERVED = frozenset(_RESERVED.split())


def available_name(text: str) -> str:
    """The name as it would be stored. Raises ValueError for its form, or Conflict."""
    name = namespace_name(text)
    if name in RESERVED:
        raise Conflict(f"The name {name} is reserved.")
    if Namespace.objects.filter(name=name).exists() or find_user(name):
        raise Conflict(f"The name {name} is taken.")
    return name


def is_available(text: str) -> bool:
    try:
        return bool(available_name(text))
    except (ValueError, Conflict):
        return False


def find_user(name: str) -> User | None:
    return User.objects.filter(username__iexact=name).first()


def create_namespace(name: str, owner: User, kind: Namespace.Kind) -> Namespace:
    """Raises Conflict for whoever loses a race for the name."""
    try:
        with transaction.atomic():
            namespace = Namespace.objects.create(name=name, kind=kind, primary_owner=owner)
            namespace.owners.add(owner)
    except IntegrityError:
        raise Conflict(f"The name {name} is taken.") from None
    return namespace


def claim_namespace(actor: Actor, text: str) -> Namespace:
    """Start a team. Raises ValueError, Conflict, PermissionDenied or RateLimited."""
    require_whole_account(actor)
    name = available_name(text)
    rates.spend("claim", actor.user.pk, CLAIMS_PER_DAY, rates.DAY)
    with transaction.atomic():
        namespace = create_namespace(name, actor.user, Namespace.Kind.ORG)
        audit.record(actor.user, "claim", namespace)
    return namespace


@transaction.atomic
def add_owner(actor: Actor, name: str, user: User) -> Namespace:
    namespace = require_primary_owner(actor, name)
    if not namespace.owners.contains(user):
        namespace.owners.add(user)
        audit.record(actor.user, "add owner", namespace, user.username, account=user)
    return namespace


def remove_owner(actor: Actor, name: str, user: User) -> Namespace:
    return _remove(actor, require_primary_owner(actor, name), user)


def leave_namespace(actor: Actor, name: str) -> Namespace:
    require_whole_account(actor)
    return _remove(actor, require_owner(actor, name), actor.user)


@transaction.atomic
def _remove(actor: Actor, namespace: Namespace, user: User) -> Namespace:
    if user.pk == namespace.primary_owner_id:
        raise Conflict(f"The primary owner of {namespace} cannot be removed.")
    if namespace.owners.contains(user):
        namespace.owners.remove(user)
        # Otherwise their tokens would work again if they were added back.
        user.tokens.filter(namespace=namespace).revoke(actor.user, "no longer an owner")
        audit.record(actor.user, "remove owner", namespace, user.username, account=user)
    return namespace
