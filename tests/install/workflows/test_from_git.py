import base64
import json
from pathlib import Path

import pytest

from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.remote import Remote
from marketplace.core.base.git.values import GitError
from marketplace.install.decks.fetch import open_repository
from marketplace.install.workflows import lockfile
from marketplace.install.workflows.spec import parse
from tests.builders import workflow_files
from tests.install.workflows.folder import TEXT

MAIN = """import { run, claudeCode } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
await run({
  agent: claudeCode("claude-opus-4-8"),
  sandbox: docker(),
  promptFile: "./.sandcastle/prompt.md",
  hooks: { sandbox: { onSandboxReady: [{ command: "npm ci" }] } },
});
"""
PASSWORD = "opens-the-test-server"
KEY = "ghp_" + "x7Qm2LpV9cTz4HbN8wRd1KfY6sGj3AeU5oXi"

pytestmark = pytest.mark.usefixtures("warm_git_child")


def folder(**changes):
    texts = {"main.mts": MAIN, "prompt.md": TEXT} | changes
    return {f".sandcastle/{name}": File(text.encode()) for name, text in texts.items()}


@pytest.fixture(autouse=True)
def git_config(tmp_path, monkeypatch):
    path = tmp_path / "gitconfig"
    path.touch()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("GIT_ASKPASS", "SSH_ASKPASS", "GIT_CONFIG_COUNT"):
        monkeypatch.delenv(name, raising=False)
    return path


@pytest.fixture
def private(git_server, repository):
    """The repository, behind a login."""
    expected = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()

    class Guarded(git_server.RequestHandlerClass):
        def do_GET(self):
            if self.headers.get("Authorization") == expected:
                return super().do_GET()
            return self._reply(401, {"WWW-Authenticate": "Basic"})

        do_POST = do_GET

    git_server.RequestHandlerClass = Guarded
    repository.commit(folder())
    return repository


@pytest.mark.parametrize(
    ("text", "url", "rest"),
    [
        ("github:Acme/My_Tools", "https://github.com/Acme/My_Tools", ("acme/my-tools", None, "")),
        ("github:a/b.git#v1:x/y", "https://github.com/a/b", ("a/b-x-y", "v1", "")),
        ("www.github.com/a/b/?tab=readme", "https://github.com/a/b", ("a/b", None, "")),
        ("https://x.test/a/b/-/tree/c/d#L1", "https://x.test/a/b", ("a/b", None, "c/d")),
        ("https://x.test/g/github.com/a/b", "https://github.com/a/b", ("a/b", None, "")),
        ("git@x.test:a/b.git", "git@x.test:a/b.git", ("a/b", None, "")),
        ("git+ssh://git:pw@x.test:22/a/b#c/d", "ssh://git@x.test:22/a/b", ("a/b", "c/d", "")),
        ("git+https://token@x.test/a/b?t=1", "https://x.test/a/b", ("a/b", None, "")),
    ],
)
def test_addresses_are_read_as_people_write_them(text, url, rest):
    spec = parse(text)
    assert (spec.registry, (spec.handle, spec.git.ref, spec.git.page)) == (f"git+{url}", rest)


@pytest.mark.parametrize(
    "text",
    [
        "github:a",
        "git+",
        "git+ext::x",
        "git+-x",
        "github:a/b#:../c",
        "git+https://me:pw/1@x.test/a",
    ],
)
def test_a_bad_address_is_refused_without_its_login(text):
    with pytest.raises(Failure) as refusal:
        parse(text)
    assert "pw" not in str(refusal.value)


def test_a_repository_is_added_without_its_private_files(project, repository):
    private = [".env", ".env.team", "lib/prod.env", "logs/1.txt", "lib/run.log"]
    commit = repository.commit(folder(**dict.fromkeys(private, "A=1"), **{"old.md": KEY}))
    spec = f"git+{repository.folder.as_uri()}"
    added = project.run("add", spec, "--yes")
    assert "npm ci" in added.out
    assert "granted no open licence" in added.out
    assert KEY not in added.out + added.err
    entry = project.lock["acme/tools"]
    assert (entry["commit"], set(entry["files"])) == (commit, set(folder()))
    assert not any(project.path(name).exists() for name in private)
    assert project.run("inspect", spec, "--json").json["sandboxHooks"] == ["npm ci"]
    checks = project.run("doctor", "tools", "--json", expect=None).json["checks"]
    assert "packages" in [check["code"] for check in checks]
    project.run("remove", spec, "--yes")
    assert not project.path("main.mts").exists()


def test_a_valid_manifest_is_used_and_an_invalid_one_is_not(project, repository):
    repository.commit(workflow_files(postInstallNotes="Label an issue."))
    command = ("add", f"git+{repository.url}", "--dry-run", "--json")
    assert project.run(*command).json["postInstallNotes"] == "Label an issue."
    repository.commit(folder() | {"workflow.json": File(b"{")})
    plan = project.run(*command).json
    assert any("workflow.json is not valid" in warning for warning in plan["warnings"])
    assert "npm ci" in json.dumps(plan["runs"])


def test_a_moved_copy_is_restored_merged_and_guarded(project, repository):
    repository.commit(folder() | {"package.json": File(b'{"license": "MIT"}')})
    added = project.run("add", f"git+{repository.url}", "--as", "mine", "--yes")
    assert "licence" not in added.out
    moved = project.read("mine/main.mts")
    assert ".sandcastle/mine/prompt.md" in moved
    repository.commit({"app.py": File(b"")})
    assert not project.listed()["outdated"]

    project.write("mine/prompt.md", TEXT.replace("line 2\n", "mine\n"))
    theirs = TEXT.replace("line 19\n", "theirs\n")
    commit = repository.commit(
        folder(**{"prompt.md": theirs, "main.mts": MAIN.replace(" ci", " i")})
    )
    project.path("mine/main.mts").unlink()
    project.run("install")
    assert project.read("mine/main.mts") == moved
    assert project.listed()["wanted"] == commit[:7]
    assert "--accept-new-commands" in project.run("update", "--yes", expect=1).err
    project.run("update", "mine", "--yes", "--accept-new-commands")
    assert project.read("mine/prompt.md") == theirs.replace("line 2\n", "mine\n")
    assert project.lock["acme/tools"]["commit"] == commit


def test_two_repositories_of_one_name_are_told_apart(project, git_server):
    for owner in ("ann", "bob"):
        repository = git_server.repository(f"{owner}/app")
        repository.commit(folder(**{"prompt.md": owner}))
        project.run("add", f"git+{repository.url}", "--yes")
    assert "ann/app, bob/app" in project.run("run", "app", expect=1).err


def test_a_rewritten_history_loses_no_edit(project, repository):
    repository.commit(folder())
    project.run("add", f"git+{repository.url}", "--yes")
    project.write("prompt.md", "mine\n")
    (repository.folder / ".sandcastle/prompt.md").write_text("theirs\n")
    repository.git("commit", "--all", "--amend", "--message=Again")
    project.run("update", "--yes", "--accept-new-commands", expect=1)
    assert project.read("prompt.md").startswith("<<<<<<< yours\nmine\n=======\ntheirs\n")


def test_a_pasted_page_names_the_branch_and_the_directory(project, repository):
    repository.commit(folder(), under="apps/web")
    repository.git("branch", "feature/x")
    missing = project.run("add", f"{repository.url}/tree/main/app", "--yes", expect=1).err
    assert "no directory" in missing
    assert "#main:apps/web" in missing
    project.run("add", f"{repository.url}/tree/feature/x/apps/web/.sandcastle", "--yes")
    entry = project.lock["acme/tools-apps-web"]
    assert (entry["range"], entry["directory"]) == ("feature/x", "apps/web")


def test_a_secret_in_the_code_is_neither_copied_nor_shown(project, repository):
    repository.commit(folder(**{"main.mts": f'{MAIN}const token = "{KEY}";\n'}))
    refused = project.run("add", f"git+{repository.url}", "--yes", expect=1)
    assert ".sandcastle/main.mts:9" in refused.err
    assert KEY not in refused.out + refused.err
    assert not project.path("main.mts").exists()


def test_own_logins_are_used_but_not_by_the_server(project, private, git_server, git_config):
    git_config.write_text(
        f'[credential]\nhelper = "!f() {{ echo username=me; echo password={PASSWORD}; }}; f"\n'
        f'[url "{git_server.url}/"]\ninsteadOf = https://127.0.0.1/\n'
    )
    project.run("add", "git+https://127.0.0.1/acme/tools", "--yes")
    assert project.lock["acme/tools"]["registry"] == "git+https://127.0.0.1/acme/tools"
    with open_repository(private.url) as decks_source:
        assert list(decks_source.refs().branches) == ["main"]
    remote = Remote(private.url, hosts=[git_server.host])
    with remote, pytest.raises(GitError, match="or it is private"):
        remote.refs()


def test_a_login_in_the_address_is_used_and_forgotten(project, private):
    added = project.run("add", "git+" + private.url.replace("//", f"//me:{PASSWORD}@"), "--yes")
    assert PASSWORD not in added.out + added.err + json.dumps(project.lock)
    assert "or it is private" in project.run("update", expect=1).err


@pytest.mark.parametrize("is_local", [False, True])
def test_a_sha256_repository_is_named_as_such(project, repository, is_local):
    repository.delete()
    repository.folder.mkdir()
    repository.git("init", "--object-format=sha256")
    repository.commit(folder())
    url = repository.folder.as_uri() if is_local else repository.url
    assert "by SHA-256" in project.run("add", f"git+{url}", "--yes", expect=1).err


def test_one_script_of_several_is_taken_and_followed(project, local_repository):
    local_repository.commit(folder(**{"review.ts": MAIN.replace("prompt.md", "r.md"), "r.md": "A"}))
    project.run("add", f"git+{local_repository.url}", "--entrypoint", "review.ts", "--yes")
    local_repository.commit(folder(**{"r.md": "B", "prompt.md": "Of the other script."}))

    project.run("update", "--yes")

    [entry] = project.lock.values()
    assert list(entry["files"]) == [".sandcastle/r.md", ".sandcastle/review.ts"]
    assert project.read("r.md") == "B"
    project.run("add", "acme/demo", "--entrypoint", "review.ts", expect=2)


def test_a_version_3_lockfile_opens():
    # Never edit this file: every later release must open it.
    sample = Path(__file__).with_name("samples").joinpath("v3.lock").read_text().encode()
    lock = lockfile.loads(File(sample))
    entry = lock["acme/tools-web"]
    assert (entry.commit, entry.range, entry.directory) == ("0123456789" * 4, "main", "web")
    assert lockfile.dumps(lock).content == sample
    with pytest.raises(Failure, match=r"no git\+URL"):
        lockfile.loads(File(sample.replace(b"git+https:", b"git+ext::")))
