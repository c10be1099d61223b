"""Catalogues large enough that some terms are common and others are not."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import asdict

import pytest
from django.db import connection

from benchmarks.harness.database import fill_catalog
from benchmarks.harness.generate import Generator
from marketplace.site.catalog.models import Package
from marketplace.site.search import index, keeping
from marketplace.site.search.engine import PAGE_SIZE, search, search_with_rows
from marketplace.site.search.query import Query

pytestmark = pytest.mark.django_db(transaction=True)

TEXTS = ["", "agent", "review code", "revew", "c", "depl", "merge fix", "pullrequest", "audit"]

ANOTHER_PROCESS = """
import dataclasses, json, sys
import django
from django.conf import settings
from pathlib import Path

data, database, texts = json.loads(sys.argv[1])
settings.DATA_DIR = Path(data)
settings.DATABASES["default"].update(database)
django.setup()
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query

print(json.dumps([dataclasses.asdict(search(Query(it, sort="updated"))) for it in texts]))
"""


@pytest.fixture
def catalogue():
    fill_catalog(Generator(seed=1).packages(600))
    index.catch_up()


def answers():
    return [asdict(search(Query(text, sort="updated"))) for text in TEXTS]


def shown():
    return [search_with_rows(Query(text, sort="updated"))[1] for text in TEXTS]


@pytest.mark.parametrize("saved_every", [8, 1_000])
def test_following_changes_gives_what_building_afresh_does(
    catalogue, add, change, monkeypatch, saved_every
):
    monkeypatch.setattr(keeping, "UNSAVED_CHANGES", saved_every)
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
    followed, followed_rows = answers(), shown()

    index.rebuild()

    assert all(it["total"] for it in followed)
    assert (followed, followed_rows) == (answers(), shown())
    assert (followed_rows[0][0].number, followed_rows[0][0].description) == ("3.0.0", "audit")
    listed = Package.objects.listed()
    tags = Counter(tag for it in listed.values_list("latest__tags", flat=True) for tag in it)
    top = sorted(tags.items(), key=lambda it: (-it[1], it[0]))[:20]
    assert list(followed[0]["facets"]["tags"].items()) == top
    by_installs = list(listed.order_by("-installs", "-updated_at").values_list("pk", flat=True))
    assert search(Query(page=12)).ids == by_installs[11 * PAGE_SIZE : 12 * PAGE_SIZE]


def test_pages_by_relevance_hold_every_match_once(catalogue):
    for text in ("review code", "depl"):
        first = search(Query(text))
        pages = [search(Query(text, page=page + 1)).ids for page in range(first.pages)]

        assert first.pages > 2
        assert {len(ids) for ids in pages[:-1]} == {PAGE_SIZE}
        assert len({pk for ids in pages for pk in ids}) == sum(map(len, pages)) == first.total


@pytest.mark.parametrize("saved_table", ["whole", "cut short"])
def test_processes_that_share_an_index_agree(catalogue, add, settings, saved_table):
    add("latest-news", description="An agent", tags=["agent"])
    if saved_table == "cut short":
        table = settings.DATA_DIR / "index" / "table.bin"
        table.write_bytes(table.read_bytes()[:5_000])
    job = json.dumps([settings.DATA_DIR, connection.settings_dict, TEXTS], default=str)
    command = [sys.executable, "-c", ANOTHER_PROCESS, job]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "marketplace.settings"}

    others = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    ours = answers()

    assert [json.loads(other.communicate()[0]) for other in others] == [ours, ours]
