"""What the operator's commands may do and a visitor may not: use reserved or imported names."""

from django.core.management.base import CommandError
from django.db import transaction

from marketplace.site.accounts.models import Namespace, User, namespace_name
from marketplace.site.accounts.namespaces import find_user
from marketplace.site.common import audit


def checked_name(text: str) -> str:
    try:
        return namespace_name(text)
    except ValueError as problem:
        raise CommandError(str(problem)) from None


def existing_account(text: str) -> User:
    name = checked_name(text)
    if user := find_user(name):
        return user
    raise CommandError(f"There is no account named {name}.")


@transaction.atomic
def ensure_account(name: str) -> User:
    """The account and its namespace, made if need be. A new account has no password."""
    user = find_user(name)
    if not user:
        user = User.objects.create_user(name)
        audit.record(None, "create account", user)
    namespace, is_new = Namespace.objects.get_or_create(name=name)
    if namespace.primary_owner is None:
        namespace.kind = Namespace.Kind.USER
        hand_over(namespace, user)
        if not is_new:
            audit.record(None, "give namespace", namespace, user.username, account=user)
    elif not namespace.owners.contains(user):
        raise CommandError(f"The namespace {name} belongs to {namespace.primary_owner}.")
    return user


@transaction.atomic
def hand_over(namespace: Namespace, user: User) -> None:
    namespace.primary_owner = user
    namespace.save()
    namespace.owners.add(user)
