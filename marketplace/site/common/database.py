"""Bringing the database up to this release, and looking after connections to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

# Keepalives find a server that is gone. One that is frozen still answers them.
ANSWER_SECONDS = 30

_SETUP_LOCK = int.from_bytes(b"sandmkt")


def migrate() -> None:
    """Apply whatever migrations are pending. Quick where there are none."""
    with setting_up():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


@contextmanager
def setting_up() -> Iterator[None]:
    """One process at a time, among all that share the database. It may be entered again."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock", is_singleton=True):
            yield
        return
    _execute("SELECT pg_advisory_lock(%s)")
    try:
        yield
    finally:
        if connection.is_usable():  # else the lock went with the connection
            _execute("SELECT pg_advisory_unlock(%s)")


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, [_SETUP_LOCK])


def limit_waiting(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For `connection_created`: give up on a PostgreSQL that leaves a statement unanswered."""
    if connection.vendor != "postgresql":
        return
    driver = connection.connection
    wait = driver.wait

    def wait_or_hang_up(*args: Any, **options: Any) -> Any:
        try:
            return wait(*args, **options, timeout=ANSWER_SECONDS)
        except connection.Database.OperationalError:  # type: ignore[attr-defined]
            if driver.info.transaction_status.name == "ACTIVE":  # it could run nothing else
                driver.close()
            raise

    driver.wait = wait_or_hang_up
