import json
import random
from pathlib import Path

import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows.relocation import images
from marketplace.install.workflows import lockfile
from tests.install.workflows.folder import TEXT, Folder
from tests.install.workflows.stand_in import StandIn

MAIN = """import { run, claudeCode } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";

await run({
  agent: claudeCode("a-model"),
  sandbox: docker(),

  promptFile: ".sandcastle/prompt.md",
});
"""
FILES = {"main.ts": MAIN, "prompt.md": TEXT, "Dockerfile": "FROM node:22\n"}
UNMOVABLE = MAIN + 'readdirSync(".sandcastle");\n'
ACCEPT = ("--yes", "--accept-new-commands")
# Never edit this file: every release must open the lockfiles that an earlier one wrote.
SAMPLE = Path(__file__).with_name("samples") / "v2.lock"


@pytest.fixture
def moved(project, registry):
    registry.publish("1.0.0", FILES)
    project.write("main.ts", "mine\n")
    project.add(registry)
    return project


def test_a_collision_moves_the_workflow_and_shows_the_edits(project, registry):
    registry.publish("1.0.0", FILES, postInstallNotes="Edit .sandcastle/prompt.md.")
    project.write("main.ts", "mine\n")
    out = project.add(registry).out
    assert 'main.ts:8  promptFile: ".sandcastle/demo/prompt.md",' in out
    assert "Edit .sandcastle/demo/prompt.md." in out
    assert project.read("main.ts") == "mine\n"
    assert 'docker({ imageName: "sandcastle-demo:local" })' in project.read("demo/main.ts")
    assert ".env" in project.read(".gitignore")
    listed = project.listed("--offline")
    assert (listed["edited"], listed["entrypoint"]) == ([], ".sandcastle/demo/main.ts")
    assert "already installed" in project.add(registry).out


def test_workflows_with_one_slug_each_get_a_folder(project, registry):
    for author in ("acme", "beta", "gamma"):
        registry.publish("1.0.0", FILES | {"prompt.md": author}, f"{author}/demo")
        project.add(registry, name=f"{author}/demo")
    prompts = [project.read(f"{folder}/prompt.md") for folder in (".", "demo", "gamma-demo")]
    assert prompts == ["acme", "beta", "gamma"]


def test_as_chooses_a_free_folder_once(project, registry):
    registry.publish("1.0.0", FILES)
    registry.publish("1.0.0", FILES, "acme/other")
    for name in ("logs", "../x", "Big", "aux", ".env", ""):
        project.add(registry, "--as", name, expect=2)
    report = project.add(registry, "--as", "mine", "--json").json
    assert (report["folder"], report["image"]) == (".sandcastle/mine", "sandcastle-mine:local")
    assert [rewrite["line"] for rewrite in report["rewrites"]] == [6, 8]
    before = project.snapshot()
    assert "one copy" in project.add(registry, "--as", "again", expect=1).err
    assert "belongs to" in project.add(registry, "--as", "mine", name="acme/other", expect=1).err
    assert project.snapshot() == before
    project.run("remove", "mine", "--yes")
    assert project.snapshot() == {}


@pytest.mark.parametrize("options", [(), ("--as", "mine")])
def test_what_cannot_move_is_refused_by_file_and_line(project, registry, options):
    registry.publish("1.0.0", FILES | {"main.ts": UNMOVABLE})
    project.write("main.ts", "mine\n")
    before = project.snapshot()
    assert ".sandcastle/main.ts:10" in project.add(registry, *options, expect=1).err
    assert project.snapshot() == before


def test_an_update_that_cannot_move_changes_nothing(moved, registry):
    registry.publish("1.1.0", FILES | {"main.ts": UNMOVABLE})
    before = moved.snapshot()
    assert ".sandcastle/main.ts:10" in moved.run("update", *ACCEPT, expect=1).err
    assert moved.snapshot() == before


def test_a_later_release_that_rewrites_differently_sees_no_edits(moved, registry, monkeypatch):
    before = moved.snapshot()
    monkeypatch.setattr(images, "image_name", lambda name: f"sandcastle-{name}:other")
    monkeypatch.setattr("marketplace.core.workflows.relocation.proof.image_name", images.image_name)
    moved.path("demo/main.ts").unlink()
    moved.run("install")
    assert moved.snapshot() == before

    moved.write("demo/main.ts", "// mine\n" + moved.read("demo/main.ts"))
    registry.publish("1.1.0", FILES | {"main.ts": MAIN + "// theirs\n"})
    moved.run("update", "--yes")
    merged = moved.read("demo/main.ts")
    assert all(text in merged for text in ("// mine", "// theirs", "sandcastle-demo:other"))


@pytest.mark.parametrize("seed", range(6))
def test_relocating_then_updating_equals_updating_then_relocating(tmp_path, registry, seed):
    rng = random.Random(seed)

    def version():
        names = rng.sample(["a.md", "b.md", "parts/c.md", "d.sh"], rng.randint(1, 3))
        ending = rng.choice(["\n", "\r\n"])
        mentions = [f"See .sandcastle/{rng.choice([*names, 'a.md', '.env'])}" for _ in range(4)]
        files = {name: "\n".join([name, *rng.sample(mentions, 3), ""]) for name in names}
        files["main.ts"] = MAIN.replace("prompt.md", names[0]) + f"// {rng.random()}\n"
        files |= rng.choice([{}, {"Dockerfile": f"FROM node\nCOPY {names[0]} /x\n"}])
        return {name: text.replace("\n", ending) for name, text in files.items()}

    first, second = Folder(tmp_path / "first"), Folder(tmp_path / "second")
    registry.publish("1.0.0", version())
    first.add(registry, "--as", "moved")
    for number in ("1.1.0", "1.2.0"):
        registry.publish(number, version())
        first.run("update", *ACCEPT)
    second.add(registry, "--as", "moved")
    assert first.snapshot() == second.snapshot()


def test_a_version_2_lockfile_restores_its_files(project, registry):
    registry.publish("1.0.0", FILES)
    sample = SAMPLE.read_text()
    assert lockfile.dumps(lockfile.loads(File(sample.encode()))).text == sample
    lock = project.root / "sandmarket.lock"
    lock.write_text(sample.replace("https://market.example", registry.url))
    project.run("install")
    assert ".sandcastle/demo/prompt.md" in project.read("demo/main.ts")

    project.path("demo/main.ts").unlink()
    lock.write_text(lock.read_text().replace('"demo/"', '"evil/"'))
    assert "do not give its SHA-256" in project.run("install", expect=1).err


def test_the_lockfile_is_version_2_only_while_it_must_be(project, registry):
    def format_version():
        return json.loads((project.root / "sandmarket.lock").read_bytes())["lockfileVersion"]

    registry.publish("1.0.0", FILES)
    registry.publish("1.0.0", FILES | {"prompt.md": "other"}, "acme/other")
    project.add(registry)
    project.add(registry, name="acme/other")
    assert format_version() == 2
    project.run("remove", "other", "--yes")
    assert format_version() == 1


def test_an_update_refuses_unresolved_markers(moved, registry):
    moved.write("demo/prompt.md", TEXT.replace("line 3", "mine"))
    registry.publish("1.1.0", FILES | {"prompt.md": TEXT.replace("line 3", "theirs")})
    moved.run("update", "--yes", expect=1)
    before = moved.snapshot()
    assert ".sandcastle/demo/prompt.md" in moved.run("update", "--yes", expect=1).err
    registry.publish("1.2.0", FILES | {"prompt.md": TEXT.replace("line 3", "later")})
    assert "markers" in moved.run("update", "--yes", expect=1).err
    assert moved.snapshot() == before
    moved.write("demo/prompt.md", TEXT.replace("line 3", "theirs"))
    moved.run("update", "--yes")


@pytest.mark.parametrize("has_newer", [False, True])
def test_an_update_follows_a_site_to_its_new_address(moved, registry, has_newer):
    moved.write("demo/main.ts", "// mine\n" + moved.read("demo/main.ts"))
    registry.replies.clear()
    with StandIn() as new_site:
        new_site.publish("1.0.0", FILES)
        if has_newer:
            new_site.publish("1.1.0", FILES | {"main.ts": MAIN + "// theirs\n"})
        assert registry.url in moved.run("update", f"{new_site.url}/w/acme/demo", "--yes").out
    assert moved.lock["acme/demo"]["registry"] == new_site.url
    merged = moved.read("demo/main.ts")
    assert "// mine" in merged and ("// theirs" in merged) == has_newer


def test_an_update_prints_the_release_notes_that_it_passes(moved, registry):
    notes = File(b"## 1.2.0\nThird \x1b[2J\n## 1.1.0\nSecond\n## 1.0.0\nFirst\n")
    record = registry.publish("1.2.0", FILES | {"prompt.md": "new"})
    record["changelog"] = {
        "path": "CHANGELOG.md",
        "sha256": notes.sha256,
        "size": len(notes.content),
        "executable": False,
    }
    registry.replies["/w/acme/demo/1.2.0/raw/CHANGELOG.md"] = notes.content
    (update,) = moved.run("update", "--dry-run", "--json").json["updates"]
    assert [entry["version"] for entry in update["releaseNotes"]] == ["1.2.0", "1.1.0"]
    out = moved.run("update", "--yes").out
    assert "│ Third" in out and "│ Second" in out and "│ First" not in out and "\x1b" not in out
