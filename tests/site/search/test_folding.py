"""Near-identical workflows, and the suggestions that leave them out."""

from itertools import chain

import pytest

from marketplace.site.search import index, ranking
from marketplace.site.search.engine import search
from marketplace.site.search.query import SORTS, Query
from marketplace.site.search.suggestions import featured, similar

PROMPT = "".join(f"Step {number}: do the next thing.\n" for number in range(60))
ABOUT = "Works through the open issues of a repository, one by one, and commits each fix."


@pytest.fixture
def copy(add):
    def copy(slug, installs=0, prompt=PROMPT, **overrides):
        overrides = {"name": slug.title(), "description": ABOUT, **overrides}
        return add(slug, installs, prompt=f"{prompt}Mind {slug}.\n", **overrides)

    return copy


@pytest.fixture
def copies(copy):
    copy("first")
    search(Query())  # so that the others meet it in the index
    copy("second", 50, prompt=PROMPT.replace("\n", ";\r\n"))
    copy("third")


def test_copies_fold_into_the_best_of_them(copies, find):
    for text in ("", "issues"):
        results = search(Query(text))
        assert find(text) == ["second"]
        assert (results.total, list(results.folded.values())) == (3, [2])
        assert results.facets["kinds"] == {"workflow": 3}
    assert find(sort="newest") == ["third"]
    index.rebuild()
    assert find() == ["second"]


def test_folded_ones_can_be_listed(copies, find, visit, client):
    link = visit("/browse").select_one(".folded")

    assert link.text == "and 2 like it"
    assert len(visit(link["href"]).select(".package-card")) == 3
    assert client.get("/api/v1/search").json()["results"][0]["folded"] == 2
    everyone = ["second", "third", "first"]
    assert find(like="acme/first") == find(fold=False) == find(author="acme") == everyone
    assert find(like="acme/absent") == []


@pytest.mark.parametrize("sort", SORTS)
def test_an_exact_name_is_never_folded_away(copies, copy, find, sort):
    copy("fourth", name="Open issues")
    copy("fifth", name="Open issues")

    assert {"fourth", "fifth"} < set(find("open issues", sort=sort))
    assert "first" in find("acme/first", sort=sort)


def test_what_differs_in_purpose_files_or_effects_stays_apart(copy, find):
    copy("plain")
    copy("repurposed", description="Translates the manual into other languages.")
    copy("rewritten", prompt=PROMPT.replace("next", "last"))
    copy(
        "pushing", traits={"effects": [{"kind": "pushes", "by": "code", "file": "a.ts", "line": 1}]}
    )

    assert len(find()) == 4


def test_a_copy_that_changes_leaves_its_family(copies, copy, find):
    copy("first", version="2.0.0", prompt=PROMPT.replace("next", "last"))

    assert find() == ["second", "first"]


def test_a_few_shared_lines_fold_only_exact_copies(publish, find):
    publish(slug="one")
    publish(slug="two")
    publish(slug="three", name="Another")

    assert find() == ["three", "two"]


@pytest.mark.parametrize("text", ["", "issues"])
def test_pages_hold_each_family_once(copies, add, text):
    for number in range(4):
        add(f"other{number}", description=f"Reads issues {number}")

    pages = [search(Query(text, page=page), per_page=2) for page in (1, 2, 3, 4)]

    assert [len(page.ids) for page in pages] == [2, 2, 1, 0]
    assert {page.pages for page in pages} == {3}
    assert sum(1 + page.folded.get(pk, 0) for page in pages for pk in page.ids) == pages[0].total


@pytest.mark.parametrize("scored", [1, 2, 4])
def test_past_the_scored_results_every_word_leads_and_then_installs(
    copies, add, find, monkeypatch, scored
):
    add("part", installs=900, description="Reads nothing but zebras")
    for number in range(5):
        add(f"other{number}", installs=number, description=f"Zebras and issues {'again ' * number}")
    add("zebras-issues")
    by_score = find("zebras issues")
    monkeypatch.setattr(ranking, "SCORED_RESULTS", scored)

    found = find("zebras issues")
    pages = [search(Query("zebras issues", page=page), per_page=3).ids for page in (1, 2, 3, 4)]

    assert by_score[:6] == ["zebras-issues", *(f"other{number}" for number in range(5))]
    assert found[:6] == by_score[:scored] + by_score[scored:6][::-1]
    assert found[6:] == ["part", "second"]
    assert list(chain(*pages)) == search(Query("zebras issues")).ids


def test_similar_packages_share_words_and_do_not_repeat(copies, add, change):
    triage = add("triage", name="Triage", description="Labels the open issues of a repository.")
    add("translator", name="Translator", description="Translates a manual.")
    change(add("hidden", description="Labels the open issues."), unlisted=True)

    [found] = similar(triage.package)

    assert found in search(Query(like="acme/first")).ids


def test_the_home_page_is_popular_and_varied(copies, add):
    ids = {
        slug: add(slug, installs, tags=[tag], author=author).package_id
        for slug, installs, tag, author in [
            ("hit", 5000, "ci", "one"),
            ("sequel", 1100, "ci", "one"),
            ("other", 1000, "docs", "two"),
        ]
    }

    assert featured() == [ids["hit"], ids["other"], ids["sequel"], *search(Query("issues")).ids]
