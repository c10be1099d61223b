import json
import random
from contextlib import suppress

import pytest
import urllib3
from typer.testing import CliRunner

from marketplace.cli.publish import app
from marketplace.core.base.archives import pack
from marketplace.core.base.limits import MIB
from marketplace.install.client.registry import Refused, Registry, Unreachable
from marketplace.site.catalog.models import Version
from tests.builders import workflow_files, write_folder

PACKAGE = workflow_files({".sandcastle/README.md": "# Demo"})
APPLICATION = workflow_files({"README.md": "Ours", "app.js": "", ".sandcastle/.env": "KEY=1"})


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "application", APPLICATION | PACKAGE)


@pytest.fixture
def run(folder, tmp_path):
    def run(*arguments, **env):
        env = {"XDG_CONFIG_HOME": str(tmp_path / "config"), **env}
        return CliRunner().invoke(app, [str(folder), *arguments], env=env)

    return run


@pytest.fixture
def login(live_server, owner, token_for):
    return {"SANDMARKET_REGISTRY": live_server.url, "SANDMARKET_TOKEN": token_for(owner)}


def test_a_dry_run_lists_the_package_and_needs_no_registry(run):
    result = run("--dry-run")
    assert result.exit_code == 0
    assert all(path in result.stdout for path in PACKAGE)
    listed = json.loads(run("--dry-run", "--json").stdout)["files"]
    assert [file["path"] for file in listed] == sorted(PACKAGE)


def test_only_the_package_is_sent_and_only_with_consent(run, login, live_server):
    assert "--yes" in str(run(**login).exception)
    assert not Version.objects.exists()

    result = run("--yes", "--author", "acme", **login)
    assert Version.objects.get().file_set() == PACKAGE
    assert f"{live_server.url}/w/acme/demo/1.0.0\n" in result.stdout
    assert f"sandmarket add {live_server.url}/w/acme/demo\n" in result.stdout
    assert "already published" in str(run("--yes", "--author", "acme", **login).exception)
    assert json.loads(run("--yes", "--json", **login).stdout)["handle"] == "owner/demo"


def test_an_invalid_package_is_reported_as_validate_does(run, folder):
    (folder / ".sandcastle/stray.md").touch()
    result = run("--yes", "--json")
    assert result.exit_code == 1
    assert [f["code"] for f in json.loads(result.stdout)["findings"]] == [
        "idle-entrypoint",
        "unlisted-file",
        "no-topology",
    ]


def test_large_and_chunked_uploads_to_a_real_server(site, run, folder):
    server = site()
    token = server.manage("create_token", "acme").split()[-1]
    large = {".sandcastle/data.bin": random.Random(1).randbytes(9 * MIB)}
    write_folder(folder, workflow_files(large | {".sandcastle/README.md": "# Demo"}))

    def publish(token):
        return run("--yes", "--registry", server.url, SANDMARKET_TOKEN=token)

    refused = publish("wrong")
    assert (refused.exit_code, "Log in again" in str(refused.exception)) == (1, True)
    assert "Published acme/demo@1.0.0" in publish(token).stdout

    def in_chunks(body):
        chunks = (body[start : start + 50_000] for start in range(0, len(body), 50_000))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/gzip"}
        url = f"{server.url}/api/v1/releases"
        return urllib3.request("POST", url, body=chunks, headers=headers, timeout=60).status

    assert in_chunks(pack(workflow_files(large, version="1.0.1"))) == 201
    assert in_chunks(bytes(11 * MIB)) == 413


@pytest.fixture
def lose_the_answer(monkeypatch):
    """The upload ends in a timeout, after it has reached the site or without doing so."""
    post = Registry.post

    def lose(*, arrives):
        def lost(*arguments, **options):
            with suppress(Refused):
                if arrives:
                    post(*arguments, **options)
            raise Unreachable("Cannot reach the site: it did not answer in time.")

        monkeypatch.setattr(Registry, "post", lost)
        monkeypatch.setattr("marketplace.cli.publish.ASKING_SECONDS", 0)

    return lose


def test_after_a_timeout_it_finds_the_stored_version(run, login, lose_the_answer, folder):
    lose_the_answer(arrives=True)
    assert "Published owner/demo@1.0.0" in run("--yes", **login).stdout
    (folder / ".sandcastle/main.ts").write_text(PACKAGE[".sandcastle/main.ts"].text + "// new\n")
    assert "with other contents" in str(run("--yes", **login).exception)


def test_after_a_timeout_it_says_that_nothing_is_stored(run, login, lose_the_answer):
    lose_the_answer(arrives=False)
    assert "acme/demo@1.0.0 is not stored" in str(run("--yes", "--author=acme", **login).exception)
