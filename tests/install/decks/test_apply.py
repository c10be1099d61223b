"""What is written to a project, and what is left alone."""

from pathlib import Path

import pytest

SCRIPT = "#!/usr/bin/env -S jennifer run\n"
WITH_COMMAND = {"package": {"bin": "src/cli/go"}, "files": {"src/cli/go": SCRIPT}}


@pytest.fixture
def project(deck_project, deck_registry):
    deck_registry.publish("@a/tool", **WITH_COMMAND)
    deck_project.needs({"@a/tool": "*"})
    return deck_project


def kept_copy(said):
    return Path(said.partition("A copy is in ")[2].splitlines()[0].removesuffix("."))


def test_only_modules_are_vendored_and_the_command_is_a_relative_link(deck_project, deck_registry):
    extra = dict.fromkeys(["README.md", "template/a.j", "src/x_test.j", "src/sub/y_test.j"], "")
    files = {**extra, "src/sub/y.j": "", "src/go": "no executable bit"}
    deck_registry.publish("@a/tool", package={"bin": "src/go"}, files=files)
    deck_registry.publish("@a/app", package={"bin": "bin/app"}, files={"bin/app": SCRIPT})
    deck_project.needs({"@a/tool": "*", "@a/app": "*"}, package={"bin-dir": "tools/bin"})
    deck_project.run("install")
    assert deck_project.files() == {"a/app/app.j", "a/tool/go", "a/tool/sub/y.j", "a/tool/tool.j"}
    assert deck_project.snapshot("tools/bin") == {"go": Path("../../vendor/a/tool/go")}
    assert (deck_project.root / "tools/bin/go").stat().st_mode & 0o100
    assert "Up to date: 2 decks" in deck_project.run("install").out


def test_two_decks_with_one_command_are_refused(project, deck_registry):
    deck_registry.publish("@b/other", package={"bin": "src/GO"}, files={"src/GO": SCRIPT})
    project.run("add", "@b/other")
    assert "@a/tool 1.0.0 and @b/other 1.0.0 both ship" in project.refused("install")


@pytest.mark.parametrize("path", ["bin/go", "bin/go/x", "bin", "vendor/a/tool/mine.j", "vendor/a"])
def test_a_foreign_file_is_never_replaced(project, path):
    project.write(path, "mine")
    assert "Move it away" in project.refused("install")


@pytest.mark.parametrize("path", ["vendor", "vendor/a", "vendor/a/tool", "bin", "camcorder.lock"])
def test_no_link_is_written_through(project, tmp_path, path):
    (tmp_path / "outside").mkdir()
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).symlink_to(tmp_path / "outside")
    project.refused("install")
    assert not any((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("remembered", [True, False])
def test_pruning_takes_only_what_was_installed(project, remembered):
    project.run("install")
    mine = {"vendor/a/handmade/x.j", "vendor/notes", "bin/mine"}
    for path in mine:
        project.write(path, "mine")
    (project.root / "bin/alias").symlink_to("../vendor/a/tool/tool.j")
    if not remembered:
        project.empty_the_cache()
    project.run("remove", "@a/tool")
    project.run("install", "--offline")
    assert project.files("") == {*mine, "bin/alias", "deck.toml", "camcorder.lock"}
    assert not (project.root / "vendor/a/tool").exists()


def test_a_file_added_to_a_dropped_deck_stays(project):
    project.run("install")
    project.write("vendor/a/tool/notes", "mine")
    project.run("remove", "@a/tool")
    project.run("install")
    assert project.files() == {"a/tool/notes"}


def test_a_lockfile_from_a_colleague_prunes_what_it_dropped(project):
    project.run("install")
    project.needs({})
    project.write("camcorder.lock", '{"lockfileVersion": 1, "decks": {}}')
    project.run("install", "--frozen")
    assert project.files("") == {"deck.toml", "camcorder.lock"}


def test_an_update_drops_old_files_and_an_old_command(project, deck_registry):
    project.run("install")
    deck_registry.publish("@a/tool", "1.1.0", files={"src/cli": "a file, where a folder was"})
    assert "A copy is in" not in project.run("update").err
    assert project.files() == {"a/tool/tool.j", "a/tool/cli"}
    assert project.files("bin") == set()


def test_a_new_bin_dir_moves_the_command(project):
    project.run("install")
    project.needs({"@a/tool": "*"}, package={"bin-dir": ".tools"})
    project.run("install")
    assert (project.files("bin"), project.files(".tools")) == (set(), {"go"})


def test_a_command_that_an_unfinished_install_moved_comes_back(project):
    project.run("install")
    before = project.snapshot()
    project.write(".sandmarket-decks/journal.json", '{"bin/go": null, "deck.toml": null}')
    for number, path in enumerate(["bin/go", "deck.toml"]):
        (project.root / path).rename(project.root / f".sandmarket-decks/{number}.old")
    assert "Undid" in project.run("list").err
    assert project.snapshot() == before


def test_an_edited_module_is_restored_and_the_edit_is_kept(project):
    project.run("install")
    before = project.snapshot()
    project.write("vendor/a/tool/tool.j", "my fix")
    project.write("vendor/a/tool/stray.j", "mine too")
    said = project.run("install").err
    assert project.snapshot() == before
    kept = kept_copy(said)
    assert {path.read_text() for path in kept.rglob("*.j")} == {"my fix", "mine too"}


def test_a_checkout_with_windows_line_endings_counts_as_unedited(project):
    project.run("install")
    project.empty_the_cache()
    for path in (project.root / "camcorder.lock", project.root / "vendor/a/tool/tool.j"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    lock = project.snapshot()["camcorder.lock"]
    assert "A copy is in" not in project.run("update").err
    assert project.snapshot()["camcorder.lock"] == lock


def test_a_wrapper_that_jvc_wrote_gives_way_to_the_link(project):
    project.run("install")
    (project.root / "bin/go").unlink()
    project.write("bin/go", "#!/bin/sh\n# installed by jvc; do not edit\nexec ../vendor/a/tool/go")
    project.run("install")
    assert (project.root / "bin/go").is_symlink()


@pytest.mark.parametrize("name", ["mine", "tool.j"])
@pytest.mark.parametrize("target", ["../../../deck.toml", "../../..", "nowhere"])
def test_a_link_inside_a_deck_is_kept_in_the_copy(project, name, target):
    project.run("install")
    before, link = project.snapshot(), f"vendor/a/tool/{name}"
    (project.root / link).unlink(missing_ok=True)
    (project.root / link).symlink_to(target)
    kept = kept_copy(project.run("install").err)
    assert (kept / link).readlink() == Path(target)
    assert project.snapshot() == before


def test_a_users_link_to_a_decks_file_stays_and_is_copied_when_the_deck_goes(project):
    project.run("install")
    (project.root / "bin/tool.j").symlink_to("../vendor/a/tool/tool.j")
    project.run("install")
    assert project.files("bin") == {"go", "tool.j"}
    project.run("remove", "@a/tool")
    assert (kept_copy(project.run("install").err) / "bin/tool.j").is_symlink()
