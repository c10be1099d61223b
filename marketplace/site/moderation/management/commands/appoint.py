from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from marketplace.site.accounts.operator import existing_account
from marketplace.site.accounts.roles import Role, set_role
from marketplace.site.common.database import migrate


class Command(BaseCommand):
    help = "Make an account a moderator or a reviewer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("role", type=str.lower, choices=[str(role) for role in Role])
        parser.add_argument("--remove", action="store_true", help="take the role away")

    def handle(self, *args: Any, name: str, role: str, remove: bool, **options: Any) -> None:
        migrate()
        user = existing_account(name)
        name = user.username
        if remove and user.is_superuser:
            raise CommandError(f"{name} is an administrator, and so holds every role.")
        if not remove and not user.is_active:
            raise CommandError(f"The account {name} is deactivated.")
        changed = set_role(None, user, Role[role.upper()], not remove)
        if remove:
            self.stdout.write(f"{name} is {'no longer' if changed else 'not'} a {role}.")
        else:
            self.stdout.write(f"{name} is {'now' if changed else 'already'} a {role}.")
