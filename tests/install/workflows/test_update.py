import subprocess

import pytest

from marketplace.core.base.files import File
from tests.install.workflows.folder import TEXT, Folder
from tests.services.programs import require

MINE = TEXT.replace("line 3\n", "mine\n")
THEIRS = TEXT.replace("line 17\n", "theirs\n")
BOTH = MINE.replace("line 17\n", "theirs\n")


@pytest.fixture
def edited(project, registry):
    registry.publish("1.0.0", {"a.md": TEXT, "b.md": "b\n"}, disclosures={"sandboxHooks": ["ci"]})
    project.add(registry)
    project.write("a.md", MINE)
    return project


def test_edits_and_the_new_version_merge(edited, registry):
    registry.publish("1.1.0", {"a.md": THEIRS, "b.md": File(b"b\n", True), "c.md": "c\n"})
    listed = edited.listed()
    assert (listed["edited"], listed["wanted"]) == ([".sandcastle/a.md"], "1.1.0")
    before = edited.snapshot()
    edited.run("update", expect=1)
    edited.run("update", "--dry-run")
    assert edited.snapshot() == before

    edited.run("update", "--yes")
    assert (edited.read("a.md"), edited.read("c.md")) == (BOTH, "c\n")
    assert edited.snapshot()[".sandcastle/b.md"] == (b"b\n", 0o100)
    assert not edited.listed()["outdated"]
    assert "up to date" in edited.run("update").out


def test_a_conflict_gets_markers_and_exit_1(edited, registry):
    registry.publish("1.1.0", {"a.md": THEIRS.replace("line 3\n", "other\n"), "b.md": "new\n"})
    assert ".sandcastle/a.md" in edited.run("update", "--yes", expect=1).err
    marked = "<<<<<<< yours\nmine\n=======\nother\n>>>>>>> acme/demo 1.1.0\n"
    assert edited.read("a.md") == BOTH.replace("mine\n", marked)
    assert edited.read("b.md") == "new\n"
    assert edited.listed()["conflicted"] == [".sandcastle/a.md"]


@pytest.mark.parametrize("name", ["prompts/c.md", "A.md", "a.md/inner.md"])
@pytest.mark.parametrize(("new", "merged"), [(TEXT, MINE), (THEIRS, BOTH)], ids=["same", "changed"])
def test_edits_follow_a_renamed_file(edited, registry, name, new, merged):
    registry.publish("1.1.0", {name: new, "b.md": "b\n"})
    edited.run("update", "--yes")
    assert edited.read(name) == merged
    assert not edited.path("a.md").is_file()


def test_a_dropped_file_goes_only_if_unedited(edited, registry):
    registry.publish("1.1.0", {"c.md": "c\n"})
    assert "a.md" in edited.run("update", "--yes").out
    assert edited.read("a.md") == MINE
    assert not edited.path("b.md").exists()


def test_a_new_file_does_not_replace_one_of_the_projects_own(edited, registry):
    edited.write("c.md", "mine\n")
    registry.publish("1.1.0", {"a.md": TEXT, "c.md": "theirs\n"})
    edited.run("update", "--yes", expect=1)
    assert "mine\n=======\ntheirs\n" in edited.read("c.md")


def test_a_binary_file_changed_on_both_sides_keeps_both(project, registry):
    registry.publish("1.0.0", {"a.png": b"\0old"})
    project.add(registry)
    project.write("a.png", b"\0mine")
    project.write("a.png.incoming", "also mine")
    registry.publish("1.1.0", {"a.png": b"\0new"})
    project.run("update", "--yes", expect=1)
    found = [project.read(name) for name in ("a.png", "a.png.incoming", "a.png.incoming2")]
    assert found == ["\0mine", "also mine", "\0new"]


def test_a_blocked_version_gives_no_base(edited, registry):
    registry.publish(
        "1.1.0", {"a.md": THEIRS, "b.md": "new\n"}, disclosures={"sandboxHooks": ["ci"]}
    )
    registry.block("1.0.0")
    assert edited.listed()["status"] == "blocked"
    edited.run("update", "--yes", expect=1)
    assert edited.read("b.md") == "new\n"
    assert "mine\n=======\nline 3\n" in edited.read("a.md")
    assert "line 17\n=======\ntheirs\n" in edited.read("a.md")


@pytest.mark.parametrize("blocked", [False, True])
@pytest.mark.parametrize("command", [["update"], ["add", "acme/demo", "--overwrite"]])
def test_yes_does_not_accept_a_new_command(edited, registry, blocked, command):
    hooks = {"sandboxHooks": ["ci"], "hostHooks": ["make seed"]}
    registry.publish("1.1.0", {"a.md": TEXT, "b.md": "new\n"}, disclosures=hooks)
    if blocked:
        registry.block("1.0.0")
    before = edited.snapshot()
    refused = edited.run(*command, "--yes", expect=1)
    assert refused.out.index("make seed") < refused.out.index("Files")
    assert "--accept-new-commands" in refused.err
    edited.run(*command, "--accept-new-commands", expect=1)
    assert edited.snapshot() == before
    edited.run(*command, "--yes", "--accept-new-commands")
    assert edited.read("b.md") == "new\n"


def test_it_names_what_only_the_new_version_needs(project, registry):
    old, new = ({"name": name, "required": True} for name in ("OLD", "NEW"))
    registry.publish("1.0.0", {"a.md": "1"}, env=[old])
    project.add(registry)
    registry.publish("1.1.0", {"a.md": "2"}, env=[old, new], analysis={"npmPackages": ["zod"]})
    steps = project.run("update", "--yes", "--accept-new-commands").out.partition("Next\n")[2]
    assert steps == "  npm install --save-dev zod\n  # set NEW in .sandcastle/.env\n"


def test_a_pin_holds_until_it_is_lifted(project, registry):
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        registry.publish(version, {"a.md": version})
    project.run("add", f"{registry.url}/w/acme/demo/1.0.0", "--yes")
    assert "acme/demo@latest" in project.run("update", "--yes").out
    assert "2.0.0 is outside 1.0.0" in project.run("list").out
    for asked, version in (("^1", "1.1.0"), ("latest", "2.0.0"), ("1.0.0", "1.0.0")):
        project.run("update", f"acme/demo@{asked}", "--yes")
        assert project.read("a.md") == version


def test_an_update_cannot_take_another_workflows_file(edited, registry):
    registry.publish("1.0.0", {"c.md": "other\n"}, "acme/other")
    edited.add(registry, name="acme/other")
    registry.publish("1.1.0", {"a.md": TEXT, "c.md": "demo\n"})
    before = edited.snapshot()
    assert "both want .sandcastle/c.md" in edited.run("update", "--yes", expect=1).err
    assert edited.snapshot() == before


def test_a_version_whose_files_have_changed_is_refused(edited, registry):
    registry.publish("1.0.0", {"a.md": TEXT, "b.md": "swapped\n"})
    assert "a version never changes" in edited.run("update", "--yes", expect=1).err


def test_list_works_without_its_registry(edited, registry):
    registry.replies["/api/v1/workflows/acme/demo/1.0.0"] = (503, {}, {})
    listed = edited.listed()
    assert (listed["status"], listed["edited"]) == ("unknown", [".sandcastle/a.md"])


def test_a_crlf_checkout_is_unedited_and_merges(project, registry, tmp_path):
    files = {"a.md": TEXT, "dos.md": "\ufeffx\r\ny\r\n", "a.png": b"\0\r\n\n"}
    registry.publish("1.0.0", files)
    project.add(registry)
    git = [require("git"), "-c", "user.name=a", "-c", "user.email=a@a.test", "-c"]
    for command in (["init"], ["add", "."], ["commit", "-m", "a"], ["clone", ".", "../clone"]):
        settings = [*git, "core.autocrlf=true", "-c", "commit.gpgsign=false"]
        subprocess.run([*settings, *command], cwd=project.root, check=True, capture_output=True)
    clone = Folder(tmp_path / "clone")
    before = clone.snapshot()
    assert b"\r\n" in before["sandmarket.lock"][0] and "\r\n" in clone.read("a.md")
    assert clone.listed()["edited"] == []
    for command in (["update", "--yes"], ["install"], ["add", "acme/demo", "--yes"]):
        clone.run(*command)
        assert clone.snapshot() == before

    clone.write("a.md", MINE.replace("\n", "\r\n"))
    clone.write("dos.md", "x\ny\n")
    assert clone.listed()["edited"] == [".sandcastle/a.md"]
    registry.publish("1.1.0", files | {"a.md": THEIRS})
    clone.run("update", "--yes")
    assert clone.read("a.md") == BOTH.replace("\n", "\r\n")
