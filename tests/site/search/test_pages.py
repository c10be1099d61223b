import pytest

CODEX = [{"role": "fixer", "provider": "codex", "model": "gpt-5"}]


@pytest.fixture
def catalogue(publish):
    publish(slug="one", name="Review one", tags=["Code Review", "ci/cd"], agents=CODEX)
    publish(slug="two", name="Review two", tags=["code-review"])
    publish("other", slug="three", name="Translate", tags=["翻訳", "c++", "c#"])


def names(page):
    return sorted(link.text for link in page.select(".package-card h3 a"))


def filter_link(page, label):
    return next(link for link in page.select("#Filters a") if link.span.text == label)


def test_filters_narrow_with_live_counts_and_come_off_again(catalogue, visit):
    review = filter_link(visit("/browse?q=review"), "code-review")
    assert review.select_one(".count").text == "2"

    page = visit(filter_link(visit(review["href"]), "codex")["href"])
    assert names(page) == ["Review one"]
    assert [field["value"] for field in page.select("input[form=Search]")] == [
        "code-review",
        "codex",
    ]
    assert page.select_one(".chip")["href"] == "/browse?q=review&provider=codex"


def test_every_tag_has_a_working_page(catalogue, visit):
    links = {link.span.text: link["href"] for link in visit("/tags").select(".tag-index a")}
    assert next(iter(links)) == "code-review"
    assert {tag: len(names(visit(url))) for tag, url in links.items()} == {
        "code-review": 2,
        "ci/cd": 1,
        "翻訳": 1,
        "c++": 1,
        "c#": 1,
    }
    assert len(names(visit("/tags/Code%20Review"))) == 2
    visit("/tags/unused", 404)


def test_an_authors_page_has_only_their_packages(catalogue, visit):
    assert names(visit("/u/acme")) == ["Review one", "Review two"]
    assert names(visit("/u/acme?author=other&q=two")) == ["Review two"]
    visit("/u/nobody", 404)


def test_pages_share_out_the_results(publish, visit):
    for n in range(26):
        publish(slug=f"flow-{n}", name=f"Flow {n}")
    first = visit("/browse?sort=newest")
    second = visit(first.select(".pager a")[-1]["href"])
    assert names(second) == ["Flow 0", "Flow 1"]
    assert len(set(names(first) + names(second))) == 26
    assert "end before this page" in visit("/browse?page=9").text


def test_htmx_gets_results_alone_but_history_gets_a_page(catalogue, client):
    fragment = client.get("/browse", headers={"HX-Request": "true"})
    assert "<html" not in fragment.text
    assert "HX-Request" in fragment["Vary"]
    restoring = {"HX-Request": "true", "HX-History-Restore-Request": "true"}
    assert "<html" in client.get("/browse", headers=restoring).text
    assert "<html" in client.get("/browse").text


def test_no_results_offers_a_next_step(catalogue, visit):
    assert "Drop a filter" in visit("/browse?q=review&tag=c%2B%2B").text


def test_a_query_past_the_limit_names_it(db, visit):
    assert "200 characters" in visit("/browse?q=" + "x" * 201, 400).text


def test_a_correction_is_announced(catalogue, visit, client):
    assert "Showing results for “review”" in visit("/browse?q=revew").text
    assert "Showing results for" not in visit("/browse?q=review").text
    assert client.get("/api/v1/search?q=revew").json()["corrected"] == "review"


def test_a_card_shows_the_passage_that_matched_as_text(add, visit):
    add("strict", prompt="Use <b>TDD</b> & small steps")

    passage = visit("/browse?q=tdd").select_one(".passage")

    assert passage.text.strip() == ".sandcastle/task.md: Use <b>TDD</b> & small steps"
    assert [mark.text for mark in passage.select("mark")] == ["TDD"]


def test_a_misspelt_promise_is_refused(db, visit, client):
    assert "pushes" in visit("/browse?without=push", 400).text
    assert client.get("/api/v1/search?without=push").status_code == 400
