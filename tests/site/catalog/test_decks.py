from io import StringIO

import jsonschema
import pytest
from django.core.management import CommandError, call_command

from marketplace import resources
from marketplace.core.base import limits
from marketplace.core.check import check_folder
from marketplace.site.accounts.rights import Actor
from marketplace.site.artwork.tasks import redraw_outdated
from marketplace.site.catalog.models import Package, Version
from marketplace.site.moderation import actions
from marketplace.site.pages import manual
from tests.deck_builders import deck_manifest

EXAMPLES = sorted((resources.EXAMPLES / "decks").iterdir())


def drawn(version):
    version.refresh_from_db()
    return {node["label"]: node["detail"] for node in version.graph["nodes"]}


def words(page, selector):
    return " ".join(page.select_one(selector).get_text(" ").split())


def test_the_examples_come_out_right_in_any_order(db, visit, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        call_command("import_packages", *EXAMPLES, author="examples", stdout=StringIO())

    assert [check_folder(folder).warnings for folder in EXAMPLES] == [()] * 5
    top = Version.objects.get(package__slug="portcheck")
    assert drawn(top)["@examples/textkit"] == "1.2.0"
    assert (len(top.graph["nodes"]), len(top.graph["edges"])) == (5, 5)
    page = visit("/d/examples/portcheck")
    assert "@examples/textkit" in words(page, ".diagram-scroll")
    assert "Through @examples/probe" in words(page, "#Runs [data-capability=net]")
    copied = {button["data-copy"] for button in page.select("[data-copy]")}
    assert {"@examples/portcheck", 'import "@examples/portcheck/";'} <= copied
    used_by = words(visit("/d/examples/textkit"), "#Dependants")
    assert used_by == "Used by 2 decks @examples/elapsed @examples/tabular"
    assert len(visit("/browse?kind=deck&tag=monitoring").select("a[href^='/d/']")) == 2


def test_a_deck_is_imported_only_under_its_own_scope(db):
    with pytest.raises(CommandError):
        call_command("import_packages", EXAMPLES[0], author="acme", stderr=(said := StringIO()))
    assert "wrong-scope" in said.getvalue()
    assert not Package.objects.exists()


@pytest.mark.both_databases
def test_the_page_and_diagram_follow_new_and_yanked_versions(publish_deck, visit, owner):
    top = publish_deck("@acme/top", decks={"@acme/mid": "^1"})
    publish_deck("@acme/mid", decks={"@acme/low": "^1", "@else/where": "^2"})
    publish_deck("@acme/low")
    risky = publish_deck("@acme/low", "1.1.0", {"capabilities": ["exec"]})
    redraw_outdated(10)

    assert drawn(top)["@acme/low"] == "1.1.0"
    assert drawn(top)["@else/where"] == "^2 · not on this site"
    runs = words(visit("/d/acme/top"), "#Runs")
    assert "Starts other programs Through @acme/low" in runs
    assert "@else/where is not on this site" in runs

    actions.yank(Actor(owner), risky)
    assert "exec" not in words(visit("/d/acme/top"), "#Runs")
    assert not redraw_outdated(10)
    assert drawn(top)["@acme/low"] == "1.0.0"


def test_the_host_mark_and_diagram_follow_what_a_deck_pulls_in_at_once(
    publish_deck, client, admin_user, django_capture_on_commit_callbacks
):
    def marked():
        found = client.get("/api/v1/search", {"host": "yes"}).json()["results"]
        return {result["handle"] for result in found}

    publish_deck("@acme/low")
    risky = publish_deck("@acme/low", "1.1.0", {"capabilities": ["exec"]})
    publish_deck("@acme/mid", decks={"@acme/low": "^1"})
    top = publish_deck("@acme/top", decks={"@acme/mid": "^1"})
    assert marked() == {"@acme/low", "@acme/mid", "@acme/top"}

    with django_capture_on_commit_callbacks(execute=True):
        actions.set_blocked(admin_user, risky, True)
    assert marked() == set()
    assert drawn(top)["@acme/low"] == "1.0.0"


def test_an_unsolvable_deck_still_has_its_page(publish_deck, visit):
    publish_deck("@acme/low")
    publish_deck("@acme/top", decks={"@acme/low": "^2"}, conflicts={"@old/x": "<1.0.0"})
    page = visit("/d/acme/top")
    assert "which needs @acme/low ^2" in words(page, "#Runs")
    assert "@old/x <1.0.0" in words(page, "#Conflicts")


def test_a_cycle_is_drawn_once(publish_deck):
    publish_deck("@acme/a", decks={"@acme/b": "*"})
    version = publish_deck("@acme/b", decks={"@acme/a": "*"})
    assert drawn(version) == {"@acme/b": "1.0.0", "@acme/a": "1.0.0"}
    assert len(version.graph["edges"]) == 2


def test_a_large_graph_is_folded(publish_deck):
    version = publish_deck(decks={f"@far/d{n}": "*" for n in range(100)})
    assert len(drawn(version)) == limits.GRAPH_NODES
    assert "38 more decks" in drawn(version)


def test_only_the_latest_version_of_a_listed_deck_is_a_dependant(publish_deck, visit, owner):
    publish_deck("@acme/low")
    publish_deck("@acme/former", decks={"@acme/low": "*"})
    publish_deck("@acme/former", "2.0.0")
    hidden = publish_deck("@acme/hidden", decks={"@acme/low": "*"})
    actions.set_unlisted(Actor(owner), hidden.package, True)
    assert "No deck on this site" in words(visit("/d/acme/low"), "#Dependants")


@pytest.mark.both_databases
def test_every_surface_answers_for_a_deck(publish_deck, client):
    publish_deck()
    publish_deck(version="1.1.0", package={"authors": ["<script>x</script>"]})
    assert b"<script>x" not in client.get("/d/acme/tool").content
    tails = ["card.png", "diagram.svg", "files/src/tool.j", "raw/deck.toml"]
    for tail in ["versions", "badge.svg", "compare/1.0.0...1.1.0", *(f"1.0.0/{t}" for t in tails)]:
        assert client.get(f"/d/acme/tool/{tail}").status_code == 200, tail
    record = client.get("/api/v1/decks/acme/tool/1.0.0").json()
    assert (record["handle"], record["latest"]) == ("@acme/tool", "1.1.0")
    assert [file["path"] for file in record["files"]] == ["src/tool.j"]
    assert client.get("/api/v1/decks/acme/tool").json()["version"] == "1.1.0"


def test_the_schema_and_reference_are_made_from_the_model(client, db):
    validator = jsonschema.Draft202012Validator(client.get("/schema/deck-v1.json").json())
    assert validator.is_valid(deck_manifest(decks={"@Acme/lib": "^1"}, registries={"*": "x"}))
    assert all(validator.is_valid(check_folder(folder).manifest) for folder in EXAMPLES)
    for wrong in ({"decks": {"http": "*"}}, {"version": 1}, {"package": {"capabilities": ["fs"]}}):
        assert not validator.is_valid(wrong)
    assert "<code>bin-dir</code>" in manual.html("deck-manifest")
