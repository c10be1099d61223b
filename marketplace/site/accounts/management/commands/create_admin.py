import secrets
from argparse import ArgumentParser
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from marketplace.site.accounts.namespaces import find_user
from marketplace.site.accounts.operator import checked_name, ensure_account, existing_account
from marketplace.site.accounts.resets import ended_notice
from marketplace.site.common import audit
from marketplace.site.common.database import migrate


class Command(BaseCommand):
    help = "Create an administrator, and print a random password as the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--promote", action="store_true", help="use an existing account")

    def handle(self, *args: Any, name: str, promote: bool, **options: Any) -> None:
        name = checked_name(name)
        migrate()
        with transaction.atomic():
            # A stranger may have signed up under the name that the operator has in mind.
            if find_user(name) and not promote:
                raise CommandError(f"The account {name} exists. If it is yours, add --promote.")
            if promote:
                existing_account(name)
            user = ensure_account(name)
            if not (settings.PASSWORDS or user.verified_until):
                raise CommandError(
                    f"Passwords are off, so {name} could not sign in. Sign in through your "
                    "provider once, then name that account here, with --promote."
                )
            was_active = user.is_active
            if not was_active:
                audit.record(None, "reactivate", user)
            if not user.is_superuser:
                audit.record(None, "appoint administrator", user)
            user.is_active = user.is_staff = user.is_superuser = True
            linked = SocialAccount.objects.filter(user=user).exists()
            needs_password = not (user.has_usable_password() or linked)
            password = secrets.token_urlsafe(18)
            if needs_password:
                user.set_password(password)
                audit.record(None, "add sign-in method", user, "password")
            user.save()
        if not was_active:
            self.stdout.write(f"{name} was deactivated, and is active again. {ended_notice(user)}")
        self.stdout.write(f"{name} is an administrator, and can sign in at /admin/.")
        if needs_password:
            self.stdout.write(f"The password, shown only now:\n{password}")
