"""Every deck verb passes on what a deck's author has said since publishing."""

import json
from dataclasses import asdict

import pytest

from marketplace.core.base.licences import licence_notice
from marketplace.core.decks.protocol import STATUS_HEADER
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.status import KnownStatus
from marketplace.site.accounts.rights import Actor
from marketplace.site.moderation import actions

YANKED = "@a/low 1.0.0 was yanked by its author: It leaks."
DEPRECATED = "@a/tool is deprecated: Unmaintained. Its successor is @a/next."


def warnings(project, *arguments):
    return json.loads(project.run(*arguments, "--json").out)["warnings"]


@pytest.fixture
def withdrawn(deck_project, deck_registry):
    """A project whose decks were withdrawn after it locked them. Gives the deck's listing."""
    low = deck_registry.publish("@a/low")
    deck_registry.publish("@a/tool", needs={"@a/low": "^1"})
    deck_project.needs({"@a/tool": "^1"})
    assert warnings(deck_project, "install") == []
    low |= {"yanked": True, "yankReason": "It leaks"}
    listing = deck_registry.replies["/deck?name=@a/tool"]
    listing |= {"deprecation": "Unmaintained", "successor": "@a/next"}
    return listing


def test_check_asks_and_the_offline_verbs_remember(deck_project, deck_registry, withdrawn):
    assert warnings(deck_project, "check", "--offline") == []
    assert warnings(deck_project, "check") == [YANKED, DEPRECATED]

    deck_registry.requests.clear()
    for verb in (["install"], ["install", "--frozen"], ["list"], ["check", "--offline"]):
        assert warnings(deck_project, *verb) == [YANKED, DEPRECATED]
    assert f"warning: {DEPRECATED}\n" in deck_project.run("add", "@A/tool").err
    assert f"warning: {YANKED}\n" in deck_project.run("add", "@a/low", "--dev").err
    assert deck_registry.requests == []


def test_an_update_leaves_the_yanked_version_behind(deck_project, deck_registry, withdrawn):
    assert warnings(deck_project, "update", "@a/tool") == [YANKED, DEPRECATED]
    deck_registry.publish("@a/low", "1.0.1")
    assert warnings(deck_project, "update") == [DEPRECATED]
    assert warnings(deck_project, "query", "@a/tool") == [DEPRECATED]
    del withdrawn["deprecation"], withdrawn["successor"]
    assert warnings(deck_project, "update") == warnings(deck_project, "install") == []


def test_add_warns_before_anything_is_written(deck_project, withdrawn):
    added = deck_project.sandmarket("add", "@a/tool@latest", "--dry-run", "--json")
    assert json.loads(added.out)["warnings"] == [YANKED, DEPRECATED]


def test_a_deck_with_all_rights_reserved_is_explained_when_it_arrives(deck_project, deck_registry):
    deck_registry.publish("@a/tool", record={"license": "LicenseRef-All-Rights-Reserved"})
    (said,) = json.loads(deck_project.sandmarket("add", "@a/tool", "--json").out)["warnings"]
    assert said == f"@a/tool: {licence_notice('LicenseRef-All-Rights-Reserved')}"
    assert warnings(deck_project, "update") == []


def test_an_old_answer_gives_its_date(deck_project, deck_registry, withdrawn):
    old = KnownStatus("Old", heard="2020-02-03")
    Cache().keep_note(f"standing @a/tool {deck_registry.url}", asdict(old))
    assert warnings(deck_project, "install") == ["@a/tool is deprecated: Old. (As of 2020-02-03.)"]


def test_check_passes_where_a_registry_cannot_say(deck_project, deck_registry, withdrawn):
    withdrawn["versions"].clear()
    deck_registry.replies["/deck?name=@a/low"] = (503, {}, {"error": "Down."})
    unasked, gone, _ = warnings(deck_project, "check")
    assert "may be missing" in unasked and "Down." in unasked
    assert gone == f"{deck_registry.url} no longer lists @a/tool 1.0.0."


def test_a_registrys_control_characters_are_escaped(deck_project, withdrawn):
    withdrawn |= {"deprecation": "\x1b[2Jold\nerror: ours", "successor": "\x1b]0;x\x07\n" * 999}
    (line,) = [line for line in deck_project.run("check").err.splitlines() if "old" in line]
    assert "\x1b" not in line and "\x07" not in line and "error: ours" in line and len(line) < 999


@pytest.mark.parametrize("header", ["{", "[]", '{"versions": [], "deprecation": 1}', "[" * 9999])
def test_malformed_advice_stops_no_install(deck_project, deck_registry, withdrawn, header):
    archive = deck_registry.replies["/files/@a/tool/1.0.0"]
    deck_registry.replies["/files/@a/tool/1.0.0"] = (200, {STATUS_HEADER: header}, archive)
    deck_project.empty_the_cache()
    assert warnings(deck_project, "install") == []


def test_a_fresh_checkout_gets_notices_from_the_sites_downloads(
    live_server, publish_deck, deck_project, owner, client, monkeypatch
):
    monkeypatch.setenv("SANDMARKET_REGISTRY", live_server.url)
    low, successor = publish_deck("@acme/low"), publish_deck("@acme/next")
    tool = publish_deck("@acme/tool", decks={"@acme/low": "^1"})
    deck_project.sandmarket("add", "@acme/tool")
    actions.yank(Actor(owner), low, "It leaks")
    actions.deprecate(Actor(owner), tool.package, "Old\r\n" + "🌵" * 490, successor.package)

    deck_project.empty_the_cache()
    yanked, deprecated = warnings(deck_project, "install", "--frozen")
    assert yanked == "@acme/low 1.0.0 was yanked by its author: It leaks."
    assert deprecated.startswith("@acme/tool is deprecated: Old 🌵")
    assert deprecated.endswith("… Its successor is @acme/next.")
    download = client.get("/jennifer/v1/files/acme/tool/1.0.0.tar.gz")
    assert len(download[STATUS_HEADER]) < 1000

    deck_project.empty_the_cache()
    listed = warnings(deck_project, "update", "@acme/tool")
    assert listed[0] == yanked and len(listed[1]) > 400
