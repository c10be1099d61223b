from typing import Any

from django.core.management.base import BaseCommand, CommandError

from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Blob, Version
from marketplace.site.common.database import migrate
from marketplace.site.ops.backups.streaming import read_transaction
from marketplace.site.ops.integrity import faults


class Command(BaseCommand):
    help = "Check every stored checksum, and that no version lacks its files or its artwork."

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        found = 0
        with read_transaction():
            for fault in faults():
                found += 1
                self.stdout.write(escape_controls(fault))
            checked = f"{Version.objects.count():,} versions and {Blob.objects.count():,} checksums"
        if found:
            raise CommandError(f"Checked {checked}: the catalogue is not whole.")
        self.stdout.write(f"Checked {checked}: all is whole.")
