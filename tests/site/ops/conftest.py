import httpx
import pytest

from tests.services.postgres import running_postgres


@pytest.fixture(scope="session")
def _cluster():
    with running_postgres() as server:
        yield server


@pytest.fixture
def database_url(_cluster):
    """An empty PostgreSQL database, for tests that leave its server running."""
    return _cluster.create_database()


@pytest.fixture
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client
