"""The format: gzip, holding one JSON value a line.

    {"sandmarket_backup": 1, "migrations": [["catalog", "0001_initial"], …]}
    {"model": "catalog.blob", "columns": ["sha256", "content"]}
    ["9f86…", "dGVzdA=="]
    …
    {"rows": 1234}

The rows have the shape that the named migrations give them. A later release builds that shape,
loads them and migrates on, so the format need not change when the models do.
"""

import base64
import gzip
import json
import zlib
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import IO, Any

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

FORMAT = 1

Migration = tuple[str, str]  # an app's label, and a migration's name


class BackupError(Exception):
    pass


def write_lines(target: IO[bytes], values: Iterable[object]) -> None:
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    # The quickest level: most of the bytes are pictures, which no level shrinks.
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=target) as packed:
        for value in values:
            packed.write(encode(value).encode() + b"\n")


def read_lines(source: IO[bytes]) -> Iterator[tuple[Any, int]]:
    """Each value, with its size in bytes. The checksum is known to hold only at the end."""
    try:
        with gzip.GzipFile(fileobj=source, mode="rb") as packed:
            for line in packed:
                yield json.loads(line), len(line)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as problem:
        raise BackupError(f"This is no backup, or it is damaged: {problem}") from None


def _as_text(value: object) -> str:
    """As each field's `to_python` reads it."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def newest_of(loader: MigrationLoader, applied: Collection[Migration]) -> list[Migration]:
    """The last applied migration of each app."""
    if unknown := sorted(set(applied) - set(loader.graph.nodes)):
        raise BackupError(
            f"A later release wrote this data (it has the migration {'.'.join(unknown[0])}). "
            "Upgrade Sandmarket first."
        )
    superseded = {
        parent.key
        for migration in applied
        for parent in loader.graph.node_map[migration].parents
        if parent.key[0] == migration[0]
    }
    return sorted(set(applied) - superseded)


def models_after(loader: MigrationLoader, applied: Collection[Migration]) -> dict[str, type[Model]]:
    """The models as they were after these migrations, by label."""
    apps = loader.project_state(newest_of(loader, applied)).apps
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models if not model._meta.proxy}
