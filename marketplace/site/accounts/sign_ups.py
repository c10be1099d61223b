"""Freeing the name of a sign-up whose address was never verified."""

from datetime import timedelta

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import QuerySet

from marketplace.site.accounts.models import Namespace, Token, User
from marketplace.site.common import audit

TIME_TO_VERIFY = timedelta(days=3)


def unfinished() -> QuerySet[User]:
    """Accounts that never got past verification, and to which nobody has given anything."""
    return (
        User.objects.filter(last_login=None, is_active=True, is_staff=False)
        .exclude(pk__in=Token.objects.values("user"))
        .filter(pk__in=EmailAddress.objects.filter(primary=True).values("user"))
        .exclude(pk__in=EmailAddress.objects.filter(verified=True).values("user"))
    )


@transaction.atomic
def discard(user: User) -> None:
    """Delete the account and its namespace, if it is an unfinished sign-up that owns no more."""
    if not unfinished().select_for_update().filter(pk=user.pk).exists():
        return
    own = Namespace.objects.filter(name=user.username, primary_owner=user)
    if user.namespaces.exclude(pk__in=own) or own.exclude(packages=None).exists():
        return
    audit.record(None, "delete account", user, "its address was never verified")
    own.delete()
    user.delete()
