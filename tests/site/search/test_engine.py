import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from marketplace.site.catalog.models import Package
from marketplace.site.search.engine import PAGE_SIZE, all_tags, search
from marketplace.site.search.query import SORTS, Query

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def agents(*providers):
    return [{"role": name, "provider": name, "model": "m"} for name in providers]


@pytest.fixture
def three(add, change):
    add("one", tags=["ci", "lint"], agents=agents("codex", "pi"), sandboxProviders=["docker"])
    add(
        "two",
        tags=["ci"],
        agents=agents("pi"),
        sandboxProviders=["podman"],
        disclosures={"hostHooks": ["make"]},
    )
    change(add("three", author="other", tags=["docs"]), kind="deck")


@pytest.mark.both_databases
def test_filters_narrow(three, find):
    assert find(tags=("ci",)) == find(provider="pi") == find(author="acme") == ["two", "one"]
    assert find(tags=("ci", "lint")) == find("nothing", provider="codex") == ["one"]
    assert find(sandbox="podman") == find(host="yes") == ["two"]
    assert find(kind="deck") == ["three"]
    assert find(kind="deck", provider="pi") == find(tags=("absent",)) == find(kind="x") == []


def test_a_choice_is_counted_as_if_switched(three):
    results = search(Query(provider="codex", kind="workflow"))

    assert results.total == 1
    assert results.facets == {
        "approved": {},
        "origins": {"published": 1},
        "tags": {"ci": 1, "lint": 1},
        "kinds": {"workflow": 1},
        "providers": {"pi": 2, "codex": 1},
        "sandboxes": {"docker": 1},
        "host": {"no": 1},
        "stack": {},
        "tasks": {},
        "without": {"host-hook": 1},
    }
    assert list(results.facets["providers"]) == ["pi", "codex"]
    assert search(Query(kind="deck")).facets["kinds"] == {"workflow": 2, "deck": 1}


def test_traits_filter_and_are_counted(add, find):
    pushes, closes = (
        {"kind": kind, "by": "prompt", "file": "a.md", "line": 1}
        for kind in ("pushes", "closes-issues")
    )
    mount = {"kind": "mount", "detail": "~/.ssh", "file": ".sandcastle/main.ts", "line": 1}
    add("bold", traits={"stack": ["rust", "node"], "effects": [pushes, closes]})
    add("nosy", traits={"stack": ["node"], "taskSources": ["linear"], "hostAccess": [mount]})
    add("tame", traits={"stack": ["node"], "taskSources": ["jira"]})

    for text in ("", "nothing"):
        assert find(text, stack="rust") == ["bold"]
        assert find(text, tasks="linear", without=("pushes",)) == ["nosy"]
        assert find(text, without=("pushes", "mount")) == ["tame"]
    [bold] = search(Query("bold")).traits.values()
    assert bold == (["node", "rust"], [], ["closes-issues", "pushes"])
    facets = search(Query(stack="node", without=("pushes",))).facets
    assert facets["stack"] == {"node": 2}
    assert facets["tasks"] == {"jira": 1, "linear": 1}
    assert facets["without"] == {"pushes": 2, "closes-issues": 2, "mount": 1}


def test_sorts(add, find):
    add("old")
    add("loved", 2**40)
    add("liked", 2**40 - 1)
    add("new")
    add("old", version="1.0.1")

    assert find() == find(sort="installs") == ["loved", "liked", "old", "new"]
    assert find("nothing", sort="newest") == ["new", "liked", "loved", "old"]
    assert find(sort="updated") == ["old", "new", "liked", "loved"]


def test_an_empty_catalogue(db):
    results = search(Query())

    assert (results.total, results.ids, results.pages) == (0, [], 1)
    assert not any(results.facets.values())
    assert all_tags().total == 0


def test_pages_and_counts_agree_with_the_database_however_the_index_grew(add, change):
    chance = random.Random(1)
    versions = []
    for number in range(60):
        tags = [f"t{n}" for n in chance.sample(range(400), 7)] + ["few"] * (number < 11)
        versions.append(add(f"pkg{number}", tags=tags))
    for number, version in enumerate(chance.sample(versions, 60)):
        change(version, created_at=NOON, updated_at=NOON, unlisted=version is versions[-1])
        if number % 7 == 0:
            search(Query())
    listed = list(Package.objects.listed().select_related("latest").order_by("-pk"))

    for text in ("", "nothing", "noth"):
        for sort in SORTS[bool(text) :]:
            pages = [search(Query(text, sort=sort, page=page)) for page in (1, 2, 3, 4)]
            assert [pk for page in pages for pk in page.ids] == [it.pk for it in listed]
            assert [len(page.ids) for page in pages] == [PAGE_SIZE, PAGE_SIZE, 11, 0]
            assert {(page.total, page.pages) for page in pages} == {(59, 3)}
    assert search(Query("noth")).ids == [it.pk for it in listed[:PAGE_SIZE]]

    def tag_counts(packages):
        counts = Counter(tag for package in packages for tag in package.latest.tags)
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))

    few = [package for package in listed if "few" in package.latest.tags]
    assert list(search(Query()).facets["tags"].items()) == tag_counts(listed)[:20]
    assert list(search(Query(tags=("few",))).facets["tags"].items()) == tag_counts(few)[:20]
    assert list(all_tags(2, 50).counts.items()) == tag_counts(listed)[50:100]
    assert all_tags().total == len(tag_counts(listed))


@pytest.mark.both_databases
def test_the_very_next_search_sees_each_change(add, change, find):
    assert find("alpha") == []
    add("demo", description="alpha", tags=["before"])
    assert (find("alpha"), all_tags().counts) == (["demo"], {"before": 1})

    version = add("demo", version="2.0.0", description="omega", tags=["after"])
    assert (find("alpha"), find("omega"), all_tags().counts) == ([], ["demo"], {"after": 1})

    change(version, blocked=True)
    assert (find(), find("demo"), all_tags().counts) == ([], [], {})

    change(version, blocked=False)
    assert find() == ["demo"]
