import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from marketplace.core.base.files import File
from tests.install.workflows.folder import TEXT, Folder

PENDING = ".sandmarket/pending"
GITIGNORE = ".sandcastle/.gitignore"


def killed_runs(project, out, *arguments):
    script = Path(__file__).with_name("killing.py")
    command = [sys.executable, script, project.root, out, *arguments]
    env = os.environ | {"TMPDIR": str(out.parent)}  # a killed run leaves its scratch folders
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL, env=env)
    return [Folder(path) for path in sorted(out.iterdir())]


def assert_old_or_new(project, runs):
    old, new = project.snapshot(), runs[-1].snapshot()
    assert old != new
    assert any(run.snapshot() not in (old, new) for run in runs)  # some kills did land midway
    for run in runs:
        if GITIGNORE in old and GITIGNORE in new:
            assert run.snapshot()[GITIGNORE] in (old[GITIGNORE], new[GITIGNORE])
        run.run("list", "--offline")
        assert run.snapshot() in (old, new), run.root


@pytest.fixture
def behind(project, registry):
    """An edited project, whose update merges, creates, deletes, and makes a file a folder."""
    registry.publish("1.0.0", {"a.md": TEXT, "notes": "a file\n"})
    project.add(registry)
    project.write("a.md", "mine\n" + TEXT)
    new = {"a.md": TEXT + "theirs\n", "notes/run.sh": File(b"sh\n", True), ".gitignore": "!*\n"}
    registry.publish("1.1.0", new)
    return project


def test_add_killed_at_every_write(project, registry, tmp_path):
    registry.publish("1.0.0", {"main.mts": "theirs\n", "sub/a.md": "a\n"})
    project.write("main.mts", "mine\n")
    arguments = ["add", f"{registry.url}/w/acme/demo", "--yes", "--overwrite"]
    assert_old_or_new(project, killed_runs(project, tmp_path / "runs", *arguments))


def test_remove_killed_at_every_write(behind, tmp_path):
    assert_old_or_new(behind, killed_runs(behind, tmp_path / "runs", "remove", "acme/demo", "-y"))


def test_update_and_its_recovery_killed_at_every_write(behind, tmp_path):
    runs = killed_runs(behind, tmp_path / "runs", "update", "--yes")
    *_, furthest = (run for run in runs if run.path(f"{PENDING}/journal.json").exists())
    recoveries = killed_runs(furthest, tmp_path / "recoveries", "list", "--offline")
    for run in recoveries:
        assert GITIGNORE in run.snapshot()
        run.run("list", "--offline")
        assert run.snapshot() == behind.snapshot()

    edited = Folder(tmp_path / "recoveries" / "again")
    subprocess.run(["cp", "-r", f"{furthest.root}/.", edited.root], check=True)
    edited.write("a.md", "typed after the crash\n")
    assert "a.md has changed since" in edited.run("list", "--offline").err
    assert edited.read("a.md") == "typed after the crash\n"
    assert ("mine\n" + TEXT).encode() in [content for content, _ in edited.snapshot().values()]

    assert_old_or_new(behind, runs)


@pytest.mark.parametrize(
    "path", ["../out", ".git/hooks/pre-commit", "package.json", ".sandcastle/.ENV", "/tmp/x"]
)
def test_a_cloned_journal_cannot_write_elsewhere(project, path):
    project.write(f"{PENDING}/journal.json", json.dumps({path: None}))
    project.write(f"{PENDING}/0.old", "planted")
    before = project.snapshot()
    assert "was not followed" in project.run("list", expect=1).err
    assert project.snapshot() == before


def test_a_cloned_journal_cannot_plant_a_link_and_write_through_it(project, tmp_path):
    (tmp_path / "outside").mkdir()
    journal = {".sandcastle/door": None, ".sandcastle/door/file": None}
    project.write(f"{PENDING}/journal.json", json.dumps(journal))
    project.path(f"{PENDING}/0.old").symlink_to(tmp_path / "outside")
    project.write(f"{PENDING}/1.old", "planted")
    project.run("list", expect=None)
    assert list((tmp_path / "outside").iterdir()) == []
