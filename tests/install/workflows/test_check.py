"""`sandmarket check`, and the policy that `add`, `update` and `install` share with it."""

import json
import shutil

import pytest
from markdown_it import MarkdownIt

from marketplace.core.base.files import File
from marketplace.install.policy import KINDS, Policy, read_policy
from tests.install.workflows.folder import TEXT, Folder
from tests.install.workflows.stand_in import StandIn
from tests.services.recipes import DOCS

MAIN = """import { run, claudeCode } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
await run({ agent: claudeCode("m"), sandbox: docker(), promptFile: ".sandcastle/prompt.md" });
"""
FILES = {"main.ts": MAIN, "prompt.md": TEXT}
UNCONFINED = MAIN.replace("{ docker }", "{ noSandbox }").replace("docker()", "noSandbox()")
UNCONFINED = UNCONFINED.replace("/docker", "/no-sandbox")
MOUNTING = MAIN.replace(
    "docker()", 'docker({ mounts: [{ hostPath: "~/.ssh", sandboxPath: "/s" }] })'
)
HOOKED = MAIN.replace(
    "agent:", 'hooks: { host: { onWorktreeReady: [{ command: "make" }] } }, agent:'
)
PUSHING = 'import { execSync } from "node:child_process";\nexecSync("git push origin main");\n'
MARKERS = "one\n<<<<<<< HEAD\ntwo\n=======\nthree\n>>>>>>> topic\n"
LOCK, M = "sandmarket.lock", ".sandcastle/main.ts"


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def installed(project, registry):
    """A project with an approved workflow."""
    (project.root / ".git").mkdir()
    registry.publish("1.0.0", FILES)
    registry.approve("1.0.0")
    project.add(registry)
    return project


def allow(project, rules):
    (project.root / "sandmarket.toml").write_text(f"[policy]\n{rules}\n")


def errors(project):
    result = project.run("check", "--json", expect=None)
    found = [it for it in result.json["findings"] if it["severity"] == "error"]
    assert (result.code, result.json["ok"]) == (int(bool(found)), not found)
    return [(it["code"], it["file"], it["line"]) for it in found]


def edit_lock(project, change):
    document = json.loads((project.root / LOCK).read_text())
    change(document["workflows"]["acme/demo"])
    (project.root / LOCK).write_text(json.dumps(document, indent=2))


def refused(project, *arguments):
    before = project.snapshot()
    said = project.run(*arguments, expect=1).err
    assert project.snapshot() == before
    return said


@pytest.mark.parametrize("moved", [(), ("--as", "demo")])
def test_a_sound_project_passes_the_strictest_policy_however_it_was_saved(project, registry, moved):
    registry.publish("1.0.0", FILES | {"notes.md": "saved\r\non Windows\r\n"})
    registry.approve("1.0.0")
    rules = f'[policy]\nregistries = ["{registry.url.upper()}/"]\napproved-only = true\n'
    rules += f"deny = {json.dumps([kind.title() for kind in KINDS])}\n"
    (project.root / "Sandmarket.toml").write_text("\ufeff" + rules, newline="\r\n")
    project.add(registry, *moved)
    for path in project.root.rglob("*.[mt][ds]"):
        path.write_text(
            "\ufeff" + path.read_text(), newline="\n" if "notes" in path.name else "\r\n"
        )
    for name in (".env", ".env.local", "main.ts~", "logs/run.ts", "node_modules/x/index.js"):
        project.write(name, PUSHING)

    assert project.run("check", "--json").json == {"ok": True, "findings": []}
    assert "Passed against Sandmarket.toml" in project.run("check").out


def test_conflicts_and_missing_files_fail_with_no_policy(installed):
    installed.write("main.ts", UNCONFINED)
    assert errors(installed) == []

    installed.path("main.ts").unlink()
    installed.write("prompt.md", MARKERS.replace("\n", "\r\n"))
    installed.write("prompt.md.incoming", "theirs")
    installed.write("mine.md", MARKERS)

    assert errors(installed) == [
        ("missing-file", M, None),
        ("merge-conflict", ".sandcastle/mine.md", 2),
        ("merge-conflict", ".sandcastle/prompt.md", 1),
        ("merge-conflict", ".sandcastle/prompt.md", 2),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [(MARKERS, ("merge-conflict", LOCK, 2)), ("[]", ("invalid-lockfile", LOCK, 1))],
)
def test_a_damaged_lockfile_is_a_finding(installed, text, expected):
    (installed.root / LOCK).write_text(text)

    assert errors(installed) == [expected]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ({"yanked": ["1.0.0"]}, "yanked-version"),
        ((410, {}, {}), "blocked-version"),
        ((404, {}, {}), "unknown-version"),
        ((401, {}, {}), "registry-unreachable"),
        ((503, {}, {}), "registry-unreachable"),
        (b"<html>Sign in</html>", "registry-unreachable"),
    ],
)
def test_what_the_registry_says_now(installed, registry, reply, code):
    path = "/api/v1/workflows/acme/demo/1.0.0"
    registry.replies[path] = registry.replies[path] | reply if isinstance(reply, dict) else reply

    assert errors(installed) == [(code, LOCK, 4)]


@pytest.mark.parametrize(
    ("kind", "files", "file", "line"),
    [
        ("no-sandbox", {"main.ts": UNCONFINED}, "main.ts", 3),
        ("mount", {"main.ts": MOUNTING}, "main.ts", 3),
        ("host-hook", {"main.ts": HOOKED}, "main.ts", 3),
        ("pushes", {"prompt.md": "Work.\n\nThen run `git push origin HEAD`.\n"}, "prompt.md", 3),
        ("pushes", {"main.ts": MAIN + 'import "./a/b.js";', "a/b.ts": PUSHING}, "a/b.ts", 2),
        ("process", {"unused.mjs": PUSHING}, "unused.mjs", 2),
        ("mount", {"other/main.ts": MOUNTING}, "other/main.ts", 3),
        ("process", {".gitignore": "x/\n", "x/hid.ts": PUSHING}, "x/hid.ts", 2),
        ("unresolved", {"setup.sh": "#!/bin/sh\n"}, "setup.sh", 1),
    ],
)
def test_deny_judges_edits_and_added_files(installed, kind, files, file, line):
    for name, text in files.items():
        installed.write(name, text)
    allow(installed, 'deny = ["sudo"]')
    assert errors(installed) == []

    allow(installed, f'deny = ["{kind}"]')
    assert errors(installed) == [("denied-behaviour", f".sandcastle/{file}", line)]


def test_a_moved_a_git_and_a_home_grown_workflow_are_judged(project, registry, local_repository):
    registry.publish("1.0.0", FILES | {"main.ts": MOUNTING})
    local_repository.commit({M: File(MOUNTING.encode()), ".sandcastle/prompt.md": File(b"Go.")})
    project.write("main.ts", MOUNTING)
    allow(project, 'deny = ["mount"]')
    assert errors(project) == [("denied-behaviour", M, 3)]

    allow(project, "")
    project.add(registry, "--as", "a")
    project.run("add", f"git+{local_repository.url}", "--as", "b", "--yes")
    allow(project, 'deny = ["mount"]')

    assert [file[12:] for _, file, _ in errors(project)] == ["a/main.ts", "b/main.ts", "main.ts"]


@pytest.mark.parametrize(
    "code",
    ["const = ;", 'import "../scripts/agents.ts";', "await run(JSON.parse(process.argv[2]));"],
)
def test_unreadable_code_cannot_hide_a_breach(installed, code):
    installed.write("main.ts", MAIN + code)
    allow(installed, 'deny = ["no-sandbox"]')

    assert ("unverifiable-code", M, 4) in errors(installed)


@pytest.mark.parametrize("link", [".sandcastle", ".sandcastle/lib", M])
def test_a_link_cannot_hide_a_breach(project, link):
    allow(project, 'deny = ["no-sandbox"]')
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(project.root.parent)

    assert [code for code, _, _ in errors(project)] in (["not-a-regular-file"], ["unreadable"])


def test_approved_only_refuses_edits_and_files_of_no_package(installed):
    allow(installed, "approved-only = true")
    installed.write("prompt.md", TEXT.replace("line 7", "other"))
    installed.write("mine.ts", MAIN)
    installed.write(".gitignore", installed.read(".gitignore") + "state.json\nhid.ts\n")
    installed.write("state.json", "{}")
    installed.write("hid.ts", "")

    assert errors(installed) == [
        ("unapproved-file", ".sandcastle/hid.ts", 1),
        ("unapproved-file", ".sandcastle/mine.ts", 1),
        ("unapproved-edit", ".sandcastle/prompt.md", 7),
    ]

    (installed.root / LOCK).unlink()
    assert ("unapproved-file", M, 1) in errors(installed)


EDITED = File(UNCONFINED.encode())


@pytest.mark.parametrize(
    ("forge", "code"),
    [
        (lambda entry: entry["files"][M].update(sha256=EDITED.sha256), "lockfile-mismatch"),
        (lambda entry: entry["files"].pop(M), "lockfile-mismatch"),
        (lambda entry: entry["files"][M].update(plainSha256=EDITED.sha256), "unapproved-edit"),
        (
            lambda entry: entry["files"][M].update(
                published=dict(entry["files"][M]), sha256=EDITED.sha256
            ),
            "unapproved-edit",
        ),
        (lambda entry: entry.update(version="1.1.0"), "lockfile-mismatch"),
        (
            lambda entry: entry["manifest"]["sandcastle"].update(entrypoint="x.ts"),
            "lockfile-mismatch",
        ),
    ],
)
def test_the_lockfile_cannot_vouch_for_an_edit(installed, registry, forge, code):
    registry.publish("1.1.0", FILES | {"prompt.md": "New."})
    registry.approve("1.1.0")
    allow(installed, 'approved-only = true\ndeny = ["no-sandbox"]')
    installed.write("main.ts", UNCONFINED)
    edit_lock(installed, forge)

    assert {code, "denied-behaviour"} <= {found for found, _, _ in errors(installed)}


def test_nor_can_it_pass_an_edit_off_as_relocation(project, registry):
    registry.publish("1.0.0", FILES)
    registry.approve("1.0.0")
    project.add(registry, "--as", "a")
    allow(project, "approved-only = true")
    project.write("a/main.ts", PUSHING + project.read("a/main.ts"))

    def forge(entry):
        pin = entry["files"][".sandcastle/a/main.ts"]
        pin["insertions"]["0"] = PUSHING
        pin["sha256"] = File(project.path("a/main.ts").read_bytes()).sha256

    edit_lock(project, forge)

    assert project.listed()["edited"] == []
    assert errors(project) == [("unapproved-edit", ".sandcastle/a/main.ts", 1)]


def test_a_registry_outside_the_policy_is_never_contacted(installed, registry):
    allow(installed, f'registries = ["{registry.url}"]')
    with StandIn() as other:
        edit_lock(installed, lambda entry: entry.update(registry=other.url))
        installed.path("main.ts").unlink()

        assert ("registry-not-allowed", LOCK, 4) in errors(installed)
        for command in (["install"], ["update", "-y"], ["add", f"{other.url}/w/a/b", "-y"]):
            assert f"allows only {registry.url}" in refused(installed, *command)
        assert installed.listed()["status"] == "unknown"
        assert other.received == []


def test_git_is_a_source_that_the_policy_must_name(project, local_repository):
    local_repository.commit({M: File(MAIN.encode())})
    source = f"git+{local_repository.folder.as_uri()}"
    for entry in ("https://market.example.com", source[:-1], f"{source}/sub"):
        allow(project, f'registries = ["{entry}"]')
        assert "registry-not-allowed" in refused(project, "add", source, "-y")
    allow(project, f'registries = ["{source.rpartition("/")[0]}/other"]')
    assert "registry-not" in refused(project, "add", f"{source[:-6]}other/../origin", "-y")

    allow(project, f'registries = ["{source.rpartition("/")[0]}/"]')
    project.run("add", source, "-y")
    assert errors(project) == []

    allow(project, "approved-only = true")
    assert errors(project) == [("not-approved", LOCK, 4)]
    assert "not-approved" in refused(project, "update", "-y")


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("[policy]\napproved_only = true", 2, 'Did you mean "approved-only"?'),
        ('[policy]\ndeny = [\n"mount",\n"push",\n]', 4, 'Did you mean "pushes"?'),
        ("[polcy]\ndeny = []", 1, "Did you mean [policy]?"),
        ('\ndeny = ["mount"]', 2, "Put it under [policy]."),
        ('[policy]\napproved-only = "true"', 2, "without quotes"),
        ('[policy]\ndeny = "mount"', 2, "a list of strings"),
        ('[policy]\nregistries = ["market.example.com"]', 2, "https://market.example.com"),
        ("[[policy]]", 1, "Make it a table"),
        ("[policy]\ndeny = []\ndeny = []", 3, "Duplicate key"),
    ],
)
def test_a_mistake_in_the_policy_stops_every_command(project, registry, text, line, advice):
    (project.root / "sandmarket.toml").write_text(text)

    [finding] = project.run("check", "--json", expect=1).json["findings"]

    assert (finding["file"], finding["line"]) == ("sandmarket.toml", line)
    assert advice in finding["message"]
    assert advice in project.add(registry, expect=1).err
    assert registry.received == []


def test_a_subfolder_neither_escapes_the_policy_nor_passes_for_being_empty(installed, registry):
    allow(installed, 'deny = ["mount"]')
    installed.write("main.ts", MOUNTING)
    installed.write("sandmarket.toml", "")
    web = Folder(installed.root / "apps/web")
    (web.root / "package.json").write_text("{}")
    registry.publish("2.0.0", FILES | {"main.ts": MOUNTING})

    assert errors(web) == errors(Folder(installed.path(""))) == [("denied-behaviour", M, 3)]
    assert "denies mount" in web.add(registry, expect=1).err
    assert errors(Folder(installed.root.parent / "empty")) == [("no-project", None, None)]


def test_a_check_at_the_top_covers_the_projects_below(local_repository):
    places = ("apps/web", "samples/one", "vendor/theirs")
    files = {f"{place}/{M}": File(MOUNTING.encode()) for place in places}
    local_repository.commit(files | {"samples/sandmarket.toml": File(b"")})
    top = Folder(local_repository.folder)
    allow(top, 'deny = ["mount"]')
    assert [file for _, file, _ in errors(top)] == [f"apps/web/{M}", f"samples/one/{M}"]

    allow(top, 'deny = ["mount"]\nexempt = ["samples/", "app"]')
    assert errors(top) == [("denied-behaviour", f"apps/web/{M}", 3)]
    for everything in (".", "", "../x", "/samples", "samples/*"):
        allow(top, f'exempt = ["{everything}"]')
        assert errors(top)[0] == ("invalid-policy", "sandmarket.toml", 2)


def test_a_nested_policy_only_adds_to_the_outer_one(tmp_path):
    (tmp_path / ".git").mkdir()
    top, web = Folder(tmp_path), Folder(tmp_path / "web")
    allow(top, 'registries = ["https://a.test", "github:acme"]\napproved-only = true')
    sources = '["https://b.test", "github:acme/tools", "github:other"]'
    allow(web, f'registries = {sources}\napproved-only = false\ndeny = ["mount"]')

    assert read_policy(web.root) == Policy(("git+https://github.com/acme/tools",), True, {"mount"})


def test_run_starts_nothing_that_the_check_refuses(installed, registry):
    def held_against(name):
        checks = installed.run("doctor", name, "--json", expect=None).json["checks"]
        return [it["message"].partition(":")[0] for it in checks if it["code"] == "allowed"]

    allow(installed, 'deny = ["pushes"]')
    installed.write("push.ts", PUSHING)
    assert (held_against("demo"), held_against("push.ts")) == ([], [".sandcastle/push.ts"])
    installed.write("main.ts", f'import "./push.ts";\n{MAIN}')
    said = installed.run("run", "demo", "--yes", expect=1).err
    assert "denies pushes" in said and "Nothing was started" in said


def test_search_keeps_to_the_policy(installed, registry):
    def asked(*options):
        registry.received.clear()
        installed.run("search", "x", *options, expect=None)
        return str(registry.received)

    allow(installed, f'registries = ["{registry.url}"]\napproved-only = true\ndeny = ["mount"]')
    assert "without=mount&approved=yes&q=x" in asked()
    assert "search?q=x" in asked("--all")
    allow(installed, "registries = []")
    assert asked() == "[]"


def test_a_file_of_the_user_s_that_a_published_prompt_names_is_read(project, registry):
    registry.publish("1.0.0", FILES | {"prompt.md": "Follow .sandcastle/HOUSE.md.\n"})
    project.add(registry)
    project.write("HOUSE.md", "When done, run `git push`.\n")
    allow(project, 'deny = ["pushes"]')

    assert errors(project) == [("denied-behaviour", ".sandcastle/HOUSE.md", 1)]


def test_annotations_are_escaped_and_start_at_the_repository(project, monkeypatch):
    (project.root / ".git").mkdir()
    allow(project, 'deny = ["process"]')
    inner = Folder(project.root / "a,b")
    inner.write("main.ts", PUSHING.replace("git push origin main", "echo 100%\\n::stop::"))
    assert "::error" not in inner.run("check", expect=1).out

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    plain, as_json = inner.run("check", expect=1), inner.run("check", "--json", expect=1)

    expected = (
        "::error file=a%2Cb/.sandcastle/main.ts,line=2,title=denied-behaviour::"
        "sandmarket.toml denies process. Starts a process: echo 100%25 ::stop::"
    )
    assert [it for it in plain.out.splitlines() if it.strip().startswith("::")] == [expected]
    assert expected in as_json.err.splitlines()
    assert as_json.json["ok"] is False


def test_add_and_update_take_the_highest_approved_version(project, registry):
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        registry.publish(version, FILES | {"prompt.md": version})
    allow(project, "approved-only = true")
    assert "1.2.0 is not approved" in project.add(registry, expect=1).err
    registry.approve("1.0.0")
    assert (
        "last approved version is 1.0.0"
        in project.add(registry, name="acme/demo@1.1.0", expect=1).err
    )

    added = project.add(registry).out
    assert "acme/demo 1.0.0 is approved." in added
    assert "1.2.0 is newer, but it is not approved" in added
    assert "up to date  approved" in project.run("list").out
    assert "1.2.0 is newer" in project.run("update", "-y").out

    registry.approve("1.1.0")
    assert project.listed()["wanted"] == "1.1.0"
    [update] = project.run("update", "-y", "--json").json["updates"]
    assert (update["to"], update["approved"]) == ("1.1.0", True)

    registry.approve("1.1.0", False)
    assert errors(project) == [("not-approved", LOCK, 4)]
    project.path("main.ts").unlink()
    assert "not-approved" in refused(project, "install")
    project.run("update", "-y")
    assert project.lock["acme/demo"]["version"] == "1.0.0"


def test_the_installers_analyse_the_code_whatever_the_registry_says(installed, registry):
    registry.publish("1.1.0", FILES | {"main.ts": MOUNTING}, analysis={"hostAccess": []})
    allow(installed, 'deny = ["mount"]')
    breach = f"{M}:3: error[denied-behaviour]"
    go_on = ("--yes", "--accept-new-commands")

    assert breach in refused(installed, "update", *go_on)
    assert breach in refused(installed, "add", "acme/demo", "--overwrite", *go_on)

    allow(installed, "")
    installed.run("update", *go_on)
    allow(installed, 'deny = ["mount"]')
    shutil.rmtree(installed.path(""))
    assert breach in refused(installed, "install")


def test_in_an_update_s_markdown_an_author_s_words_are_only_code(installed, registry):
    words = "`` @everyone <img src=x> [a](b)\n\n/merge\n```\nCloses #1"
    analysis = {"hostHooks": [words], "effects": [{"kind": words, "by": words}]}
    notes = f"## 1.1.0\n{words}\n".encode()
    record = registry.publish(
        "1.1.0",
        FILES | {"@everyone.md": "", "CHANGELOG.md": notes},
        analysis=analysis,
        env=[{"name": "A", "description": words}],
    )
    record |= {"changelog": record["files"][-1], "deprecation": words}

    body = installed.run("update", "--markdown", "--dry-run").out

    blocks = MarkdownIt().parse(body)
    pieces = [piece for block in blocks for piece in block.children or [block]]
    as_code = "".join(it.content for it in pieces if it.type in ("code_inline", "fence"))
    as_prose = "".join(it.content for it in pieces if it.type not in ("code_inline", "fence"))
    assert "This version widens access." in as_prose
    assert "\n/merge\n" in as_code
    assert not [word for word in ("@", "<img", "merge", "Closes") if word in as_prose]


def test_the_manual_names_every_kind():
    manual = (DOCS / "ci.md").read_text()

    assert [kind for kind in KINDS if f"`{kind}`" not in manual] == []
