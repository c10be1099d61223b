import json
import threading

import pytest

from marketplace.core.base.files import File
from marketplace.core.check import check_folder
from marketplace.install.workflows.spec import PackageSpec, parse
from tests.builders import workflow_files, write_folder
from tests.install.workflows.folder import TEXT, Folder


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Acme/Demo", PackageSpec("acme/demo")),
        ("acme/demo@>=1.2 <2", PackageSpec("acme/demo", ">=1.2 <2")),
        (
            "https://Site.test:443/w/acme/demo/?a#b",
            PackageSpec("acme/demo", None, "https://site.test"),
        ),
        ("http://s.test/w/acme/demo@^1", PackageSpec("acme/demo", "^1", "http://s.test")),
        (
            "http://s.test/w/a/b/1.1.0%2Bb1/files/w/x/y",
            PackageSpec("a/b", "1.1.0+b1", "http://s.test"),
        ),
        ("http://s.test/in/w/a/b/versions", PackageSpec("a/b", None, "http://s.test/in")),
        ("@acme/deck@^0.2", PackageSpec("@acme/deck", "^0.2")),
        ("http://s.test/d/acme/deck/1.0.0", PackageSpec("@acme/deck", "1.0.0", "http://s.test")),
    ],
)
def test_what_can_be_named(text, wanted):
    assert parse(text) == wanted


@pytest.mark.parametrize("text", ["demo", "a/b/c", "a/b@", "a/b@soon", "../a/b", "http://s.test/"])
def test_a_name_that_is_none_is_wrong_usage(project, text):
    project.run("add", text, expect=2)


@pytest.mark.parametrize(
    ("asked", "version", "recorded"),
    [
        ("", "1.10.0", None),
        ("@latest", "1.10.0", None),
        ("@~1.9", "1.9.1", "~1.9"),
        ("@1.9.0", "1.9.0", "1.9.0"),
        ("@2.0.0-rc.1", "2.0.0-rc.1", "2.0.0-rc.1"),
    ],
)
def test_ranges(project, registry, asked, version, recorded):
    for number in ("1.9.0", "1.10.0", "2.0.0-rc.1", "1.9.1"):
        registry.publish(number, {"a.md": number})
    project.add(registry, name=f"acme/demo{asked}")
    assert project.read("a.md") == version
    assert project.lock["acme/demo"]["range"] == recorded


def test_a_range_that_nothing_matches(project, registry):
    registry.publish("1.0.0", {"a.md": "a"})
    assert "The newest: 1.0.0" in project.add(registry, name="acme/demo@^2", expect=1).err


def test_it_shows_what_runs_and_stops_without_consent(project, registry):
    push = {"kind": "process", "detail": "git push", "file": ".sandcastle/main.ts", "line": 4}
    registry.publish(
        "1.0.0",
        {"main.ts": TEXT},
        analysis={"hostAccess": [push], "npmPackages": ["zod"]},
        disclosures={"hostHooks": ["make seed"]},
        env=[{"name": "GH_TOKEN", "required": True}],
    )
    stopped = project.run("add", f"{registry.url}/w/acme/demo", expect=1)
    for shown in ("git push", "main.ts:4", "make seed", "GH_TOKEN", "zod", "create"):
        assert shown in stopped.out
    assert "--yes" in stopped.err
    assert list(project.root.iterdir()) == []


def test_a_dry_run_writes_and_counts_nothing(project, registry):
    registry.publish("1.0.0", {"a.md": "a\n"})
    report = project.add(registry, "--dry-run", "--json").json
    assert (report["applied"], report["files"][-1]["diff"]) == (False, "@@ -0,0 +1,1 @@\n+a\n")
    assert list(project.root.iterdir()) == []
    assert {request.method for request in registry.received} == {"GET"}


def test_an_install_is_counted_once_and_a_stalled_count_holds_nothing_up(project, registry):
    registry.publish("1.0.0", {"a.md": "a"})
    released = threading.Event()
    registry.replies["/api/v1/installs"] = lambda: released.wait() and (500, {}, {})
    assert project.add(registry, "--json").json["applied"]
    released.set()
    assert "already installed" in project.add(registry).out
    posted = [json.loads(sent.body) for sent in registry.received if sent.method == "POST"]
    assert posted == [{"handles": ["acme/demo"]}]


def test_warnings_about_the_project(project, registry):
    registry.publish("1.0.0", {"main.ts": TEXT, ".gitignore": ".env\n"})
    project.write(".gitignore", ".env\r\nauth.json\r\n")
    package = project.root / "package.json"
    package.write_text('{"devDependencies": {"@ai-hero/sandcastle": "^0.5.0"}}', "utf-8-sig")
    report = project.add(registry, "--overwrite", "--dry-run", "--json").json
    old, no_git, not_a_module, exposed = report["warnings"]
    assert "not a git repository" in no_git
    assert "has @ai-hero/sandcastle 0.5.0" in old
    assert "not an ES module" in not_a_module
    assert "loses auth.json" in exposed

    project.path(".gitignore").unlink()
    package.write_text('{"type": "module", "dependencies": {"@ai-hero/sandcastle": "0.13.1"}}')
    assert project.add(registry, "--dry-run", "--json").json["warnings"] == [no_git]


def test_overwrite_replaces_own_files_and_keeps_backups(project, registry):
    registry.publish("1.0.0", {"main.mts": "theirs\n", "new.md": "new\n", ".gitignore": ".env\n"})
    for name, text in {"main.mts": "mine\n", ".gitignore": ".env\n", ".env": "KEY=1\n"}.items():
        project.write(name, text)
    before = project.snapshot()
    assert "-mine\n  +theirs" in project.add(registry, "--overwrite", "--dry-run").out
    assert project.snapshot() == before

    backups = project.add(registry, "--overwrite", "--json").json["backups"]
    assert (project.root / backups / "main.mts").read_text() == "mine\n"
    assert (project.read("main.mts"), project.read(".env")) == ("theirs\n", "KEY=1\n")

    project.write("main.mts", "mine again\n")
    assert project.add(registry, "--overwrite", "--json").json["backups"] != backups
    assert (project.root / backups / "main.mts").read_text() == "mine\n"


def test_backups_do_not_spoil_a_package_being_written(project, registry):
    files = workflow_files({".sandcastle/a.md": "mine\n", ".sandcastle/.gitignore": ".env\n"})
    write_folder(project.root, files)
    registry.publish("1.0.0", {"a.md": "theirs\n"})
    project.add(registry, "--overwrite")
    assert check_folder(project.root).slug == "demo"


@pytest.mark.parametrize("contested", ["main.mts", "Main.mts"])
def test_overwrite_removes_a_workflow_that_wants_the_same_path(project, registry, contested):
    registry.publish("1.0.0", {"main.mts": "one\n", "one.md": "1\n", "edited.md": "1\n"})
    registry.publish("1.0.0", {contested: "two\n"}, "acme/other")
    project.add(registry)
    project.write("edited.md", "mine\n")
    project.add(registry, "--overwrite", name="acme/other")
    assert list(project.lock) == ["acme/other"]
    assert (project.read(contested), project.read("edited.md")) == ("two\n", "mine\n")
    assert not project.path("one.md").exists()


def test_workflows_share_an_identical_file_until_the_last_goes(project, registry):
    registry.publish("1.0.0", {"one.mts": "1", "Dockerfile": "FROM node\n"})
    registry.publish("1.0.0", {"two.mts": "2", "Dockerfile": "FROM node\n"}, "acme/other")
    project.add(registry)
    project.run("add", "acme/other", "--yes")  # the lockfile names the registry
    project.run("remove", "acme/demo", "--yes")
    assert project.path("Dockerfile").exists()
    project.run("remove", "acme/other", "--yes")
    assert list(project.root.iterdir()) == []


def test_remove_leaves_edits_and_what_hides_the_env_file(project, registry):
    registry.publish("1.0.0", {"a.md": "a", "sub/b.md": "b", ".gitignore": ".env\n"})
    project.add(registry)
    project.write("a.md", "mine")
    project.write(".env", "KEY=1")
    assert "a.md" in project.run("remove", "acme/demo", "--yes").out
    assert {path.name for path in project.root.glob("*/*")} == {"a.md", ".env", ".gitignore"}
    assert "not installed" in project.run("remove", "acme/demo", "--yes", expect=1).err


def test_install_restores_only_what_is_missing_at_the_locked_version(project, registry):
    registry.publish("1.0.0", {"a.md": "a", "run.sh": File(b"sh", True)})
    project.add(registry)
    registry.publish("1.1.0", {"a.md": "new", "run.sh": "new"})
    project.write("a.md", "mine")
    before = project.snapshot()
    project.path("run.sh").unlink()
    assert project.listed()["missing"] == [".sandcastle/run.sh"]
    Folder(project.path("")).run("install")  # from a folder inside the project
    assert project.snapshot() == before

    project.path("run.sh").unlink()
    registry.replies["/w/acme/demo/1.0.0/raw/.sandcastle/run.sh"] = b"no"
    assert "SHA-256" in project.run("install", expect=1).err
    assert not project.path("run.sh").exists()


def test_with_no_registry_it_says_how_to_name_one(project):
    assert "--registry" in project.run("add", "acme/demo", expect=1).err


def test_a_subfolder_belongs_only_to_a_real_project(project, registry):
    registry.publish("1.0.0", {"a.md": "a"})
    project.add(registry)
    inner = Folder(project.root / "src")
    assert inner.run("list", "--json").json["workflows"] == []
    (project.root / "package.json").write_text("{}")
    assert inner.listed()["handle"] == "acme/demo"


def test_output_to_a_pipe_in_a_legacy_encoding(project, registry, cli):
    registry.publish("1.0.0", {"a.md": "a"}, description="代码审查")
    command = ["add", f"{registry.url}/w/acme/demo", "--yes"]
    result = cli(*command, cwd=project.root, env={"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0 and "Added acme/demo" in result.stdout
