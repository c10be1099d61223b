from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from marketplace.site.common.database import migrate
from marketplace.site.moderation import log


class Command(BaseCommand):
    help = "Print the audit log, the newest record first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=list(log.FORMATS), default="jsonl")
        parser.add_argument("--who", metavar="NAME", help="the account that acted")
        parser.add_argument("--action", help='such as publish, or "create token"')
        parser.add_argument("--about", metavar="NAME", help="a namespace, a package or an account")
        parser.add_argument("--since", metavar="DAY", help="the first day, as 2027-01-31, in UTC")
        parser.add_argument("--until", metavar="DAY", help="the last day")

    def handle(self, *args: Any, **options: Any) -> None:
        filters = log.Filters(options)
        for name, problems in filters.errors.items():
            raise CommandError(f"--{name}: {problems[0]}")
        migrate()
        action = filters.cleaned_data["action"].lower()
        if action and action not in (known := log.action_names()):
            self.stderr.write(f"No record has that action. The log holds: {', '.join(known)}.")
        for chunk in log.FORMATS[options["format"]].export(filters.apply(log.all_records())):
            self.stdout.write(chunk, ending="")
