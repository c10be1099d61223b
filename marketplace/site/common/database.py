"""Bringing the database up to this release, and looking after connections to it."""

import socket
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from filelock import FileLock

# How long PostgreSQL may take over a statement. TCP keepalives detect only a server that is gone,
# and `statement_timeout` is enforced by the server, so neither helps when it is frozen.
ANSWER_SECONDS = 30

# An empty table that tells that `restore` did not reach its end, and nothing has used the data.
RESTORE_MARK = "unfinished_restore"

_SETUP_LOCK = int.from_bytes(b"sandmkt")


def migrate() -> None:
    """Apply whatever migrations are pending. Quick where there are none."""
    with setting_up():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if executor.migration_plan(loader.graph.leaf_nodes()):
            with changing_tables():
                if not loader.applied_migrations:
                    create_tables(loader.project_state().apps.get_models(), loader.graph.nodes)
                call_command("migrate", verbosity=0)  # which also adds the permissions
        if RESTORE_MARK in connection.introspection.table_names():
            run_sql(f"DROP TABLE {RESTORE_MARK}")


def create_tables(models: Iterable[type[Model]], migrations: Iterable[tuple[str, str]]) -> None:
    """Give an empty database the models that these migrations lead to, and record them as applied.

    Applying them in turn takes ten times as long, and there are no rows for them to change.
    """
    with connection.schema_editor() as editor:
        for model in models:
            if not (model._meta.proxy or model._meta.auto_created):
                editor.create_model(model)
    recorder = MigrationRecorder(connection)
    for app, name in migrations:
        recorder.record_applied(app, name)


@contextmanager
def changing_tables() -> Iterator[None]:
    """One transaction for any number of migrations, so that a kill leaves none half applied.

    Left to itself, Django commits a migration first and records it afterwards.
    """
    # SQLite alters tables only with foreign keys off, and cannot turn them off in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        check_keys("IMMEDIATE")
        yield
        check_keys("DEFERRED")


def check_keys(when: Literal["IMMEDIATE", "DEFERRED"]) -> None:
    """PostgreSQL alters no table whose foreign keys have checks outstanding."""
    if connection.vendor == "postgresql":
        run_sql(f"SET CONSTRAINTS ALL {when}")


@contextmanager
def setting_up() -> Iterator[None]:
    """A re-entrant lock, shared by all processes that use the database."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock", is_singleton=True):
            yield
        return
    run_sql("SELECT pg_advisory_lock(%s)", [_SETUP_LOCK])
    try:
        yield
    finally:
        if connection.is_usable():  # else the lock went with the connection
            run_sql("SELECT pg_advisory_unlock(%s)", [_SETUP_LOCK])


def run_sql(statement: str, parameters: list[int] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)


def limit_waiting(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For `connection_created`: give up on a PostgreSQL that leaves a statement unanswered."""
    if connection.vendor == "postgresql":
        watchdog = _Watchdog(connection.connection)
        connection.execute_wrappers = [watchdog.execute]
        threading.Thread(target=watchdog.watch, name="database-watchdog", daemon=True).start()


class _Watchdog:
    """Shuts a psycopg connection's socket when it waits too long, which fails its statement.

    It polls the connection's state, since commits and health checks pass no `execute` wrapper.
    """

    def __init__(self, driver: Any) -> None:
        self._driver = weakref.ref(driver)
        self._last_progress = time.monotonic()

    def execute(self, execute: Callable[..., Any], *statement: Any) -> Any:
        """A busy connection may never be seen idle, so each new statement counts as progress."""
        self._last_progress = time.monotonic()
        return execute(*statement)

    def watch(self) -> None:
        while (driver := self._driver()) and not driver.closed:
            if driver.info.transaction_status.name != "ACTIVE":
                self._last_progress = time.monotonic()
            elif time.monotonic() - self._last_progress > ANSWER_SECONDS:
                with socket.socket(fileno=socket.dup(driver.fileno())) as duplicate:
                    duplicate.shutdown(socket.SHUT_RDWR)
                return
            del driver  # so that an abandoned connection can be collected, which closes it
            time.sleep(ANSWER_SECONDS / 30)
