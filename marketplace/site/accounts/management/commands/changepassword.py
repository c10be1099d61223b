from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management.base import CommandError

from marketplace.site.accounts.operator import existing_account
from marketplace.site.accounts.resets import finish_reset, no_password_notice, reset_notice
from marketplace.site.common import audit


class Command(changepassword.Command):
    help = "Set an account's password. Unless it is the first, end the account's other credentials."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("username", metavar="NAME", type=str.lower)
        parser.set_defaults(database="default")

    def handle(self, *args: Any, **options: Any) -> str | None:
        user = existing_account(options["username"])
        if user.needs_provider:
            raise CommandError(no_password_notice(user))
        # An account from `create_token` that gets its first password keeps that token.
        is_new = not user.has_usable_password() and not user.last_login
        report = super().handle(*args, **options)
        user.refresh_from_db()
        if is_new:
            audit.record(None, "add sign-in method", user, "password")
            return report
        finish_reset(user)
        return f"{report}\n{reset_notice(user)}"
