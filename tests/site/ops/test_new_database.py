"""A new database gets its tables in one step. It must equal one that took every migration."""

from contextlib import closing

import environ
import pytest
from django.db.utils import ConnectionHandler

from tests.services.sandmarket import MIGRATE, Site


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path):
    if request.param == "sqlite":
        return lambda name: f"sqlite:///{tmp_path}/{name}.sqlite3"
    return lambda name: request.getfixturevalue("postgres_cluster").create_database()


def described(url):
    """Each table's columns, constraints, indexes and number of rows."""
    connection = ConnectionHandler({"default": environ.Env.db_url_config(url)})["default"]
    look = connection.introspection
    with closing(connection), connection.cursor() as cursor:
        return {
            table: (
                sorted(map(tuple, look.get_table_description(cursor, table)), key=str),
                sorted(map(str, look.get_constraints(cursor, table).values())),
                cursor.execute(f"SELECT count(*) FROM {table}").fetchone(),
            )
            for table in look.table_names()
        }


def test_it_is_as_the_migrations_would_leave_it(new_database, tmp_path, django_db_blocker):
    at_once, in_turn = new_database("at-once"), new_database("in-turn")
    Site(tmp_path, DATABASE_URL=at_once).manage("shell", "--command", MIGRATE)
    Site(tmp_path, DATABASE_URL=in_turn).manage("migrate")

    with django_db_blocker.unblock():
        made, migrated = described(at_once), described(in_turn)
    assert "catalog_package" in made
    assert made == migrated
