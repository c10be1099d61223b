"""The catalogue's revision: a counter that every visible change advances."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from django.db import connection, models, transaction

# A partial, so that migrations can name it without importing this module.
new_epoch = partial(secrets.token_hex, 8)


class RevisionId(NamedTuple):
    """The revision at one moment."""

    number: int
    epoch: str


class Changes(NamedTuple):
    """What has happened since an earlier revision."""

    revision: RevisionId
    # Each package's handle, or other subject, with its last change. None if anything may differ.
    subjects: dict[str, int] | None


class Revision(models.Model):
    """One row that counts the changes visitors can see. The search index and caches follow it.

    A sequence would not do, since commits can land out of order. Here the row's lock puts them
    in order.
    """

    number = models.BigIntegerField(default=0)
    # Tells this database from another that has reached the same number.
    epoch = models.CharField(max_length=16, default=new_epoch)

    class Meta:
        app_label = "catalog"  # migrations, tables and backups hold this label

    def __str__(self) -> str:
        return f"{self.epoch}:{self.number}"

    @classmethod
    def current(cls) -> RevisionId:
        # Plain SQL: nearly every request asks, and the ORM would take longer than a cached page.
        with connection.cursor() as cursor:
            cursor.execute("SELECT number, epoch FROM catalog_revision")
            row = cursor.fetchone()
        if row:
            return RevisionId(*row)
        first, _ = cls.objects.get_or_create(pk=1)
        return RevisionId(first.number, first.epoch)

    @classmethod
    @contextmanager
    def advancing(cls) -> Iterator[int]:
        """A transaction that changes the catalogue, one at a time.

        Yields the new number, which must become the `revision` of each package that it changes.
        """
        with transaction.atomic():
            revision, _ = cls.objects.select_for_update().get_or_create(pk=1)
            revision.number += 1
            revision.save(update_fields=["number"])
            yield revision.number
