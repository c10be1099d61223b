"""What a real web process needs, in time to start and in memory, and what a page weighs."""

# mypy: allow-untyped-calls

import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from benchmarks.harness.catalogue import AUTHOR, HUGE
from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from tests.services.sandmarket import Site

READY_SECONDS, MEMORY_MB, PAGE_KB = 3, 300, 60
SEARCHES, VISITORS, VISITS_A_SAMPLE = 5_000, 8, 25
PEER = "the limit"


def footprint(label: str, data: Path, database_url: str | None, seed: int) -> Iterator[Row]:
    """The site runs its embedded worker too, which draws cards all the while."""
    env = {"SANDMARKET_DATA": str(data), "DATABASE_URL": database_url or ""}
    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False) as client:
        start = time.perf_counter()
        with Site(Path(folder), **env) as site:
            client.base_url, client.timeout = site.url, httpx.Timeout(60)
            client.get("/browse").raise_for_status()
            ready = time.perf_counter() - start
            weight = _page_weight(client, "/browse")
            peak = max(web_memory(site) for _ in _under_load(client, Generator(seed)))
    yield Row(f"{label}: from start to a browse page", PEER, ready, READY_SECONDS, 1, "s")
    yield Row(f"{label}: a web process's peak PSS", PEER, peak, MEMORY_MB, 1, "MB")
    yield Row(f"{label}: browse page, CSS and scripts", PEER, weight / 1e3, PAGE_KB, 1, "KB")


def _page_weight(client: httpx.Client, path: str) -> int:
    """The bytes sent for the page and all that it loads, fonts aside."""
    page = client.get(path)
    assets = set(re.findall(r'(?:href|src)="(/static/(?!fonts/)[^"]+)"', page.text))
    responses = [page, *map(client.get, assets)]
    return sum(response.raise_for_status().num_bytes_downloaded for response in responses)


def _under_load(client: httpx.Client, generator: Generator) -> Iterator[None]:
    """Yields now and then while visitors keep the site busy, and when they are done."""
    urls = [f"/api/v1/search?q={generator.text(1 + n % 2)}&page={n % 5}" for n in range(SEARCHES)]
    urls += [f"/w/{AUTHOR}/{HUGE}"] * 2 * VISITORS + ["/browse"] * 50 + ["/sitemap-0.xml"] * 50

    def uncached(number: int, url: str) -> httpx.Response:
        return client.get(url, headers={"Host": f"{number}.localhost"})

    with ThreadPoolExecutor(VISITORS) as visitors:
        for number, response in enumerate(visitors.map(uncached, range(len(urls)), urls)):
            response.raise_for_status()
            if number % VISITS_A_SAMPLE == 0:
                yield
    yield


def web_memory(site: Site) -> float:
    """The proportional set size of the web process, in MB."""
    assert site.process
    children = psutil.Process(site.process.pid).children()
    return float(max(child.memory_full_info().pss for child in children) / 1e6)
