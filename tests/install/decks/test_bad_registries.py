"""Registries and archives that are broken, or worse."""

import io
import json
import tarfile

import pytest

from marketplace.core.base import limits
from marketplace.core.base.files import File

DISCOVERY, DECK, FILE = "/.well-known/jennifer-registry", "/deck?name=@a/bad", "/files/@a/bad/1.0.0"


@pytest.fixture
def project(deck_project, deck_registry):
    deck_registry.publish("@a/good")
    deck_project.needs({"@a/good": "*", "@a/bad": "*"})
    return deck_project


def archive_of(*names, link=None):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name in names:
            header = tarfile.TarInfo(name)
            if name == link:
                header.type, header.linkname = tarfile.SYMTYPE, "../../.."
            tar.addfile(header)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"checksum": ""}, "no valid sha256"),
        ({"checksum": f"sha256:{'0' * 64}"}, "does not match its checksum"),
        ({"url": "file:///srv/bad.tar.gz"}, "not an http"),
        ({"kind": "git", "commit": "0" * 40, "url": "../origin"}, "ssh or git URL"),
        ({"kind": "git", "commit": "0" * 40, "url": "file:///srv/bad"}, "ssh or git URL"),
        ({"kind": "git", "commit": "main"}, "commit id"),
        ({"version": "2.0.0"}, 'says that it is "2.0.0"'),
        ({"requires": ["@a/good"]}, "requires is not valid"),
        ({"requires": {"@a/../b": "*"}}, "invalid deck name"),
        ({"requires": {"@a/good": "\x1b[2J"}}, "\\x1b[2J"),
        ({"yanked": "no"}, "yanked is not valid"),
    ],
)
def test_a_bad_record_installs_nothing(project, deck_registry, record, cause):
    deck_registry.publish("@a/bad", record=record)
    assert cause in project.refused("install")


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (DECK, b"<html>", "did not answer as a registry"),
        (DECK, {"name": "@a/good", "versions": {}}, "another deck"),
        (DECK, {"name": "@a/bad", "versions": []}, "versions is not valid"),
        (DECK, (500, {}, b'{"error": "\\u001b[2Jdown"}'), "\\x1b[2Jdown"),
        (FILE, (302, {"Location": "/files/@a/good/1.0.0"}, b""), "has moved"),
        (FILE, (404, {}, b""), "@a/bad 1.0.0"),
        (DISCOVERY, {"apis": [{"version": 2, "basePath": "/v2"}]}, "does not serve version 1"),
        (DISCOVERY, {"apis": [{"version": 1, "basePath": "/v1/../x"}]}, "unsafe"),
        (DISCOVERY, {"apis": [{"version": 1, "basePath": "?x"}]}, "unsafe"),
        (DISCOVERY, {"apis": [{"version": 1}], "features": ["search"]}, "does not list decks"),
    ],
)
def test_a_bad_reply_installs_nothing(project, deck_registry, path, reply, cause):
    deck_registry.publish("@a/bad")
    deck_registry.replies[path] = reply
    assert cause in project.refused("install")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (["src/bad.j", "src/../../x"], "leads out"),
        (["src/bad.j", "/x"], "absolute"),
        (["src/bad.j", "src/.git/config"], "git's own folder"),
        (["src/bad.j", "src/Bad.j"], "letter case"),
        (["src/bad.j", "deck.json"], "more than one manifest"),
        (["src/other.j"], "no src/bad.j"),
    ],
)
def test_a_bad_archive_installs_nothing(project, deck_registry, members, cause):
    deck_registry.publish("@a/bad", archive=archive_of("deck.toml", *members))
    error = project.refused("install")
    assert "@a/bad 1.0.0" in error
    assert cause in error


def test_a_wrapper_folder_is_taken_off_and_links_are_skipped(project, deck_registry):
    members = ["./bad-1/deck.toml", "./bad-1/src/bad.j", "./bad-1/src/up"]
    deck_registry.publish("@a/bad", archive=archive_of(*members, link=members[-1]))
    project.run("install")
    assert project.files("vendor/a/bad") == {"bad.j"}


@pytest.mark.parametrize("wrapper", ["", "src/"])
def test_an_archive_may_hold_nothing_but_src(project, deck_registry, wrapper):
    deck_registry.publish("@a/bad", archive=archive_of(f"{wrapper}src/bad.j"))
    project.run("install")
    assert project.files("vendor/a/bad") == {"bad.j"}


@pytest.mark.parametrize("path", [".env", "main.j", "bin/mine", "vendor/notes"])
@pytest.mark.parametrize("mark", [None, File(b"mine").sha256], ids=["plants", "deletes"])
def test_a_cloned_journal_reaches_only_what_an_install_writes(project, path, mark):
    project.write(".sandmarket-decks/journal.json", json.dumps({path: mark}))
    project.write(path if mark else ".sandmarket-decks/0.old", "mine")
    assert "was not followed" in project.refused("list")


def test_a_cloned_journal_in_an_app_store_reaches_only_apps(project):
    project.write(".jvc/apps/.sandmarket-decks/journal.json", json.dumps({".hidden/x": None}))
    project.write(".jvc/apps/installed.json", json.dumps({"apps": {"snake": {}}}))
    assert "was not followed" in project.refused("app", "uninstall", "snake", "--scope", "project")


def test_a_version_cannot_change_under_a_lockfile(project, deck_registry):
    deck_registry.publish("@a/bad")
    project.run("install")
    deck_registry.publish("@a/bad", files={"src/bad.j": "swapped"})
    assert "other content for @a/bad 1.0.0" in project.refused("update")
    project.empty_the_cache()
    assert "does not match its checksum" in project.refused("install")


def test_no_deck_may_pass_for_the_interpreter(project, deck_registry):
    deck_registry.publish("@a/bad", package={"bin": "src/jennifer"}, files={"src/jennifer": "#!"})
    assert "would hide the interpreter" in project.refused("install")


@pytest.mark.parametrize("limit", ["DECK_ARCHIVE_BYTES", "DECK_INSTALL_BYTES"])
def test_too_many_bytes_are_refused(project, deck_registry, monkeypatch, limit):
    deck_registry.publish("@a/bad")
    monkeypatch.setattr(limits, limit, 20)
    error = project.refused("install")
    assert "more than the 20 bytes" in error or "over the limit" in error


def test_a_registrys_text_is_shown_not_obeyed(project, deck_registry):
    escape = "\x1b]0;title\x07\nforged"
    deck_registry.publish("@a/bad", record={"description": escape, "capabilities": [escape]})
    for printed in (project.run("install").out, project.run("query", "@a/bad").out):
        assert "\\x1b]0;title\\x07\\nforged" in printed
        assert "\x1b" not in printed
