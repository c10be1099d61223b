import json

import pytest

from marketplace.core.base.files import File
from tests.deck_builders import deck_files

SCRIPT = "#!/usr/bin/env -S jennifer run\n"


def app(version="1.0.0", script=SCRIPT, **tables):
    files = {"bin/start": script, "data/words.txt": version}
    return deck_files("snake", version, {"bin": "bin/start"}, files, **tables)


def installed(project, *options):
    return json.loads(project.run("app", "list", "--json", *options).out)["apps"]


def test_an_app_from_git_is_installed_updated_and_uninstalled(
    deck_project, deck_registry, local_repository
):
    deck_registry.publish("@a/board", package={"capabilities": ["net"]})
    commit = local_repository.commit(app(decks={"@a/board": "^1"}), tag="v1.0.0")
    assert "net" in deck_project.run("app", "install", "../origin", "--version", "^1").out
    store = deck_project.home / ".local/share/jvc/apps"
    command = deck_project.home / ".local/bin/snake"
    assert command.resolve() == store / "snake/bin/start"
    assert (store / "snake/vendor/a/board/board.j").is_file()
    assert installed(deck_project)["snake"] == {
        "url": local_repository.url,
        "version": "1.0.0",
        "ref": "v1.0.0",
        "commit": commit,
        "entry": "bin/start",
        "deck": "",
        "spec": "^1",
        "registry": deck_registry.url,
    }

    local_repository.commit(app("1.1.0"), tag="1.1.0")
    local_repository.commit(app("2.0.0"), tag="v2.0.0")
    deck_project.run("app", "update")
    assert (store / "snake/data/words.txt").read_text() == "1.1.0"
    assert not (store / "snake/vendor").exists()

    deck_project.run("app", "uninstall", "snake")
    assert [path.name for path in store.iterdir()] == ["installed.json"]
    assert not command.is_symlink()
    assert "No app" in deck_project.refused("app", "uninstall", "../snake")


def test_an_untagged_repository_gives_its_head_or_a_pinned_commit(deck_project, local_repository):
    first = local_repository.commit({"origin": File(b"#!/bin/sh\n")})
    head = local_repository.commit()
    assert "no version tags" in deck_project.refused("app", "install", "../origin", "--version=*")
    deck_project.run("app", "install", "../origin")
    deck_project.run("app", "install", "../origin", "--commit", first[:10], "--name", "old")
    deck_project.run("app", "update", "old")
    commits = {name: entry["commit"] for name, entry in installed(deck_project).items()}
    assert commits == {"origin": head, "old": first}


@pytest.fixture
def listed(deck_project, deck_registry):
    """Publishes an app, and returns the arguments that install it in the project."""

    def publish(name="@a/snake", script=SCRIPT, **tables):
        deck_registry.publish(name, package={"bin": "run"}, files={"run": script}, **tables)
        return "app", "install", name, "--scope", "project"

    return publish


def test_a_registrys_archive_is_an_app_too(deck_project, listed):
    deck_project.run(*listed())
    assert str((deck_project.root / "bin/snake").readlink()) == "../.jvc/apps/snake/run"
    assert installed(deck_project) == {}
    assert installed(deck_project, "--scope", "project")["snake"]["deck"] == "@a/snake"


def test_a_repositorys_login_is_not_printed(deck_project):
    ledger = {"apps": {"snake": {"url": "https://me:secret@git.example/snake"}}}
    deck_project.write(".jvc/apps/installed.json", json.dumps(ledger))
    for options in ([], ["--json"]):
        listed = deck_project.run("app", "list", "--scope", "project", *options).out
        assert "git.example" in listed and "secret" not in listed


def test_a_name_that_is_taken_is_refused(deck_project, listed):
    deck_project.run(*listed())
    assert "already installed from @a/snake" in deck_project.refused(*listed("@b/snake"))
    deck_project.write("bin/mine", "mine")
    assert "another program" in deck_project.refused(*listed("@b/snake"), "--name", "mine")
    for name in ("../up", "installed.json", ".hidden"):
        assert "cannot name an app" in deck_project.refused(*listed(), "--name", name)


@pytest.mark.parametrize("script", ["no shebang", "#!/usr/bin/env jennifer\n"])
def test_a_script_that_could_not_start_is_refused(deck_project, listed, script):
    assert "needs a first line" in deck_project.refused(*listed(script=script))


def test_an_app_cannot_read_a_repository_on_this_machine(deck_project, listed):
    arguments = listed(needs={"@a/b": "*"}, sources={"@a/b": "../origin"})
    assert "a path on this machine" in deck_project.refused(*arguments)


def test_an_app_that_the_engine_cannot_run_is_refused(deck_project, listed):
    arguments = listed(engines={"jennifer": ">=0.30.0"})
    assert ">=0.30.0" in deck_project.refused(*arguments, "--engine", "jennifer@0.25.0")
