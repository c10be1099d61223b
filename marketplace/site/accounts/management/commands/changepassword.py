from typing import Any

from django.contrib.auth.management.commands import changepassword

from marketplace.site.accounts.models import User
from marketplace.site.accounts.resets import finish_reset, reset_notice


class Command(changepassword.Command):
    help = "Set an account's password. Unless it is the first, end the account's other credentials."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("username", metavar="NAME", type=str.lower)
        parser.set_defaults(database="default")

    def handle(self, *args: Any, **options: Any) -> str | None:
        account = User.objects.filter(username=options["username"])
        # An account from `create_token` that gets its first password keeps that token.
        is_new = any(not user.has_usable_password() and not user.last_login for user in account)
        report = super().handle(*args, **options)
        if is_new:
            return report
        user = account.get()
        finish_reset(user)
        return f"{report}\n{reset_notice(user)}"
