import os
import shutil
import subprocess

import pytest

from marketplace.core.check import check_source
from marketplace.site.ops.preview.mirror import Mirror
from marketplace.site.ops.preview.watching import WatchedFolder
from tests.builders import workflow_files, write_folder
from tests.deck_builders import deck_files

README = ".sandcastle/README.md"


@pytest.fixture
def folder(tmp_path, db):
    files = workflow_files({README: "One", ".sandcastle/run.md": "Run"})
    folder = write_folder(tmp_path / "package", files)
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/exclude").write_text("notes.txt\n")
    (folder / ".sandcastle/notes.txt").write_text("Mine")
    return folder


def save_keeping_size_and_time(folder):
    before = (folder / README).stat()
    (folder / README).write_text("Two")
    os.utime(folder / README, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_with_a_pipe(folder):
    (folder / README).unlink()
    os.mkfifo(folder / README)


@pytest.mark.parametrize(
    "edit",
    [
        save_keeping_size_and_time,
        replace_with_a_pipe,
        lambda folder: (folder / ".sandcastle/run.md").chmod(0o755),
        lambda folder: (folder / ".sandcastle/run.md").unlink(),
        lambda folder: (folder / ".sandcastle/new.md").touch(),
        lambda folder: (folder / "LICENSE").write_text("Free"),
        lambda folder: (folder / ".git/info/exclude").write_text(""),
    ],
)
def test_no_edit_goes_unseen(folder, edit):
    mirror = Mirror(folder)
    before = mirror.refresh()
    assert before.url
    edit(folder)
    assert mirror.refresh().fingerprint != before.fingerprint
    assert mirror.refresh() == Mirror(folder).refresh()


def test_opening_a_file_in_an_editor_changes_nothing(folder):
    mirror = Mirror(folder)
    before = mirror.refresh()
    (folder / ".sandcastle/.main.ts.swp").write_bytes(b"b0VIM 9.0")
    (folder / ".sandcastle/.#run.md").symlink_to("ana@laptop.42")
    assert mirror.refresh() == before


@pytest.mark.parametrize("files", [workflow_files(), deck_files()])
def test_an_untouched_folder_has_not_changed(tmp_path, files):
    watched = WatchedFolder(write_folder(tmp_path, files))
    check_source(watched)
    assert not watched.has_changed()


def test_it_is_not_checked_again_for_what_the_check_never_reads(folder):
    write_folder(folder, workflow_files(version="one"))
    (folder / ".sandcastle/logs").mkdir()
    mirror = Mirror(folder)
    first = mirror.refresh()
    (folder / ".sandcastle/logs/run.log").write_text("A line")
    assert not first.url and mirror.refresh() is first  # each refusal is a new object


def test_a_folder_that_goes_and_comes_back(folder, tmp_path):
    mirror = Mirror(folder)
    first = mirror.refresh()
    shutil.move(folder, tmp_path / "away")
    assert [finding.code for finding in mirror.refresh().findings] == ["unreadable"]
    shutil.move(tmp_path / "away", folder)
    assert mirror.refresh() == first
