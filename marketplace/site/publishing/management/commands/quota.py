from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from marketplace.core.base.limits import MIB
from marketplace.site.accounts.namespaces import find_user
from marketplace.site.accounts.operator import checked_name
from marketplace.site.common import audit
from marketplace.site.common.database import migrate
from marketplace.site.publishing import quotas
from marketplace.site.publishing.models import Quota

MOST_MIB = 10**9


class Command(BaseCommand):
    help = "Show how much an account stores, or set how much it may."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("account", metavar="ACCOUNT")
        parser.add_argument("mib", nargs="?", type=int, metavar="MIB", help="the new quota")

    def handle(self, *args: Any, account: str, mib: int | None, **options: Any) -> None:
        account = checked_name(account)
        if mib is not None and not 0 <= mib <= MOST_MIB:
            raise CommandError(f"A quota is from 0 to {MOST_MIB:,} MiB.")
        migrate()
        if not (user := find_user(account)):
            raise CommandError(f"There is no account named {account}.")
        if mib is not None:
            with transaction.atomic():
                Quota.objects.update_or_create(user=user, defaults={"limit": mib * MIB})
                audit.record(None, "set quota", user, f"{mib} MiB")
        held, limit = quotas.used(user)
        self.stdout.write(f"{account} uses {held / MIB:,.1f} MiB of {limit // MIB:,} MiB.")
