"""Reading the whole database as of one moment, in little memory, while the site runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, models
from django.db.models.functions import Length

from marketplace.core.base.limits import MIB

CHUNK_BYTES = 8 * MIB
CHUNK_ROWS = 50

_BEGIN = {
    "sqlite": "BEGIN DEFERRED",  # `atomic` would take the write lock, and hold up every publisher
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
}


@contextmanager
def read_transaction() -> Iterator[None]:
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute(_BEGIN[connection.vendor])
        try:
            yield
        finally:
            if connection.is_usable():
                cursor.execute("ROLLBACK")


def stream(model: type[models.Model], *columns: str) -> Iterator[tuple[Any, ...]]:
    """Every row, fetched a few at a time: the fewer, the larger the largest of them is."""
    rows = model._base_manager.order_by()
    binary = [field for field in model._meta.fields if isinstance(field, models.BinaryField)]
    largest = rows.aggregate(**{f"most_{f.name}": models.Max(Length(f.name)) for f in binary})
    row_bytes = 1 + sum(size or 0 for size in largest.values())
    return rows.values_list(*columns).iterator(max(1, min(CHUNK_ROWS, CHUNK_BYTES // row_bytes)))
