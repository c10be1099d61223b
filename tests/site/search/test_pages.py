import pytest

from marketplace.site.accounts.rights import Actor
from marketplace.site.artwork.tasks import redraw_outdated
from marketplace.site.moderation import actions
from marketplace.site.pages.browse.listing import NEVER
from marketplace.site.search.query import BEHAVIOURS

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


def access(*kinds):
    return {"hostAccess": [{"kind": kind, "detail": "x"} for kind in kinds]}


PUSHES = {"effects": [{"kind": "pushes", "by": "prompt"}]}


@pytest.mark.parametrize(
    ("kinds", "mark"),
    [
        (["network", "process"], "Runs host commands"),
        (["process", "mount"], "Mounts host paths"),
        (["mount", "no-sandbox", "process"], "No sandbox"),
    ],
)
def test_card_and_page_name_the_gravest_host_access(add, visit, kinds, mark):
    add("risky", traits=access(*kinds))
    assert visit("/browse").select_one(".package-card .caution").text == mark
    assert visit("/w/acme/risky").select_one(".identity .caution").text == mark


def test_a_card_names_its_traits_once(add, visit):
    traits = {"stack": ["dotnet"], "taskSources": ["linear"], **PUSHES}
    add("one", tags=["dotnet", "tdd"], traits=traits)
    for path in ("/", "/browse"):
        card = visit(path).select_one(".package-card")
        assert card.select_one(".traits").text == ".NET · Linear · Pushes commits"
        assert [tag.text for tag in card.select(".tag")] == ["tdd"]
        assert not card.select(".caution")


def test_never_filters_are_offered_where_they_narrow(add, visit):
    add("pusher", name="Pusher", traits=PUSHES | access("mount"))
    add("calm", name="Calm")
    never = filter_link(visit("/browse"), "Pushes commits")
    assert never.select_one(".count").text == "1"

    page = visit(never["href"])
    assert names(page) == ["Calm"]
    assert page.select_one(".chip").text == "Never: Pushes commits"
    assert not page.select("#Filter-without-mount")


def test_every_kind_of_behaviour_has_a_filter():
    assert set(NEVER) == set(BEHAVIOURS)


def test_no_card_offers_a_command_that_fails(publish, publish_deck, visit, owner, admin_user):
    low = publish_deck("@acme/low")
    publish_deck("@acme/top", decks={"@acme/low": "^1"})
    actions.yank(Actor(owner), publish())

    def offered():
        assert not redraw_outdated(100)
        buttons = visit("/browse").select(".package-card [data-copy]")
        return {button["data-copy"].rpartition("/")[2] for button in buttons}

    assert offered() == {"low", "top"}
    actions.set_blocked(admin_user, low.package, True)
    assert offered() == set()
    assert "Cannot be installed" in visit("/browse").select_one(".package-card").text
    actions.set_blocked(admin_user, low.package, False)
    assert offered() == {"low", "top"}


def test_a_page_lists_similar_packages_while_they_are_listed(add, change, visit):
    add("triage", description="Triage and label incoming issues")
    other = add("labeller", description="Label incoming issues by area")
    for n in range(3):
        add(f"other-{n}")

    def similar():
        return [link["href"] for link in visit("/w/acme/triage").select("#Similar a")]

    assert similar() == ["/w/acme/labeller"]
    change(other, unlisted=True)
    assert similar() == []


def test_a_cards_copy_button_shows_icons_and_no_text(add, visit):
    add("wanted")

    button = visit("/browse").select_one(".package-card .copy-button")

    assert (len(button.select("svg.icon")), button.text) == (2, "")
