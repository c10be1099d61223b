"""Catalogues large enough that some terms are common and others are not."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest
from django.db import connection

from benchmarks.harness.database import fill_catalog
from benchmarks.harness.generate import Generator
from marketplace.core.base.files import File
from marketplace.site.catalog.models import Package
from marketplace.site.search import index, matching, schema
from marketplace.site.search.engine import PAGE_SIZE, search
from marketplace.site.search.query import Query

pytestmark = pytest.mark.django_db(transaction=True)

TEXTS = ["", "agent", "revew", "c", "depl", "pullrequest", "audit"]

ANOTHER_PROCESS = """
import json, sys
import django
from django.conf import settings
from pathlib import Path

data, database, texts = json.loads(sys.argv[1])
settings.DATA_DIR = Path(data)
settings.DATABASES["default"].update(database)
django.setup()
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query

found = [search(Query(it, sort="updated")) for it in texts]
print(json.dumps([{"total": it.total, "ids": it.ids, "facets": it.facets} for it in found]))
"""


@cache
def generated():
    return list(Generator(seed=1).packages(1_200))


@pytest.fixture
def catalogue():
    fill_catalog(generated()[:600])
    index.catch_up()


def answers():
    found = [search(Query(text, sort="updated")) for text in TEXTS]
    return [{"total": it.total, "ids": it.ids, "facets": it.facets} for it in found]


def test_following_changes_gives_what_building_afresh_does(catalogue, add, change):
    answers()  # so that there are sets to keep up to date
    chance = random.Random(1)
    packages = list(Package.objects.select_related("latest", "namespace"))
    chosen = chance.sample(packages, 30)
    for turn, package in enumerate(chosen):
        if turn % 3 == 0:
            change(package.latest, unlisted=True)
        elif turn % 3 == 1:
            text = {"description": chance.choice(TEXTS[1:]), "tags": ["agent", "fresh"]}
            add(package.slug, author=package.namespace.name, version="2.0.0", **text)
        else:
            add(f"new-{turn}", installs=turn, readme=chance.choice(TEXTS[1:]), tags=["fresh"])
        search(Query())
    for package in chosen[1::3]:  # each a second time
        add(package.slug, author=package.namespace.name, version="3.0.0", description="audit")
        search(Query())
    followed = answers()

    index.rebuild()

    assert all(it["total"] for it in followed)
    assert followed == answers()
    listed = Package.objects.listed()
    tags = Counter(tag for it in listed.values_list("latest__tags", flat=True) for tag in it)
    top = sorted(tags.items(), key=lambda it: (-it[1], it[0]))[:20]
    assert list(followed[0]["facets"]["tags"].items()) == top
    by_installs = list(listed.order_by("-installs", "-updated_at").values_list("pk", flat=True))
    assert search(Query(page=12)).ids == by_installs[11 * PAGE_SIZE : 12 * PAGE_SIZE]


def test_common_words_are_read_before_the_first_search(catalogue, monkeypatch):
    monkeypatch.setattr(matching, "_FEW", 100)
    total = search(Query("agent")).total
    index.rebuild()
    snapshot = index.catch_up()

    matching.read_common_words(snapshot)

    monkeypatch.delattr(snapshot, "searcher")
    assert len(snapshot.holding(schema.DESCRIBED, "agent")) == total > 100


def test_pages_by_relevance_hold_every_match_once(catalogue):
    for text in ("review code", "depl", "agent unheard"):
        first = search(Query(text))
        pages = [search(Query(text, page=page + 1)).ids for page in range(first.pages)]

        assert first.pages > 2
        assert {len(ids) for ids in pages[:-1]} == {PAGE_SIZE}
        assert len({pk for ids in pages for pk in ids}) == sum(map(len, pages)) == first.total


def test_processes_that_share_an_index_agree(catalogue, add, settings):
    add("latest-news", description="An agent", tags=["agent"])
    job = json.dumps([settings.DATA_DIR, connection.settings_dict, TEXTS], default=str)
    command = [sys.executable, "-c", ANOTHER_PROCESS, job]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "marketplace.settings"}

    others = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    ours = answers()

    assert [json.loads(other.communicate()[0]) for other in others] == [ours, ours]


def test_bm25_ranks_past_a_thousand_matches(add, find):
    fill_catalog(generated())
    add("best", name="Agent for agents", description="An agent.", tags=["agent"])

    assert search(Query("agent")).total > 1_000
    assert find("agent")[0] == "best"


def test_installs_decide_among_more_equal_matches_than_are_reranked(change, find):
    same = {"name": "Same", "description": "Will deploy it", "tags": (), "roles": ()}
    files = {"README.md": File(b"Text")}
    fill_catalog(
        replace(it, **same, slug=f"p{n}", namespace="acme", files=files)
        for n, it in enumerate(generated()[:150])
    )
    change(Package.objects.get(slug="p140").latest, installs=10**6)

    assert find("deploy")[0] == "p140"
