"""Plain SQL, for the commonest reads: the ORM takes longer to write one than it takes to answer."""

from collections.abc import Sequence
from typing import Any

from django.db import connection


def select(statement: str, parameters: Sequence[Any]) -> list[Any]:
    """The rows. A JSON column comes as text."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def select_among(statement: str, ids: Sequence[int]) -> list[Any]:
    """For a statement that has `IN ({})`."""
    return select(statement.format(", ".join(["%s"] * len(ids))), ids) if ids else []
