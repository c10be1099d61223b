"""Which versions a project gets, and when its lockfile moves."""

import json

import pytest

from tests.deck_builders import deck_files


@pytest.fixture
def locked(deck_project, deck_registry):
    """@a/top and @a/side are locked at 1.0.0 with @a/base, and each has a newer version since."""
    for version in ("1.0.0", "1.1.0"):
        deck_registry.publish("@a/base", version)
        deck_registry.publish("@a/top", version, {"@a/base": f"^{version}"})
        deck_registry.publish("@a/side", version)
        if version == "1.0.0":
            deck_project.needs({"@a/top": "^1", "@a/side": "^1"})
            deck_project.run("install")
    deck_registry.requests.clear()
    return deck_project


def test_a_lockfile_is_installed_with_no_question_to_the_registry(locked, deck_registry):
    before = locked.snapshot()
    locked.delete("vendor")
    locked.empty_the_cache()
    locked.run("install", "--frozen")
    assert locked.snapshot() == before
    assert all(path.startswith("/files/") for path in deck_registry.requests)


def test_adding_a_deck_keeps_the_others_locked_even_if_yanked(locked, deck_registry):
    deck_registry.replies["/deck?name=@a/base"]["versions"]["1.0.0"]["yanked"] = True
    deck_registry.publish("@a/new", "1.0.0", {"@a/base": "^1.0"})
    deck_registry.publish("@a/new", "1.1.0", {"@a/base": "^1.1"})
    locked.run("add", "@a/new")
    assert "@a/new, which is not locked" in locked.run("install").err
    assert set(locked.versions.values()) == {"1.0.0"}


def test_a_locked_deck_moves_only_where_it_must(locked, deck_registry):
    deck_registry.publish("@a/new", "1.0.0", {"@a/base": "^1.1"})
    locked.run("add", "@a/new")
    assert "1.0.0 → 1.1.0" in locked.run("install").out
    assert [name for name, version in locked.versions.items() if version != "1.0.0"] == ["@a/base"]


def test_updating_one_deck_moves_it_and_what_it_needs(locked):
    locked.run("update", "@A/top")
    assert locked.versions == {"@a/base": "1.1.0", "@a/side": "1.0.0", "@a/top": "1.1.0"}
    locked.run("update")
    assert set(locked.versions.values()) == {"1.1.0"}
    assert "not a deck of this project" in locked.refused("update", "@a/typo")


def test_frozen_never_changes_the_lockfile(locked):
    locked.run("add", "@a/top", "^1.1")
    assert "needs @a/top ^1.1, and 1.0.0 is locked" in locked.refused("install", "--frozen")
    locked.run("remove", "@a/top")
    assert "nothing needs @a/base" in locked.refused("install", "--frozen")
    (locked.root / "camcorder.lock").unlink()
    assert "needs a camcorder.lock" in locked.refused("install", "--frozen")


def test_offline_installs_and_resolves_from_the_cache_alone(locked, deck_registry):
    locked.run("query", "@a/side")  # 1.1.0 is now listed in the cache, but not downloaded
    deck_registry.requests.clear()
    before = locked.snapshot()
    locked.delete("vendor")
    (locked.root / "camcorder.lock").unlink()
    locked.run("install", "--offline")
    assert locked.snapshot() == before
    locked.empty_the_cache()
    assert "not in the cache" in locked.refused("install", "--offline")
    assert deck_registry.requests == []


def test_a_damaged_cache_is_never_installed_from(locked):
    before = locked.snapshot()
    for path in (locked.home / ".cache").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-1] + b"!")
    locked.delete("vendor")
    assert "not in the cache" in locked.refused("install", "--offline")
    locked.run("install")
    assert locked.snapshot() == before


def test_a_scope_that_has_moved_stops_an_install_until_an_update(locked, other_deck_registry):
    for name in ("@a/top", "@a/side"):
        other_deck_registry.publish(name, files={"src/other.j": ""})
    locked.run("registry", "a", other_deck_registry.url)
    assert "sandmarket deck update" in locked.refused("install")
    assert "@a/base was locked from" in locked.refused("update", "@a/top")
    locked.run("update")
    assert {entry["registry"] for entry in locked.lock.values()} == {other_deck_registry.url}


def test_no_second_registry_is_tried(deck_project, deck_registry, other_deck_registry):
    deck_registry.publish("@a/top", needs={"@private/core": "*"})
    deck_registry.publish("@private/core", "9.0.0")
    deck_project.needs({"@a/top": "*"}, registries={"@private/*": other_deck_registry.url})
    error = deck_project.refused("install")
    assert "needs @a/top 1.0.0, which needs @private/core *" in error
    assert f"resolves at {other_deck_registry.url} alone" in error
    assert not any("private" in path for path in deck_registry.requests)


def test_conflicts_are_steered_around(locked, deck_registry):
    deck_registry.publish("@a/new", "1.0.0")
    deck_registry.publish("@a/new", "1.1.0", conflicts={"@a/top": "*"})
    locked.run("add", "@a/new")
    locked.run("conflict", "@a/side", "1.0.0")
    locked.run("install")
    assert (locked.versions["@a/new"], locked.versions["@a/side"]) == ("1.0.0", "1.1.0")


def test_dev_decks_stay_locked_and_are_vendored_on_request(locked, deck_registry):
    deck_registry.publish("@a/kit")
    locked.run("add", "@a/kit", "--dev")
    locked.run("install")
    assert "@a/kit" not in locked.lock
    locked.run("install", "--dev")
    locked.run("install", "--frozen")
    assert "a/kit/kit.j" in locked.files()
    locked.delete("vendor")
    locked.run("update")
    assert "@a/kit" in locked.lock
    assert "a/kit/kit.j" not in locked.files()


def test_a_deck_in_both_tables_meets_both_constraints(locked):
    locked.needs({"@a/side": "<1.1.0"}, dev_decks={"@a/side": "^1"})
    locked.run("update", "--dev")
    assert locked.versions == {"@a/side": "1.0.0"}


def test_the_engine_steers_a_choice_and_checks_a_lock(deck_project, deck_registry):
    deck_registry.publish("@a/top", "1.0.0", engines={"jennifer": ">=0.25.0"})
    deck_registry.publish("@a/top", "1.1.0", engines={"jennifer": ">=0.30.0"})
    deck_project.needs({"@a/top": "*"})
    assert "skipped" not in deck_project.run("install", "--engine", "jennifer@0.26.0").err
    assert deck_project.versions == {"@a/top": "1.0.0"}
    deck_project.run("update", "--engine", "jennifer@0.26.0-dev")
    error = deck_project.refused("install", "--engine", "jennifer@0.26.0")
    assert "@a/top 1.1.0 needs jennifer >=0.30.0" in error


def test_a_git_source_is_pinned_by_commit_not_by_tag(deck_project, local_repository):
    local_repository.commit(deck_files("@a/renamed", "3.0.0"), tag="v3.0.0")
    commit = local_repository.commit(deck_files("@a/tool"), tag="v1.0.0")
    local_repository.commit(tag="nightly")
    deck_project.needs({"@a/tool": "*"}, sources={"@a/tool": "../origin"})
    deck_project.run("install")
    entry = deck_project.lock["@a/tool"]
    assert (entry["ref"], entry["commit"], "registry" in entry) == ("v1.0.0", commit, False)

    local_repository.git("tag", "--delete", "v1.0.0")
    local_repository.commit(deck_files("@a/tool", files={"src/tool.j": "moved"}), tag="v1.0.0")
    deck_project.delete("vendor")
    deck_project.empty_the_cache()
    deck_project.run("install")
    assert deck_project.read("vendor/a/tool/tool.j") == "# @a/tool 1.0.0\n"

    local_repository.commit(tag="v2.0.0")
    assert "tag v2.0.0: Its manifest gives another version" in deck_project.refused("update")
    local_repository.delete()
    deck_project.delete("vendor")
    deck_project.run("install", "--offline")


def test_a_lockfile_cannot_name_a_repository_that_the_manifest_does_not(locked, local_repository):
    commit = local_repository.commit(deck_files("@a/side"), tag="v1.0.0")
    entry = {"version": "1.0.0", "kind": "git", "url": local_repository.url, "commit": commit}
    locked.write("camcorder.lock", json.dumps({"decks": locked.lock | {"@a/side": entry}}))
    assert "source of @a/side has changed" in locked.refused("install", "--frozen")


def test_a_registrys_git_version_comes_from_its_snapshot_if_it_has_one(
    deck_project, deck_registry, repository
):
    commit = repository.commit(deck_files("@a/tool", files={"src/tool.j": "git"}), tag="v1.0.0")
    record = deck_registry.publish("@a/tool")
    snapshot = {key: record[key] for key in ("url", "checksum")}
    record |= {"kind": "git", "url": repository.url, "commit": commit, "checksum": ""}
    deck_project.needs({"@a/tool": "*"})
    deck_project.run("install")
    assert deck_project.read("vendor/a/tool/tool.j") == "git"
    assert deck_project.lock["@a/tool"]["registry"] == deck_registry.url
    record["snapshot"] = snapshot
    repository.delete()
    deck_project.run("update")
    assert deck_project.lock["@a/tool"]["checksum"] == snapshot["checksum"]
