"""A scratch catalogue, filled far quicker than publishing could."""

import itertools
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.utils import timezone

from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.versions import precedence
from marketplace.site.accounts.models import Namespace
from marketplace.site.catalog.models import Blob, Dependency, StoredFile, Version
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.catalog.readme import SEARCHED_CHARACTERS
from marketplace.site.common.database import migrate
from marketplace.site.common.revision import Revision
from marketplace.site.publishing.pipeline import draft
from marketplace.site.publishing.preparing import prepare

BATCH = 2_000


def fill_catalog(packages: Iterable[CheckedPackage]) -> None:
    """Replace the scratch catalogue with these, a version each. No artwork is drawn."""
    empty_catalog()
    add_packages(packages)


def empty_catalog() -> None:
    migrate()
    call_command("flush", interactive=False, verbosity=0)


def add_packages(packages: Iterable[CheckedPackage]) -> None:
    namespaces = Namespace.objects.in_bulk(field_name="name")
    last = Version.objects.aggregate(last=models.Max("pk", default=0))["last"]
    numbered = enumerate(packages, start=last + 1)
    now = timezone.now()
    while batch := list(itertools.islice(numbered, BATCH)):
        with Revision.advancing() as revision:
            newcomers = sorted({checked.namespace for _, checked in batch} - namespaces.keys())
            created = Namespace.objects.bulk_create(Namespace(name=name) for name in newcomers)
            namespaces |= {namespace.name: namespace for namespace in created}
            versions = [
                _version(pk, checked, namespaces[checked.namespace], revision, now)
                for pk, checked in batch
            ]
            _insert([version.package for version in versions])
            _insert(versions)
            _store_files(batch)
            Dependency.objects.bulk_create(
                Dependency(version=version, name=name, direct=True)
                for version in versions
                for name in version.manifest.get("decks", ())
            )
    _reset_sequences()


def add_versions(version: Version, numbers: Iterable[str]) -> None:
    """Release the same files again under each of these numbers."""
    files = list(version.files.all())
    with Revision.advancing() as revision:
        for number in numbers:
            version.pk, version.number, version.precedence = None, number, precedence(number)
            version.save()
            for file in files:
                file.pk, file.version_id = None, version.pk
            _insert(files)
        version.package.refresh_latest(revision)


def copy_catalog(sqlite_file: Path) -> None:
    """Load this process's PostgreSQL from SQLite, row for row, so that one index suits both."""
    empty_catalog()
    tables = connection.introspection.django_table_names(only_existing=True)
    with closing(sqlite3.connect(sqlite_file)) as source, connection.cursor() as cursor:
        with transaction.atomic():
            cursor.execute("SET LOCAL session_replication_role = replica")  # skips key checks
            cursor.execute(f"TRUNCATE {', '.join(tables)}")
            for table in tables:
                rows = source.execute(f"SELECT * FROM {table}")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
        cursor.execute("VACUUM ANALYZE")  # or autovacuum would, in the midst of the timing
    _reset_sequences()


def _version(
    pk: int, checked: CheckedPackage, namespace: Namespace, revision: int, now: datetime
) -> Version:
    """A package and its version share `pk`, so that each can name the other before it is saved."""
    # Rendering Markdown, compressing files and resolving each deck would take minutes.
    version = draft(prepare(replace(checked, kind="workflow", readme_path="", files={})), namespace)
    version.readme_path = checked.readme_path
    version.readme_html = checked.files[checked.readme_path].text
    version.readme_text = version.readme_html[:SEARCHED_CHARACTERS]

    package = version.package
    version.pk = version.package_id = package.pk = package.latest_id = pk
    version.package = package
    package.kind, package.handle = (
        checked.kind,
        handle_of(checked.kind, namespace.name, package.slug),
    )
    package.is_listed, package.revision = True, revision
    # Ages and installs come from a digest, so that they follow neither each other nor `pk`.
    digest = bytes.fromhex(checked.files[checked.readme_path].sha256)
    age = timedelta(seconds=int.from_bytes(digest[:3]))
    version.created_at = package.updated_at = now - age
    package.created_at = package.updated_at - timedelta(days=digest[3])
    package.installs = 2**16 // (1 + int.from_bytes(digest[4:6]))  # a few hits, a long tail
    return version


def _store_files(batch: Sequence[tuple[int, CheckedPackage]]) -> None:
    files = [(pk, path, file) for pk, checked in batch for path, file in checked.files.items()]
    _insert([Blob(file.sha256, file.content) for _, _, file in files])
    _insert(
        [
            StoredFile(
                version_id=pk, path=path, blob_id=f.sha256, size=len(f.content), installed=False
            )
            for pk, path, f in files
        ]
    )


def _insert(objects: Sequence[models.Model]) -> None:
    """As `bulk_create` does, in a fraction of its time."""
    meta, has_key = objects[0]._meta, objects[0].pk is not None
    fields = [field for field in meta.concrete_fields if has_key or not field.primary_key]
    adapters: dict[str, Callable[[Any], Any]] = {
        "JSONField": json.dumps,
        "DateTimeField": connection.ops.adapt_datetimefield_value,
    }
    columns = []
    for field in fields:
        values = map(attrgetter(field.attname), objects)
        adapt = adapters.get(field.get_internal_type())
        columns.append(map(adapt, values) if adapt else values)
    names = ", ".join(f'"{field.column}"' for field in fields)
    slots = ", ".join(["%s"] * len(fields))
    statement = f"INSERT INTO {meta.db_table} ({names}) VALUES ({slots}) ON CONFLICT DO NOTHING"
    with connection.cursor() as cursor:
        cursor.executemany(statement, list(zip(*columns, strict=True)))


def _reset_sequences() -> None:
    """So that a later publish takes a free id."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(apps.get_models())):
            cursor.execute(statement)
