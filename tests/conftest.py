"""What every test shares. Each module in tests/fixtures/ is loaded as a plugin."""

import gc
import os
import pkgutil

import hypothesis
import pytest
from django.db import connection

from tests import fixtures

pytest_plugins = [
    f"tests.fixtures.{module.name}" for module in pkgutil.iter_modules(fixtures.__path__)
]

gc.set_threshold(50_000)  # at the default, a fifth of the time goes on collecting garbage

# Serial, and a good part of the whole run: started late, it would leave the other cores idle.
LONGEST = "test_examples_run.py"

hypothesis.settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path_factory):
    # Not inside tmp_path, which tests fill and list.
    settings.DATA_DIR = tmp_path_factory.mktemp("data")


@pytest.fixture(autouse=True)
def _static_files_on_demand(settings):
    # Otherwise each new client lists them all, which takes longer than most tests.
    settings.WHITENOISE_AUTOREFRESH = True


@pytest.fixture
def listed_static_files(settings):
    """As in production, for tests that ask for one."""
    settings.WHITENOISE_AUTOREFRESH = False


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix):
    if connection.vendor == "sqlite":  # a scratch file need not outlast a power cut
        connection.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"


def pytest_xdist_auto_num_workers():
    """The two passes run at once. Their workers outnumber the cores, since tests often wait."""
    cores = os.cpu_count() or 1
    return cores if os.environ.get("TEST_DATABASE_URL") else cores + 1


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: item.path.name != LONGEST)
    # On PostgreSQL, leave out the tests that would only repeat their run on SQLite.
    if os.environ.get("TEST_DATABASE_URL"):
        config.hook.pytest_deselected(items=[item for item in items if not _is_about_sql(item)])
        items[:] = filter(_is_about_sql, items)


def pytest_collection_finish():
    gc.freeze()  # modules and tests live to the end


def _is_about_sql(item):
    used = set(item.fixturenames)
    uses_database = item.get_closest_marker("django_db") or used & {"db", "transactional_db"}
    return bool(uses_database or "live_server" in used) and not used & {"browser", "cli", "site"}
