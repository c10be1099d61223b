"""A total, 20 tag counts and 24 rows, against Meilisearch. BENCH_PACKAGES sets the size."""

import itertools
import json
import statistics
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.harness import peers, probe
from benchmarks.harness.catalogue import PACKAGES, shared_catalogue
from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from benchmarks.harness.timing import compare, timed
from marketplace.core.base.limits import MIB
from marketplace.site.catalog.models import Package
from marketplace.site.search import index, schema
from marketplace.site.search.engine import PAGE_SIZE, search, search_with_rows
from marketplace.site.search.facets import TOP_TAGS
from marketplace.site.search.query import Query

QUERIES, WARM_UP = 60, 10
CHANGES = 50
SHOWN = ("handle", "name", "description", "tags")
SEARCHED = ("name", "handle", "tags", "description", "roles", "readme_text")


def run(seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    data = shared_catalogue(seed)
    with peers.meilisearch() as server:
        peer = Peer(server.url)
        peer.load()
        _read_through(server.folder, data / "index")
        yield from measure(generator, peer, server.name)
        _live_in(generator)
        peer = Peer(server.url)  # its connection may have timed out meanwhile
        work = f"Search of {PACKAGES:,}, uncached, after {CHANGES} publishes"
        means = _means(_medians(generator, peer))
        yield Row(
            f"{work}: geometric mean", server.name, means["uncached"], means["peer"], target=2
        )


def _read_through(*indexes: Path) -> None:
    """Both start in the system's file cache, which may have dropped ours while the peer loaded."""
    for file in (file for folder in indexes for file in folder.rglob("*") if file.is_file()):
        with file.open("rb") as opened:
            while opened.read(MIB):
                pass


def _live_in(generator: Generator) -> None:
    """Each publish is searched for at once, which leaves the index in several segments."""
    for number in range(CHANGES):
        probe.publish_and_find(f"lived{number}", generator.readme("New"))


def _medians(generator: Generator, peer: "Peer") -> dict[str, dict[str, float]]:
    """By class of query, then by side."""
    sides = {"uncached": _uncached, "cached": _cached, "peer": timed(peer.search)}
    medians = {}
    for name, draw in _classes(generator).items():
        queries = [draw() for _ in range(WARM_UP + QUERIES)]
        # A side that finds nothing would be quick for the wrong reason.
        assert any(ours(query)[0] and peer.search(query)["hits"] for query in queries), name
        medians[name] = compare(sides, queries[WARM_UP:], queries[:WARM_UP])
    return medians


def _means(medians: dict[str, dict[str, float]]) -> dict[str, float]:
    sides = medians["text"]
    return {side: statistics.geometric_mean(it[side] for it in medians.values()) for side in sides}


def measure(generator: Generator, peer: "Peer", peer_name: str) -> Iterator[Row]:
    medians = _medians(generator, peer)
    means = _means(medians)
    for side in ("uncached", "cached"):
        work = f"Search of {PACKAGES:,}, {side}"
        for name, median in medians.items():
            yield Row(f"{work}: {name}", peer_name, median[side], median["peer"], target=1)
        yield Row(f"{work}: geometric mean", peer_name, means[side], means["peer"], target=3)


def _classes(generator: Generator) -> dict[str, Callable[[], Query]]:
    pick, words, tags = generator.rng.choice, generator.words.values, generator.tags.values
    ordinary = words[100:3_000]
    long = [word for word in ordinary if len(word) >= 6]

    def mistyped(word: str) -> str:
        place = generator.rng.randrange(1, len(word))
        return f"{word[:place]}x{word[place + 1 :]}"

    return {
        "text": lambda: Query(f"{pick(words[:100])} {pick(ordinary)}"),
        "text + 2 tags": lambda: Query(pick(ordinary), tuple(generator.rng.sample(tags[:10], 2))),
        "browse": lambda: Query(),
        "browse + tag": lambda: Query(tags=tuple(generator.tags.draw())),
        "common word": lambda: Query(pick(words[:10])),
        "prefix": lambda: Query(pick(long)[:4]),
        "typo": lambda: Query(mistyped(pick(long))),
    }


def ours(query: Query) -> tuple[list[Any], int, dict[str, int]]:
    results, rows = search_with_rows(query)
    return rows, results.total, results.facets["tags"]


def _uncached(query: Query) -> float:
    index.forget_answers()
    return timed(ours)(query)


def _cached(query: Query) -> float:
    search(query)
    return timed(ours)(query)


class Peer:
    """Meilisearch over one kept-alive connection, the quickest way to call it from Python."""

    def __init__(self, url: str) -> None:
        self._connection = HTTPConnection(urlsplit(url).netloc)

    def load(self) -> None:
        settings = {
            "searchableAttributes": SEARCHED,
            "filterableAttributes": ["tags"],
            "rankingRules": [
                "words",
                "typo",
                "proximity",
                "attribute",
                "exactness",
                "installs:desc",
            ],
            "faceting": {"maxValuesPerFacet": TOP_TAGS, "sortFacetValuesBy": {"*": "count"}},
            "pagination": {"maxTotalHits": PACKAGES},
        }
        self._finish("PATCH", "/indexes/packages/settings", settings)
        packages = schema.rows(Package.objects.listed())
        fields = ("pk", "installs", *SEARCHED)
        while batch := list(itertools.islice(packages, 20_000)):
            documents = [{name: row[name] for name in fields} for row in batch]
            self._finish("POST", "/indexes/packages/documents?primaryKey=pk", documents)

    def search(self, query: Query) -> Any:
        request = {
            "q": query.text,
            "matchingStrategy": "all",
            "filter": [f"tags = {json.dumps(tag)}" for tag in query.tags],
            "facets": ["tags"],
            "page": 1,
            "hitsPerPage": PAGE_SIZE,
            "attributesToRetrieve": SHOWN,
        }
        return self._call("POST", "/indexes/packages/search", request)

    def _finish(self, method: str, path: str, body: Any) -> None:
        self._connection.close()  # it may have timed out while the batch was made
        task = f"/tasks/{self._call(method, path, body)['taskUid']}"
        while (status := self._call("GET", task))["status"] in ("enqueued", "processing"):
            time.sleep(0.5)
        assert status["status"] == "succeeded", status

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        content = None if body is None else json.dumps(body).encode()
        self._connection.request(method, path, content, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        answer = json.loads(response.read())
        assert response.status < 300, answer
        return answer
