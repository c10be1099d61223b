from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.namespaces import find_user
from marketplace.site.accounts.operator import checked_name, existing_account, hand_over
from marketplace.site.common import audit
from marketplace.site.common.database import migrate


class Command(BaseCommand):
    help = "Make an account the primary owner of a namespace. Its other owners stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAMESPACE")
        parser.add_argument("account", metavar="ACCOUNT")

    def handle(self, *args: Any, name: str, account: str, **options: Any) -> None:
        name, account = checked_name(name), checked_name(account)
        migrate()
        user = existing_account(account)
        if name != account and find_user(name):
            raise CommandError(f"{name} is a person's own namespace, which stays with them.")
        with transaction.atomic():
            namespace, _ = Namespace.objects.get_or_create(name=name)
            hand_over(namespace, user)
            audit.record(None, "give namespace", namespace, user.username, account=user)
        self.stdout.write(f"{account} is the primary owner of {name}.")
