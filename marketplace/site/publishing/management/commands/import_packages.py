from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.text import escape_controls
from marketplace.core.check import check_folder
from marketplace.site.accounts.models import Namespace, namespace_name
from marketplace.site.common import audit
from marketplace.site.common.database import migrate
from marketplace.site.publishing.pipeline import VersionExists, publish


class Command(BaseCommand):
    help = "Publish package folders. Each is stored whole or not at all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--author", required=True, help="the namespace, created if need be")
        parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")

    def handle(self, *args: Any, author: str, folders: list[Path], **options: Any) -> None:
        try:
            author = namespace_name(author)
        except ValueError as problem:
            raise CommandError(f"--author: {problem}") from None
        migrate()
        refused = [folder for folder in folders if not self.import_folder(folder, author)]
        if refused:
            raise CommandError(f"{len(refused)} of {len(folders)} packages were refused.")

    def import_folder(self, folder: Path, author: str) -> bool:
        try:
            checked = check_folder(folder)
            with transaction.atomic():
                namespace, is_new = Namespace.objects.get_or_create(name=author)
                if is_new:
                    audit.record(None, "create namespace", namespace)
                version = publish(checked, namespace)
        except (InvalidPackage, VersionExists) as refusal:
            self.stderr.write(escape_controls(f"Refused {folder}:\n{refusal}"))
            return False
        for warning in checked.warnings:
            self.stderr.write(escape_controls(f"{folder}: {warning}"))
        self.stdout.write(f"Published {version}")
        return True
