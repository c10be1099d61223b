from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from marketplace.site.accounts import company
from marketplace.site.accounts.operator import existing_account
from marketplace.site.accounts.resets import ended_notice
from marketplace.site.common.database import migrate
from marketplace.site.common.refusals import Conflict


class Command(BaseCommand):
    help = "Show, set or remove who at the company's provider signs in as an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        change = parser.add_mutually_exclusive_group()
        change.add_argument("--subject", help="the person's `sub` claim at OIDC_ISSUER")
        change.add_argument("--disconnect", action="store_true", help="also ends its credentials")

    def handle(self, *args: Any, name: str, subject: str | None, **options: Any) -> None:
        migrate()
        user = existing_account(name)
        if subject is not None:
            if not (settings.OIDC_ISSUER and subject.strip()):
                raise CommandError("Connecting needs OIDC_ISSUER, and a subject that is not empty.")
            try:
                company.connect(user, subject.strip())
            except Conflict as problem:
                raise CommandError(str(problem)) from None
        elif options["disconnect"] and user.verified_until:
            company.disconnect(user)
            self.stdout.write(ended_notice(user))
        account = company.connections(user).first()
        state = f"signs in as {company.describe(account)}" if account else "is not connected"
        self.stdout.write(f"{user} {state}.")
