from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from marketplace.site.accounts.operator import checked_name, ensure_account
from marketplace.site.accounts.tokens import create_token
from marketplace.site.common.database import migrate


class Command(BaseCommand):
    help = "Print a publishing token, creating the account and its namespace if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--read-only", action="store_true", help="a token that only reads")

    def handle(self, *args: Any, name: str, read_only: bool, **options: Any) -> None:
        name = checked_name(name)
        migrate()
        user = ensure_account(name)
        if not user.is_active:
            raise CommandError(f"The account {name} is deactivated, so no token would work.")
        if user.verified_until or user.has_lapsed:
            self.stderr.write(
                f"This token works only while company sign-in vouches for {name}. "
                "For CI, name a new account, which nobody signs in to."
            )
        self.stdout.write(create_token(user, "Made by the operator", read_only=read_only))
