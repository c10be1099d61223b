"""Searches over HTTP, against Meilisearch. BENCH_PACKAGES sets the size.

Each side is one process, and gives a total, the counts of its filters, and 24 rows with the
passage that matched. The peer is also timed without passages. No address is asked for twice.
The peer takes minutes to index the catalogue, so its data is kept for the next run of that seed.
"""

# mypy: allow-untyped-calls

import hashlib
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from django.db.models import F, QuerySet
from django.utils import timezone

from benchmarks.harness import peers, probe
from benchmarks.harness.catalogue import AUTHOR, PACKAGES, fill_catalogue, indexed_catalogue
from benchmarks.harness.footprint import web_memory
from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from benchmarks.harness.searching import Client, Meilisearch, with_model
from benchmarks.harness.timing import Side, compare, timed
from marketplace.site.artwork.models import DrawingAttempt
from marketplace.site.catalog.models import Package, Version
from marketplace.site.search import vectors
from marketplace.site.search.encoder import Encoder, unit
from marketplace.site.search.engine import PAGE_SIZE
from marketplace.site.search.facets import TOP_TAGS
from marketplace.site.search.models import Embedding
from marketplace.site.search.query import Query
from tests.services.sandmarket import Site

QUERIES, WARM_UP = 60, 10
CHANGES = 50
START_SECONDS = 5  # in which a site loads its model, and runs each periodic task once
EMBEDDED = 1_000
MEMORY_MB, MEMORY_WITH_MODEL_MB = 300, 400
# Meilisearch finds nothing unless the first word matches, so that is no stop word.
SENTENCE = "{} {} for my {} and {} the {}"
SHOWN = ("handle", "kind", "name", "number", "description", "tags", "runs_on_host", "installs")
SEARCHED = ("name", "handle", "tags", "description", "roles", "readme_text")
FACETS = ("tags", "kind", "providers", "sandboxes", "runs_on_host")
PEER_SETTINGS = {
    "searchableAttributes": SEARCHED,
    "filterableAttributes": FACETS,
    "rankingRules": ["words", "typo", "proximity", "attribute", "exactness", "installs:desc"],
    "faceting": {"maxValuesPerFacet": TOP_TAGS, "sortFacetValuesBy": {"*": "count"}},
    "pagination": {"maxTotalHits": PACKAGES},
}

Draw = Callable[[], Query]

_serial = itertools.count()


def run(seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    fill_catalogue(seed)
    with peers.kept_meilisearch(peer_digest()) as server:
        peer = Meilisearch(server.url)
        if peer.size() < PACKAGES:
            peer.load(_documents(Package.objects.listed()), PEER_SETTINGS)
        data = indexed_catalogue()
        _put_off_drawing()
        peer.wait()
        _read_through(server.folder, data)
        yield from by_words(generator, data, peer, server.name)
    yield from by_meaning(generator, data)


def by_words(generator: Generator, data: Path, peer: Meilisearch, name: str) -> Iterator[Row]:
    work = f"Search of {PACKAGES:,}"
    with _site(data) as site:
        medians = _medians(generator, site, peer)
        for kind, it in medians.items():
            yield Row(f"{work}: {kind}", name, it["ours"], it["peer"], target=1)
            yield Row(f"{work}: {kind}", f"{name}, no passages", it["ours"], it["bare"])
        yield Row(f"{work}: geometric mean", name, *_means(medians, "peer"), target=2)
        yield Row(f"{work}: geometric mean", f"{name}, no passages", *_means(medians, "bare"))
        for number in range(CHANGES):  # which leaves the index in several segments
            probe.publish_and_find(f"lived{number}", generator.readme("New"))
        _put_off_drawing()
        means = _means(_medians(generator, site, peer), "peer")
        yield Row(f"{work}, after {CHANGES} publishes: geometric mean", name, *means)
        yield Row(f"{work}: memory", "the limit", web_memory(site), MEMORY_MB, 1, "MB")


def by_meaning(generator: Generator, data: Path) -> Iterator[Row]:
    settings = with_model()
    _embed(Encoder(settings["SEARCH_MODEL"]))
    draw, work = _classes(generator)["sentence"], f"Search of {PACKAGES:,} with the model"
    with _site(data, **settings) as site, _site(data) as plain:
        client, without = Client(site.url), Client(plain.url)
        sides: dict[str, Side[Query]] = {
            "model": timed(lambda query: _ours(client, query)),
            "plain": timed(lambda query: _ours(without, query)),
            "page": timed(lambda _: _ours(client, Query(), "/browse")),
        }
        queries = [draw() for _ in range(5 * QUERIES)]
        times = np.array([[side(query) for side in sides.values()] for query in queries])[QUERIES:]
        (model, words, _), (slow, _, page) = np.percentile(times, [50, 95], axis=0)
        yield Row(f"{work}: a sentence", "the same without", model, words)
        yield Row(f"{work}: a sentence's p95", "a browse page's", slow, page, target=0.5)
        yield Row(f"{work}: memory", "the limit", web_memory(site), MEMORY_WITH_MODEL_MB, 1, "MB")


@contextmanager
def _site(data: Path, **settings: str) -> Iterator[Site]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder), SANDMARKET_DATA=str(data), **settings) as site,
    ):
        time.sleep(START_SECONDS)
        yield site


def _put_off_drawing() -> None:
    """The generated packages have no cards, which the site's worker would draw all the while."""
    later = timezone.now() + timedelta(days=1)
    undrawn = Version.objects.filter(artwork__isnull=True).values_list("pk", flat=True)
    attempts = [DrawingAttempt(version_id=pk, retry_at=later) for pk in undrawn]
    DrawingAttempt.objects.bulk_create(attempts, ignore_conflicts=True)


def _embed(model: Encoder) -> None:
    """Embedding them all would take ten minutes, so each vector is a blend of two real ones."""
    columns = ("latest__name", "latest__description", "latest__tags")
    listings = Package.objects.listed().values_list(*columns)[:EMBEDDED]
    real = np.array([model.embed_listing(*listing) for listing in listings])
    assert len(np.unique(real, axis=0)) > len(real) / 2  # or every package would be as near
    chance = np.random.default_rng(0)

    def blend() -> bytes:
        return vectors.packed(unit(real[chance.integers(len(real), size=2)].sum(axis=0)))

    Embedding.objects.all().delete()
    Embedding.objects.bulk_create(
        Embedding(package_id=pk, version_id=latest, model=model.name, revision=0, vector=blend())
        for pk, latest in Package.objects.listed().values_list("pk", "latest")
    )


def _read_through(*folders: Path) -> None:
    """Both start in the system's file cache, which may have dropped ours while the peer loaded.

    In another process: closing the database's file in this one would release SQLite's locks.
    """
    command: list[str | Path] = ["find", *folders, "-type", "f", "-exec", "cat", "{}", "+"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)  # files come and go


def _medians(generator: Generator, site: Site, peer: Meilisearch) -> dict[str, dict[str, float]]:
    """By class of query, then by side."""
    client = Client(site.url)
    peer.reconnect()
    sides: dict[str, Side[Query]] = {
        "ours": timed(lambda query: _ours(client, query)),
        "peer": timed(lambda query: _theirs(peer, query)),
        "bare": timed(lambda query: _theirs(peer, query, passages=False)),
    }
    medians = {}
    for name, draw in _classes(generator).items():
        warm_up, queries = [draw() for _ in range(WARM_UP)], [draw() for _ in range(QUERIES)]
        # A side that finds nothing would be quick for the wrong reason.
        assert any(json.loads(_ours(client, query))["results"] for query in warm_up), name
        assert any(json.loads(_theirs(peer, query))["hits"] for query in warm_up), name
        medians[name] = compare(sides, queries, warm_up)
    return medians


def _means(medians: dict[str, dict[str, float]], peer: str) -> tuple[float, float]:
    ours, theirs = ([it[side] for it in medians.values()] for side in ("ours", peer))
    return statistics.geometric_mean(ours), statistics.geometric_mean(theirs)


def _classes(generator: Generator) -> dict[str, Draw]:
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
        "sentence": lambda: Query(SENTENCE.format(*generator.words.draw(5))),
    }


def _ours(client: Client, query: Query, path: str = "/api/v1/search") -> bytes:
    """Under a new host name each time, which no cache has an answer for."""
    return client.call("GET", f"{path}?{query.params()}", host=f"n{next(_serial)}.localhost")


def _theirs(peer: Meilisearch, query: Query, passages: bool = True) -> bytes:
    request = {
        "q": query.text,
        "filter": [f"tags = {json.dumps(tag)}" for tag in query.tags],
        "facets": FACETS,
        "page": 1,
        "hitsPerPage": PAGE_SIZE,
        "attributesToRetrieve": SHOWN,
    }
    if passages and query.text:
        request["attributesToHighlight"] = ["description", "readme_text"]
        request |= {"attributesToCrop": ["readme_text"], "cropLength": 24}
    return peer.search(request)


def _documents(packages: QuerySet[Package]) -> Iterator[dict[str, Any]]:
    own = ("pk", "handle", "kind", "installs")
    of_version = {name: F(f"latest__{name}") for name in {*SHOWN, *SEARCHED, *FACETS} - set(own)}
    yield from packages.order_by("pk").values(*own, **of_version).iterator()


def peer_digest() -> str:
    """Of the peer's settings and the generated packages. The five landmarks sway no timing."""
    digest = hashlib.sha256(json.dumps(PEER_SETTINGS).encode())
    for document in _documents(Package.objects.listed().exclude(namespace__name=AUTHOR)):
        digest.update(msgspec.json.encode(document, order="sorted"))
    return digest.hexdigest()[:16]
