"""Search quality on ToolE, against Meilisearch at its defaults.

ToolE is a plugin store's 199 listings, and 20,000 tasks that each call for one of them. Clone
https://github.com/HowieHwong/MetaTool (MIT; Huang et al.), and name the folder in TOOLE_DIR.
"""

# mypy: allow-untyped-calls

import csv
import json
import math
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness import peers
from benchmarks.harness.report import Row
from benchmarks.harness.searching import Client, Meilisearch, with_model
from marketplace.core.base import limits
from tests.builders import workflow_files, write_folder
from tests.services.sandmarket import Site
from tests.services.server import eventually

TASKS = 2_000
DEPTH = 5
TARGETS = {"by words alone": 0.52, "with the model": 0.67}
DESCRIPTION_CHARACTERS = 280

Tasks = list[tuple[str, str]]  # a query, and the name of the listing that it calls for

COUNT_EMBEDDINGS = "from marketplace.site.search.models import *; print(Embedding.objects.count())"


def run(seed: int) -> Iterator[Row]:
    folder = os.environ.get("TOOLE_DIR") or sys.exit(__doc__)
    listings, tasks = _read(Path(folder, "dataset"), seed)
    theirs, peer = _of_peer(listings, tasks)
    for label, settings in zip(TARGETS, ({}, with_model()), strict=True):
        ours, work = _of_site(listings, tasks, settings), f"ToolE, {label}: 1 - nDCG@{DEPTH}"
        yield Row(work, peer, 1 - ours, 1 - theirs, 1, unit="")
        yield Row(work, "the target", 1 - ours, 1 - TARGETS[label], 1, unit="")


def _read(folder: Path, seed: int) -> tuple[dict[str, str], Tasks]:
    """Both sides get texts that are cut to our limits."""
    described = json.loads((folder / "plugin_des.json").read_bytes())
    listings = {
        name: " ".join(it.split())[:DESCRIPTION_CHARACTERS] for name, it in described.items()
    }
    with (folder / "data" / "all_clean_data.csv").open(encoding="utf-8", newline="") as file:
        rows = random.Random(seed).sample(list(csv.DictReader(file)), TASKS)
    return listings, [(row["Query"][: limits.QUERY_CHARACTERS], row["Tool"]) for row in rows]


def _ndcg(tasks: Tasks, names_for: Callable[[str], list[str]]) -> float:
    def gain(query: str, wanted: str) -> float:
        names = names_for(query)[:DEPTH]
        return 1 / math.log2(2 + names.index(wanted)) if wanted in names else 0

    return statistics.mean(gain(*task) for task in tasks)


def _of_site(listings: dict[str, str], tasks: Tasks, settings: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch), **settings) as site:
        folders = [
            write_folder(
                Path(scratch, f"p{n}"), workflow_files(slug=f"tool{n}", name=name, description=it)
            )
            for n, (name, it) in enumerate(listings.items())
        ]
        site.manage("import_packages", "--author", "toole", *folders)
        if settings:
            count = ("shell", "--no-imports", "--command", COUNT_EMBEDDINGS)
            assert eventually(lambda: int(site.manage(*count)) == len(listings)), site.log
        client = Client(site.url)

        def names_for(query: str) -> list[str]:
            answer = json.loads(client.call("GET", f"/api/v1/search?{urlencode({'q': query})}"))
            return [result["name"] for result in answer["results"]]

        return _ndcg(tasks, names_for)


def _of_peer(listings: dict[str, str], tasks: Tasks) -> tuple[float, str]:
    with peers.meilisearch() as server:
        peer = Meilisearch(server.url)
        numbered = enumerate(listings.items())
        peer.load(({"pk": n, "name": name, "description": it} for n, (name, it) in numbered), {})
        peer.wait()

        def names_for(query: str) -> list[str]:
            return [hit["name"] for hit in json.loads(peer.search({"q": query}))["hits"]]

        return _ndcg(tasks, names_for), server.name
