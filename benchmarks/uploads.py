"""An uncached page while 8 of the largest publishes are in flight, against that page when idle."""

# mypy: allow-untyped-calls

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import httpx

from benchmarks.harness.largest import largest_files
from benchmarks.harness.report import Row
from benchmarks.harness.timing import timed
from marketplace.core.base.archives import pack
from tests.builders import workflow_files
from tests.services import sandmarket
from tests.services.publishers import new_client

PUBLISHES = 8
WARM_UP_SECONDS, IDLE_SECONDS, PAUSE_SECONDS = 2, 5, 0.02
TARGET = 0.2  # at most five times as long


def run(seed: int) -> Iterator[Row]:
    archives = [pack(workflow_files(largest_files(seed + n))) for n in range(PUBLISHES)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        sandmarket.Site(Path(scratch)) as site,
        new_client() as client,
        ThreadPoolExecutor(PUBLISHES) as threads,
    ):
        tokens = [site.manage("create_token", f"author-{n}").split()[-1] for n in range(PUBLISHES)]

        def publish(token: str, archive: bytes) -> str:
            """A publish that is told to come back does, so it stays in flight until stored."""
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/gzip"}
            while True:
                reply = client.post(
                    f"{site.url}/api/v1/releases", content=archive, headers=headers, timeout=600
                )
                if reply.status_code != 429:
                    assert reply.status_code == 201, reply.text
                    return str(reply.json()["url"])
                time.sleep(int(reply.headers["Retry-After"]))

        page = publish(tokens[0], pack(workflow_files(slug="small")))
        _p95(client, page, _after(WARM_UP_SECONDS))
        idle = _p95(client, page, _after(IDLE_SECONDS))
        sent = [threads.submit(publish, *pair) for pair in zip(tokens, archives, strict=True)]
        busy = _p95(client, page, lambda: all(each.done() for each in sent))
        for each in sent:
            each.result()
    work = f"An uncached page beside {PUBLISHES} of the largest publishes, p95"
    yield Row(work, "the same page when idle", busy, idle, TARGET)


def _after(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def _p95(client: httpx.Client, page: str, is_over: Callable[[], bool]) -> float:
    def visit(url: str) -> None:
        # The response cache keeps each host name's pages apart.
        reply = client.get(url, headers={"Host": f"{uuid4().hex}.localhost"}).raise_for_status()
        assert "Cache-Status" not in reply.headers

    times = []
    while not is_over():
        times.append(timed(visit)(page))
        time.sleep(PAUSE_SECONDS)
    return statistics.quantiles(times, n=20)[-1]
