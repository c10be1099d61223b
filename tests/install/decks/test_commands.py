"""Commands where symbolic links cannot be made."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

ECHO = '#!/bin/sh\nprintf "%s|" "$@"\n'


@pytest.fixture(autouse=True)
def no_links(monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError("Operation not permitted")

    monkeypatch.setattr(os, "symlink", refuse)


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")


def output(command):
    return subprocess.check_output([command, "a b", "$c"], text=True, cwd="/")


def publish(registry, path, script=ECHO, name="@a/tool"):
    registry.publish(name, package={"bin": path}, files={path: script})


@pytest.mark.parametrize("remembered", [True, False])
def test_a_decks_command_runs_and_is_pruned(deck_project, deck_registry, remembered):
    publish(deck_registry, "src/it's here/go")
    deck_project.needs({"@a/tool": "*"})
    deck_project.run("install")
    assert output(deck_project.root / "bin/go") == "a b|$c|"
    assert "Up to date" in deck_project.run("install").out
    if not remembered:
        deck_project.empty_the_cache()
    deck_project.run("remove", "@a/tool")
    deck_project.run("install")
    assert deck_project.files("") == {"deck.toml", "camcorder.lock"}


def test_an_install_that_fails_takes_its_launcher_back(deck_project, deck_registry):
    publish(deck_registry, "src/go")
    deck_project.needs({"@a/tool": "*"})
    deck_project.write("vendor/a", "mine")
    assert "Move it away" in deck_project.refused("install")


@pytest.mark.parametrize("scope", ["user", "project", "o'dd place"])
def test_an_app_runs_updates_and_uninstalls(deck_project, deck_registry, scope):
    publish(deck_registry, "run")
    deck_project.run("app", "install", "@a/tool", "--scope", scope)
    folder = {"user": deck_project.home / ".local", "project": Path()}.get(scope, Path(scope))
    deck_project.run("app", "update", "--scope", scope)
    assert output(folder.resolve() / "bin/tool") == "a b|$c|"
    deck_project.run("app", "uninstall", "tool", "--scope", scope)
    assert not any((folder / "bin").iterdir())


@pytest.mark.parametrize(
    ("shebang", "program"),
    [("/usr/bin/env -S jennifer-tiny run", "jennifer-tiny run"), ("/bin/sh", "sh")],
)
def test_windows_also_gets_a_batch_file(deck_project, deck_registry, windows, shebang, program):
    publish(deck_registry, "100%/run", f"#!{shebang}\n")
    deck_project.run("app", "install", "@a/tool", "--scope", "project")
    last_line = (deck_project.root / "bin/tool.cmd").read_text().splitlines()[-1]
    assert last_line == rf'@{program} "%~dp0..\.jvc\apps\tool\100%%\run" %*'
    deck_project.run("app", "uninstall", "tool", "--scope", "project")
    assert deck_project.files("bin") == set()


def test_a_foreign_batch_file_is_not_replaced(deck_project, deck_registry, windows):
    publish(deck_registry, "run")
    deck_project.write("bin/tool.cmd", "mine")
    deck_project.write(".jvc/apps/installed.json", '{"apps": {}}')
    refusal = deck_project.refused("app", "install", "@a/tool", "--scope", "project")
    assert "another program" in refusal
