"""A deck's host mark, page and Markdown twin count all that it may pull in."""

import pytest

from marketplace.site.accounts.rights import Actor
from marketplace.site.artwork.tasks import redraw_outdated
from marketplace.site.catalog.closure import ENGINES_RESOLVED
from marketplace.site.moderation import actions

EXEC = {"capabilities": ["exec"]}


@pytest.fixture
def runs_programs(client, visit):
    """Whether @acme/top is said to, which every surface must agree on."""

    def ask():
        assert not redraw_outdated(100)
        page = visit("/d/acme/top")
        filed = client.get("/api/v1/search", {"host": "yes"}).json()["results"]
        (agreed,) = {
            "Runs on the host" in page.select_one(".identity").text,
            bool(page.select("#Runs [data-capability=exec]")),
            "`exec`: Starts other programs" in client.get("/d/acme/top.md").text,
            "@acme/top" in {result["handle"] for result in filed},
        }
        return agreed

    return ask


@pytest.mark.parametrize("withdrawal", ["block the deck", "block the version", "yank"])
@pytest.mark.parametrize("risky", ["@acme/mid", "@acme/low"])
def test_withdrawing_a_deck_hides_nothing_from_its_dependants(
    withdrawal, risky, publish_deck, runs_programs, visit, client, owner, admin_user
):
    publish_deck("@acme/low", package=EXEC if risky == "@acme/low" else None)
    publish_deck("@acme/mid", "0.9.0")
    mid = publish_deck(
        "@acme/mid", package=EXEC if risky == "@acme/mid" else None, decks={"@acme/low": "^1"}
    )
    top = publish_deck("@acme/top", decks={"@acme/mid": "^1"})

    if withdrawal == "yank":
        actions.yank(Actor(owner), mid)
    else:
        actions.set_blocked(admin_user, mid.package if "deck" in withdrawal else mid, True)

    assert runs_programs()
    state, page = "yanked" if withdrawal == "yank" else "blocked", visit("/d/acme/top")
    for text in (page.select_one("#Runs").text, client.get("/d/acme/top.md").text):
        assert f"@acme/mid 1.0.0 was {state}" in text
    assert "sandmarket add" not in page.select_one(".install").text
    top.refresh_from_db()
    assert f"1.0.0 · {state}" in [node["detail"] for node in top.graph["nodes"]]


@pytest.mark.parametrize(
    ("top_runs_on", "newest_runs_on", "is_marked"),
    [
        ({}, {}, False),
        ({}, {"jennifer": ">=0.27.0"}, True),
        ({"jennifer": ">=0.25.0"}, {"jennifer": ">=0.27.0"}, True),
        ({"jennifer": ">=0.27.0"}, {"jennifer": ">=0.27.0"}, False),
        ({"jennifer": ">=0.27.0"}, {"jennifer": ">=0.27.0 <0.29.0"}, True),
        ({"jennifer": ">=0.27.0"}, {"jennifer": "^0.27"}, True),
        ({"jennifer": "^0.27.2"}, {"jennifer": "^0.27"}, False),
        ({"jennifer": "*", "jennifer-tiny": "*"}, {"jennifer": "*"}, True),
    ],
)
def test_an_older_version_counts_if_a_supported_engine_gets_it(
    top_runs_on, newest_runs_on, is_marked, publish_deck, runs_programs
):
    publish_deck("@acme/low", package=EXEC)
    publish_deck("@acme/low", "1.1.0", engines=newest_runs_on)
    publish_deck("@acme/top", decks={"@acme/low": "^1"}, engines=top_runs_on)
    assert runs_programs() is is_marked


def test_a_deck_that_only_an_older_engine_pulls_in_is_followed(publish_deck, runs_programs, visit):
    publish_deck("@acme/shim")
    publish_deck("@acme/low", decks={"@acme/shim": "^1"})
    publish_deck("@acme/low", "1.1.0", engines={"jennifer": ">=0.27.0"})
    publish_deck("@acme/top", decks={"@acme/low": "^1"})
    assert not runs_programs()

    publish_deck("@acme/shim", "1.1.0", EXEC)
    assert runs_programs()
    assert "@acme/shim (1.1.0, on some engines)" in visit("/d/acme/top").select_one("#Runs").text


def test_past_the_limit_on_engines_every_version_counts(publish_deck, runs_programs):
    publish_deck("@acme/low", "0.1.0", EXEC)
    for minor in range(ENGINES_RESOLVED + 1):
        publish_deck("@acme/low", f"1.{minor}.0", engines={"jennifer": f">=0.{minor}.0"})
    publish_deck("@acme/top", decks={"@acme/low": "^1"})
    assert runs_programs()
