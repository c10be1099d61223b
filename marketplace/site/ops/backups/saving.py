from collections.abc import Iterator
from typing import IO

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from marketplace.site.ops.backups.file import FORMAT, BackupError, models_after, write_lines
from marketplace.site.ops.backups.streaming import read_transaction, stream


def save(target: IO[bytes]) -> None:
    """Write every table as of one moment. The database is neither changed nor migrated."""
    with read_transaction():
        write_lines(target, _lines())


def _lines() -> Iterator[object]:
    loader = MigrationLoader(connection)
    applied = sorted(loader.applied_migrations)
    if not applied:
        raise BackupError("This database holds no site. Check DATABASE_URL and SANDMARKET_DATA.")
    models = models_after(loader, applied)
    yield {"sandmarket_backup": FORMAT, "migrations": applied}
    count = 0
    for label, model in sorted(models.items()):
        columns = [field.attname for field in model._meta.fields]
        yield {"model": label, "columns": columns}
        for row in stream(model, *columns):
            count += 1
            yield row
    yield {"rows": count}
