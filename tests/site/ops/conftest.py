import httpx
import pytest
from django.core.management import call_command

from tests.services.postgres import running_postgres
from tests.site.ops import sample_site


@pytest.fixture(scope="session")
def postgres_cluster():
    with running_postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres_cluster):
    """An empty PostgreSQL database, for tests that leave its server running."""
    return postgres_cluster.create_database()


@pytest.fixture
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def backup(transactional_db, tmp_path):
    """Of the sample site, which is left in the database."""
    sample_site.fill()
    call_command("backup", str(tmp_path / "site.backup"))
    return tmp_path / "site.backup"
