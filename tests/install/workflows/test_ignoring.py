"""After any command git ignores the private files, and all that it ignored before."""

import subprocess

import pytest

from tests.install.workflows.folder import Folder

PRIVATE = [".env", ".env.local", ".env.production", "logs/a.log", "worktrees/a/b.ts", "patches/a"]
COMPLETE = ".env\n.env.*\n!.env.example\nlogs/\nworktrees/\npatches/\n"
SHIPPED = [
    {},
    {".gitignore": ""},
    {".gitignore": ".env\r\nlogs/\r\nworktrees/"},
    {".gitignore": "*\n!*/\n!*.*\n"},
    {".gitignore": COMPLETE + "!*.production\n"},
    {".gitignore": COMPLETE, "sub/.gitignore": "!*\n"},
    {".gitignore": "# Added by sandmarket, to keep private files out of git\n!*\n"
     "# End of sandmarket's rules\n"},
]  # fmt: skip


def git(project, *arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout


def visible(project, names):
    """Those that `git add` would pick up."""
    git(project, "init", "--quiet")
    listed = git(project, "ls-files", "-zo", "--exclude-standard").decode().split("\0")
    return [name for name in names if f".sandcastle/{name}" in listed]


def fill(project, names):
    for name in names:
        project.write(name, "secret")


def commit(project):
    git(project, "init", "--quiet")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Save")


@pytest.mark.parametrize("shipped", SHIPPED)
def test_add_hides_files_to_come_and_that_is_no_edit(project, registry, shipped):
    registry.publish("1.0.0", {"a.md": "a", ".env.example": "KEY=\n"} | shipped)
    project.add(registry)
    assert "already installed" in project.add(registry).out
    assert "edited" not in project.run("list").out
    fill(project, PRIVATE)
    assert visible(project, [*PRIVATE, ".env.example"]) == [".env.example"]


@pytest.mark.parametrize("shipped", SHIPPED)
def test_update_and_remove_expose_nothing(project, registry, shipped):
    own = [*PRIVATE, "auth.json", "sub/key [1]*.pem ", "sub/.env", "cache/a", "outer.key"]
    (project.root / ".gitignore").write_text("*.key\n")
    registry.publish("1.0.0", {"a.md": "a", ".gitignore": ".env\nauth.json\n*.pem?\ncache/\n"})
    project.add(registry)
    fill(project, own)
    assert visible(project, own) == []
    registry.publish("1.1.0", {"a.md": "b"} | shipped)
    project.run("update", "--yes")
    assert visible(project, [*own, "a.md"]) == ["a.md"]
    assert "edited" not in project.run("list").out
    project.run("remove", "acme/demo", "--yes")
    assert visible(project, own) == []


def test_overwriting_keeps_what_the_projects_own_rules_hid(project, registry):
    registry.publish("1.0.0", {".gitignore": COMPLETE})
    project.write(".gitignore", "auth.json\n")
    fill(project, ["auth.json"])
    project.add(registry, "--overwrite")
    assert visible(project, ["auth.json"]) == []


def test_a_complete_gitignore_is_left_as_published(project, registry):
    registry.publish("1.0.0", {".gitignore": ".env"})
    project.add(registry)
    registry.publish("1.1.0", {".gitignore": COMPLETE})
    project.run("update", "--yes")
    assert project.read(".gitignore") == COMPLETE


def test_the_users_own_rules_merge_around_the_added_ones(project, registry):
    registry.publish("1.0.0", {".gitignore": "a\nb\nc\n"})
    project.add(registry)
    project.write(".gitignore", (project.read(".gitignore") + "mine\n").replace("\n", "\r\n"))
    registry.publish("1.1.0", {".gitignore": "A\nb\nc\n"})
    project.run("update", "--yes")
    assert project.read(".gitignore").startswith("A\r\nb\r\nc\r\nmine\r\n\r\n# Added")


def test_the_projects_own_gitignore_comes_back_as_it_was(project, registry):
    registry.publish("1.0.0", {"a.md": "a"})
    project.write(".gitignore", "mine")
    before = project.snapshot()
    project.add(registry)
    project.run("remove", "acme/demo", "--yes")
    assert project.snapshot() == before


def test_install_brings_back_the_rules(project, registry):
    registry.publish("1.0.0", {"a.md": "a"})
    project.add(registry)
    project.path(".gitignore").unlink()
    fill(project, PRIVATE)
    project.run("install")
    assert visible(project, PRIVATE) == []


def test_a_teammates_clone_is_covered_whatever_this_one_ignores(project, registry, tmp_path):
    registry.publish("1.0.0", {"a.md": "a"})
    git(project, "init", "--quiet", "--template=")
    (project.root / ".git/info").mkdir()
    (project.root / ".git/info/exclude").write_text(COMPLETE)
    project.add(registry)
    commit(project)
    git(project, "clone", "-q", ".", tmp_path / "clone")
    fill(clone := Folder(tmp_path / "clone"), PRIVATE)
    assert visible(clone, PRIVATE) == []
    project.run("remove", "acme/demo", "--yes")
    commit(project)
    git(clone, "pull", "-q")
    assert visible(clone, PRIVATE) == []


def test_a_tracked_env_file_is_named(project, registry):
    registry.publish("1.0.0", {"a.md": "a"})
    fill(project, [".env", ".env.example"])
    commit(project)
    warnings = project.add(registry, "--json").json["warnings"]
    (warning,) = (warning for warning in warnings if "git tracks" in warning)
    assert "git rm --cached .sandcastle/.env`" in warning


def test_without_git_the_rules_are_still_added(project, registry, monkeypatch):
    registry.publish("1.0.0", {".gitignore": "!*\n"})
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        project.add(registry)
    fill(project, PRIVATE)
    assert visible(project, PRIVATE) == []


def test_a_gitignore_in_other_letters_is_refused(project, registry):
    registry.publish("1.0.0", {".GitIgnore": "!*\n"})
    assert "lower case" in project.add(registry, expect=1).err
    assert project.snapshot() == {}
