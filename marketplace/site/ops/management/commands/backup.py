import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from marketplace.site.ops.backups.file import BackupError
from marketplace.site.ops.backups.saving import save


class Command(BaseCommand):
    help = "Write the whole site to one file, while it runs. `restore` reads it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a new file, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            if file == "-":
                save(sys.stdout.buffer)
            else:
                _save_whole(Path(file))
                self.stdout.write(f"Wrote {file}.")
        except (BackupError, OperationalError, OSError) as problem:
            raise CommandError(f"No backup was made. {problem}") from None


def _save_whole(path: Path) -> None:
    """The file gets its name only once all of it is on disk. Only its owner can read it."""
    if path.exists():
        raise BackupError(f"{path} exists already.")
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as target:
            save(target)
            target.flush()
            os.fsync(handle)
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)
