from collections.abc import Iterator
from typing import IO, Any

from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from marketplace.core.base.limits import MIB
from marketplace.site.common.database import (
    RESTORE_MARK,
    changing_tables,
    check_keys,
    create_tables,
    migrate,
    run_sql,
    setting_up,
)
from marketplace.site.common.revision import new_epoch
from marketplace.site.ops.backups.file import (
    FORMAT,
    BackupError,
    Migration,
    models_after,
    read_lines,
)

BATCH_BYTES = MIB

# A site that has only been started has rows in these.
_BOOKKEEPING = {
    *("auth_permission", "django_content_type", "django_migrations", "django_session"),
    *("catalog_revision", "web_ratewindow"),
}

Lines = Iterator[tuple[Any, int]]


def restore(source: IO[bytes]) -> None:
    """Load a backup into an empty database: all of it, or nothing. If killed, run it again."""
    lines = read_lines(source)
    applied = _migrations_in(next(lines, (None, 0))[0])
    with setting_up():
        models = models_after(MigrationExecutor(connection).loader, applied)
        if RESTORE_MARK not in connection.introspection.table_names():
            _refuse_unless_empty()
        with changing_tables():
            _drop_tables()
            create_tables(models.values(), applied)
            check_keys("DEFERRED")
            _load(lines, models)
            connection.check_constraints()
            _start_afresh(models)
            migrate()
            run_sql(f"CREATE TABLE {RESTORE_MARK} (unused integer)")
        run_sql(
            "ANALYZE" if connection.vendor == "postgresql" else "PRAGMA wal_checkpoint(TRUNCATE)"
        )
        run_sql(f"DROP TABLE {RESTORE_MARK}")


def _migrations_in(header: object) -> list[Migration]:
    if not isinstance(header, dict) or "sandmarket_backup" not in header:
        raise BackupError("This is no backup of a Sandmarket site.")
    if header["sandmarket_backup"] != FORMAT:
        raise BackupError("A later release wrote this backup. Upgrade Sandmarket first.")
    return [(app, name) for app, name in header["migrations"]]


def _refuse_unless_empty() -> None:
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names()) - _BOOKKEEPING):
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                raise BackupError(
                    f"The database is not empty ({table} has rows), so nothing was changed. "
                    "Restore into a new one."
                )


def _drop_tables() -> None:
    loader = MigrationExecutor(connection).loader
    present = models_after(loader, loader.applied_migrations).values()
    with connection.schema_editor() as editor:
        for table in (model._meta.db_table for model in present):
            editor.execute(editor.sql_delete_table % {"table": connection.ops.quote_name(table)})
        editor.execute("DROP TABLE IF EXISTS django_migrations")


def _load(lines: Lines, models: dict[str, type[Model]]) -> None:
    table, count, promised = None, 0, None
    for value, size in lines:
        if table and isinstance(value, list):
            table.add(value, size)
            count += 1
            continue
        if table:
            table.flush()
        table = _Table(models[value["model"]], value["columns"]) if "model" in value else None
        promised = value.get("rows")
    if promised != count:
        raise BackupError("The backup was cut short.")


class _Table:
    """Plain SQL, since the ORM would replace each date of creation with today's."""

    def __init__(self, model: type[Model], columns: list[str]) -> None:
        by_name = {field.attname: field for field in model._meta.fields}
        self._fields = [by_name[column] for column in columns]
        self._rows: list[list[Any]] = []
        self._bytes = 0
        table = connection.ops.quote_name(model._meta.db_table)
        names = ", ".join(connection.ops.quote_name(str(field.column)) for field in self._fields)
        self._insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(columns))})"

    def add(self, row: list[Any], size: int) -> None:
        pairs = zip(self._fields, row, strict=True)
        self._rows.append([f.get_db_prep_save(f.to_python(v), connection) for f, v in pairs])
        self._bytes += size
        if self._bytes > BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        with connection.cursor() as cursor:
            cursor.executemany(self._insert, self._rows)
        self._rows, self._bytes = [], 0


def _start_afresh(models: dict[str, type[Model]]) -> None:
    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
        run_sql(statement)
    # No cache or search index of the old site may pass for this one's.
    models["catalog.revision"]._base_manager.update(epoch=new_epoch())
