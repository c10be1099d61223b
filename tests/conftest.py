"""What every test shares. Each module in tests/fixtures/ is loaded as a plugin."""

import gc
import os
import pkgutil
import tempfile
import uuid
from pathlib import Path

import hypothesis
import pytest
from django.core.management.color import no_style
from django.db import connection

from marketplace.site.catalog.models import Package
from marketplace.site.common.database import migrate, run_sql
from marketplace.site.indexing.models import Repository
from tests import fixtures

pytest_plugins = [
    f"tests.fixtures.{module.name}" for module in pkgutil.iter_modules(fixtures.__path__)
]

gc.set_threshold(50_000)  # at the default, a fifth of the time goes on collecting garbage

# Started late, these would leave the other cores idle.
LONGEST = ("test_examples_run.py", "test_cluster.py", "test_embedded.py")

hypothesis.settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_data_folder(settings):
    # Not inside tmp_path, which tests fill and list.
    settings.DATA_DIR = Path(tempfile.mkdtemp(dir=settings.DATA_DIR))


@pytest.fixture(autouse=True)
def _static_files_on_demand(settings):
    # Otherwise each new client lists them all, which takes longer than most tests.
    settings.WHITENOISE_AUTOREFRESH = True


@pytest.fixture(autouse=True)
def _ids_from_one(request):
    """Sequences outlast a test's rows, and the sitemap's parts are ranges of ids."""
    if _uses_database(request.node):
        request.getfixturevalue("db")
        tables = [{"table": it._meta.db_table, "column": "id"} for it in (Package, Repository)]
        for statement in connection.ops.sequence_reset_by_name_sql(no_style(), tables):
            run_sql(statement)


@pytest.fixture
def listed_static_files(settings):
    """As in production, for tests that ask for one."""
    settings.WHITENOISE_AUTOREFRESH = False


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker, tmp_path_factory):
    """A new database for each process. It gets its tables in one step, as a new site's does."""
    with django_db_blocker.unblock():
        if connection.vendor == "sqlite":  # a file, so that threads lock as they do in production
            name = str(tmp_path_factory.mktemp("database") / "test.sqlite3")
            connection.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
        else:
            name = f"test_{uuid.uuid4().hex}"
            run_sql(f"CREATE DATABASE {name}")
        connection.close()
        connection.settings_dict["NAME"] = name
        migrate()


def pytest_xdist_auto_num_workers():
    """Workers outnumber the cores, since tests often wait."""
    return (os.cpu_count() or 1) + 2


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: item.path.name not in LONGEST)
    # On PostgreSQL, leave out the tests that would only repeat their run on SQLite.
    if os.environ.get("TEST_DATABASE_URL"):
        config.hook.pytest_deselected(items=[item for item in items if not _is_about_sql(item)])
        items[:] = filter(_is_about_sql, items)


def pytest_collection_finish():
    gc.freeze()  # modules and tests live to the end


def _uses_database(item):
    fixtures = {"db", "transactional_db", "live_server"}
    return bool(item.get_closest_marker("django_db") or fixtures & set(item.fixturenames))


def _is_about_sql(item):
    programs = {"browser", "cli", "site", "node_modules"}
    return _uses_database(item) and not programs & set(item.fixturenames)
