"""A backlog of cards, cleared by two Celery workers and by one.

PostgreSQL and Redis run on the same machine, so with two cores they take from the second worker.
"""

# mypy: allow-untyped-calls

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import psycopg
from celery import Celery

from benchmarks.harness.database import fill_catalog
from benchmarks.harness.elsewhere import django_process
from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from marketplace.site.artwork.tasks import draw_artwork
from tests.services.postgres import running_postgres
from tests.services.redis import Redis
from tests.services.sandmarket import Site, Worker
from tests.services.server import eventually

CARDS, ROUNDS = 300, 3
TARGET = 1.7


def run(seed: int) -> Iterator[Row]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database_url = stack.enter_context(running_postgres()).create_database()
        redis = stack.enter_context(Redis(scratch / "redis"))
        with django_process(scratch / "data", database_url) as process:
            process.submit(_fill, seed).result()
        site = Site(scratch, DATABASE_URL=database_url, REDIS_URL=redis.url)  # for its settings
        backlog = Backlog(
            stack.enter_context(psycopg.connect(database_url, autocommit=True)),
            stack.enter_context(Celery(broker=redis.url, set_as_current=False)),
        )
        stack.enter_context(Worker(scratch / "first", site))
        one, two = [], []
        for turn in range(ROUNDS):
            with Worker(scratch / f"second-{turn}", site):
                backlog.clear()  # a new worker has yet to load its fonts
                two.append(backlog.clear())
            one.append(backlog.clear())
    work = f"A backlog of {CARDS} cards, two workers"
    yield Row(work, "one worker", statistics.median(two), statistics.median(one), TARGET, "s")


def _fill(seed: int) -> None:
    fill_catalog(Generator(seed).packages(CARDS))


class Backlog:
    def __init__(self, database: psycopg.Connection[tuple[int]], broker: Celery) -> None:
        self._database, self._broker = database, broker

    def clear(self) -> float:
        """Lose every card, and return the seconds until the workers have drawn them again."""
        with self._database.transaction():  # whose lock holds the workers back until all is queued
            self._database.execute("TRUNCATE artwork_artwork")
            for version_id in range(1, CARDS + 1):
                self._broker.send_task(draw_artwork.name, [version_id], ignore_result=True)
        start = time.perf_counter()
        assert eventually(self._is_drawn)
        return time.perf_counter() - start

    def _is_drawn(self) -> bool:
        return self._database.execute("SELECT count(*) FROM artwork_artwork").fetchone() == (CARDS,)
