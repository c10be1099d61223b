"""Decks obey sandmarket.toml, and `check` judges them."""

import json

import pytest

LOCK, MODULE = "camcorder.lock", "vendor/acme/tool/tool.j"
APPROVED = {"approved": True}


def allow(project, rules):
    project.write("sandmarket.toml", f"[policy]\n{rules}\n")


def errors(project):
    result = project.sandmarket("check", "--json")
    found = [(it["code"], it["file"]) for it in json.loads(result.out)["findings"]]
    assert result.code == bool(found)
    return found


def edit_lock(project, **changes):
    decks = {"@acme/tool": project.lock["@acme/tool"] | changes}
    project.write(LOCK, json.dumps({"lockfileVersion": 1, "decks": decks}))


@pytest.fixture
def record(deck_project, deck_registry):
    """Of an approved deck, installed under a policy."""
    record = deck_registry.publish("@acme/tool", record=APPROVED)
    allow(deck_project, f'registries = ["{deck_registry.url}/"]\napproved-only = true')
    deck_project.needs({"@acme/tool": "^1.0"})
    deck_project.run("install")
    assert errors(deck_project) == []
    return record


def test_the_highest_approved_versions_are_chosen(deck_project, deck_registry, record):
    deck_registry.publish("@acme/tool", "1.1.0", {"@acme/base": "*"}, record=APPROVED)
    deck_registry.publish("@acme/tool", "1.2.0")
    base = deck_registry.publish("@acme/base", "2.0.0")
    assert "not approved: 2.0.0" in deck_project.refused("@acme/base", verb="add")

    base |= APPROVED
    updated = deck_project.run("update")

    assert deck_project.versions == {"@acme/tool": "1.1.0", "@acme/base": "2.0.0"}
    assert "@acme/tool 1.2.0 is newer, but it is not approved" in updated.err
    assert "1.0.0 → 1.1.0  approved" in updated.out


def test_the_registry_s_word_counts_and_not_the_lockfile_s(deck_project, record):
    record["yanked"] = True
    assert errors(deck_project) == [("yanked-version", LOCK)]
    deck_project.run("install")

    record |= {"yanked": False, "approved": False}
    edit_lock(deck_project, approved=True)
    assert errors(deck_project) == [("not-approved", LOCK)]
    assert "not-approved" in deck_project.refused("install", "--frozen")


def test_a_blocked_deck_or_a_silent_registry_fails(deck_project, deck_registry, record):
    (deck_project.root / "sandmarket.toml").unlink()
    for status, code in ((500, "registry-unreachable"), (410, "blocked-version")):
        deck_registry.replies["/deck?name=@acme/tool"] = (status, {}, {})
        assert errors(deck_project) == [(code, LOCK)]


@pytest.mark.parametrize(
    ("key", "code"),
    [("registry", "registry-not-allowed"), ("url", "lockfile-mismatch")],
)
def test_a_lockfile_cannot_lead_outside_the_policy(
    deck_project, other_deck_registry, record, key, code
):
    edit_lock(deck_project, **{key: other_deck_registry.url})
    deck_project.empty_the_cache()

    assert errors(deck_project) == [(code, LOCK)]
    deck_project.refused("install")
    deck_project.run("check")
    assert other_deck_registry.requests == []


def test_a_manifest_cannot_either(deck_project, other_deck_registry, local_repository, record):
    needs = {"@acme/tool": "^1.0", "@other/x": "*"}
    for table in (
        {"registries": {"@other/*": other_deck_registry.url}},
        {"sources": {"@other/x": local_repository.url}},
    ):
        deck_project.needs(needs, **table)
        assert "registry-not-allowed" in deck_project.refused("install")
        assert errors(deck_project) == [("stale-lockfile", "deck.toml")]
    assert other_deck_registry.requests == []


def test_vendored_files_are_judged_where_they_are_there(deck_project, record):
    deck_project.write(MODULE, "edited")
    deck_project.write("vendor/other/deck/deck.j", "")
    deck_project.write("vendor/other/go/main.go", "")
    assert errors(deck_project) == [
        ("unapproved-edit", MODULE),
        ("unapproved-file", "vendor/other/deck/deck.j"),
    ]

    allow(deck_project, "")
    assert errors(deck_project) == []
    (deck_project.root / MODULE).unlink()
    assert errors(deck_project) == [("missing-file", MODULE)]
    deck_project.delete("vendor")
    assert errors(deck_project) == []


def test_a_locked_deck_is_marked_as_its_registry_last_said(deck_project, record):
    assert "1.0.0  approved" in deck_project.run("update").out
    assert "1.0.0  approved" in deck_project.run("list").out
    (deck_project.root / "sandmarket.toml").unlink()
    record["approved"] = False
    assert "approved" not in deck_project.run("update").out + deck_project.run("list").out


def test_a_project_s_apps_obey_its_policy(deck_project, deck_registry, record):
    script = {"package": {"bin": "start"}, "files": {"start": "#!/bin/sh\n"}}
    first = deck_registry.publish("@acme/snake", **script)
    deck_registry.publish("@acme/snake", "1.1.0", **script)
    install = ("app", "install", "--scope", "project")
    assert "not-approved" in deck_project.refused(*install, "@acme/snake")
    assert "registry-not-allowed" in deck_project.refused(*install, "../origin")

    first |= APPROVED
    assert "snake 1.0.0" in deck_project.run(*install, "@acme/snake").out
    assert "snake 1.1.0" in deck_project.run("app", "install", "@acme/snake").out
