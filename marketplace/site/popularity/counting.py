"""Counting installs and stars. Totals change only in `tasks.roll_up`, so caches stay valid."""

import logging

from django.db import DatabaseError
from django.http import HttpRequest
from django.utils import timezone

from marketplace.site.accounts.models import User
from marketplace.site.catalog.models import Package
from marketplace.site.common.rates import client_address, digest
from marketplace.site.popularity.models import PendingInstall, Restarred, Star

logger = logging.getLogger(__name__)


def count_install(request: HttpRequest, package: Package) -> None:
    """Never fails: an install matters more than its count."""
    sender = digest("install", client_address(request))
    try:
        PendingInstall.objects.create(package=package, day=timezone.now().date(), sender=sender)
    except DatabaseError as problem:
        logger.warning("An install of %s was not counted: %s", package, problem)


def set_starred(user: User, package: Package, starred: bool) -> None:
    if starred:
        Star.objects.get_or_create(package=package, user=user)
    else:
        Star.objects.filter(package=package, user=user).delete()
    # Marked after the change is committed, since a roll-up takes the mark away and then adds up.
    Restarred.objects.bulk_create([Restarred(package=package)], ignore_conflicts=True)
