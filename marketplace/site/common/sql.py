"""Plain SQL, for the commonest reads: the ORM takes longer to write one than it takes to answer."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model

M = TypeVar("M", bound=Model)

# By type of field. SQLite gives a boolean as a number, and a time without its zone.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "BooleanField": bool,
    "DateTimeField": lambda time: time if time.tzinfo else time.replace(tzinfo=UTC),
    "JSONField": json.loads,
}


def select(statement: str, parameters: Sequence[Any]) -> list[Any]:
    """The rows. A JSON column comes as text."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def select_among(statement: str, ids: Sequence[int]) -> list[Any]:
    """For a statement that has `IN ({})`."""
    return select(statement.format(", ".join(["%s"] * len(ids))), ids) if ids else []


def select_one(
    model: type[M],
    condition: str,
    parameters: Sequence[Any],
    deferred: frozenset[str] = frozenset(),
) -> M | None:
    """As `defer(...).filter(...).first()`, in half the time that even `raw` takes."""
    statement, names, converters = _reading(model, deferred)
    for row in select(f"{statement} WHERE {condition}", parameters):
        values = [
            convert(value) if convert and value is not None else value
            for convert, value in zip(converters, row, strict=True)
        ]
        return model.from_db(DEFAULT_DB_ALIAS, names, values)
    return None


@cache
def _reading(
    model: type[Model], deferred: frozenset[str]
) -> tuple[str, dict[str, None], list[Callable[[Any], Any] | None]]:
    fields = [field for field in model._meta.concrete_fields if field.name not in deferred]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return (
        f"SELECT {columns} FROM {model._meta.db_table}",
        dict.fromkeys(field.attname for field in fields),
        [_CONVERTERS.get(field.get_internal_type()) for field in fields],
    )
