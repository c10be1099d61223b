"""On either kind of worker, a card is stored with nobody requesting it."""

import sqlite3
from contextlib import closing
from functools import partial
from io import BytesIO

import psycopg
import pytest
from PIL import Image

from tests.builders import workflow_files, write_folder
from tests.services.console import console
from tests.services.sandmarket import Site, Worker
from tests.services.server import eventually

HURRIED_SETTINGS = """
from marketplace.settings import *
CELERY_BEAT_SCHEDULE["artwork.tasks.sweep"]["schedule"] = 0.5
"""


def import_workflow(manage, folder, slug):
    write_folder(folder / slug, workflow_files(slug=slug))
    succeeded, printed = manage("import_packages", "--author", "acme", str(folder / slug))
    assert succeeded, printed


def assert_cards_get_stored(connect, count, worker):
    """Reads the database itself, since a request for a card would draw it."""

    def all_cards():
        with closing(connect()) as database:
            cards = database.execute("SELECT card FROM artwork_artwork").fetchall()
        return cards if len(cards) == count else []

    sizes = [Image.open(BytesIO(card)).size for [card] in eventually(all_cards)]
    assert sizes == [(1200, 630)] * count, worker.log
    # Graphviz runs in a child process, and a failure to start it is only logged.
    assert "marketplace.core.drawing" not in worker.log


def test_the_embedded_worker_draws_what_another_process_published(site, tmp_path):
    (tmp_path / "hurried.py").write_text(HURRIED_SETTINGS)
    server = site(DJANGO_SETTINGS_MODULE="hurried", PYTHONPATH=str(tmp_path))
    connect = partial(sqlite3.connect, server.folder / "data/sandmarket.sqlite3")

    with console(server) as manage:
        import_workflow(manage, tmp_path, "first")

    assert_cards_get_stored(connect, 1, server)


def backends(connect):
    others = "SELECT pid FROM pg_stat_activity WHERE state IS NOT NULL AND pid <> pg_backend_pid()"
    with connect() as database:
        return set(database.execute(others))


@pytest.fixture
def unstarted_site(postgres, redis, tmp_path):
    site = Site(tmp_path / "site", DATABASE_URL=postgres.url, REDIS_URL=redis.url)
    with console(site) as manage:
        yield site, manage


def test_a_redis_worker_draws_what_its_queue_lost_and_what_comes_next(
    unstarted_site, postgres, redis, tmp_path
):
    server, manage = unstarted_site
    connect = partial(psycopg.connect, postgres.url)
    import_workflow(manage, tmp_path, "first")
    redis.kill()
    redis.start()

    with Worker(tmp_path / "worker", server) as worker:
        assert_cards_get_stored(connect, 1, worker)
        first = backends(connect)
        import_workflow(manage, tmp_path, "second")
        assert_cards_get_stored(connect, 2, worker)
        assert len(first & backends(connect)) == 1  # the worker has kept its connection

        postgres.stop()
        postgres.start()
        import_workflow(manage, tmp_path, "third")
        assert_cards_get_stored(connect, 3, worker)  # with no sweep to try again
