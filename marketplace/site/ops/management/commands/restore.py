import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from marketplace.site.accounts.models import User
from marketplace.site.catalog.models import Version
from marketplace.site.ops.backups.file import BackupError
from marketplace.site.ops.backups.restoring import restore


class Command(BaseCommand):
    help = "Load a backup, of this release or an earlier one, into an empty database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="what `backup` wrote, or - for standard input")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
                restore(source)
        except (BackupError, DatabaseError, OSError) as problem:
            raise CommandError(str(problem)) from None
        versions, accounts = Version.objects.count(), User.objects.count()
        self.stdout.write(f"Restored {versions:,} versions and {accounts:,} accounts.")
