import os
import shlex

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from marketplace.site.popularity.models import PendingInstall
from tests.services.sandmarket import run


def shadcn_commands(page):
    return [b["data-copy"] for b in page.select("[data-copy]") if "shadcn" in b["data-copy"]]


def test_the_real_shadcn_installs_the_published_bytes(
    live_server, settings, publish, visit, node_modules, tmp_path
):
    settings.SITE_URL = live_server.url
    version = publish(
        env=[{"name": "GH_TOKEN", "required": True}],
        disclosures={"hostHooks": ["git fetch"]},
        files={
            ".sandcastle/Dockerfile": "FROM node:22\n",
            ".sandcastle/lib/util.mts": '// A comment\nimport "@/nothing";\n',
            ".sandcastle/prompts/é.md": "Windows\r\nlines\r\n",
        },
    )
    project = tmp_path / "project"
    project.mkdir()
    (command,) = shadcn_commands(visit("/w/acme/demo"))
    _npx, _shadcn, *arguments = shlex.split(command)

    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    result = run([node_modules / ".bin/shadcn", *arguments, "--yes"], project, environment)

    assert result.returncode == 0, result.stdout + result.stderr
    written = {p.relative_to(project).as_posix(): p for p in project.rglob("*") if p.is_file()}
    assert {path: file.read_bytes() for path, file in written.items()} == {
        path: file.content for path, file in version.file_set().items() if path != "workflow.json"
    }
    assert "git fetch" in result.stdout
    assert PendingInstall.objects.count() == 1


def test_a_versions_page_offers_that_version(publish, visit, client):
    publish(version="1.0.0-rc.1")
    publish()
    (command,) = shadcn_commands(visit("/w/acme/demo/1.0.0-rc.1"))
    assert client.get(command.split()[-1]).json()["meta"]["version"] == "1.0.0-rc.1"


@pytest.mark.parametrize(("content", "reason"), [(b"\x89PNG", "not text"), (b"", "empty")])
def test_it_is_not_offered_where_it_would_lose_bytes(publish, visit, client, content, reason):
    publish(files={".sandcastle/odd": content})
    assert not shadcn_commands(visit("/w/acme/demo"))
    refusal = client.get("/r/acme/demo.json")
    assert refusal.status_code == 422
    assert f".sandcastle/odd is {reason}" in refusal.json()["detail"]


def test_the_page_reads_no_file_to_offer_it(publish, visit):
    publish()
    visit("/browse")  # the search index reads the files once
    with CaptureQueriesContext(connection) as queries:
        assert shadcn_commands(visit("/w/acme/demo"))
    assert not [query for query in queries if "catalog_blob" in query["sql"]]


@pytest.mark.parametrize(
    ("number", "page", "item"),
    [
        ("1.0.0", "/w/acme/demo", "/r/acme/demo.json"),
        ("1.0.0", "/w/acme/demo/1.0.0", "/r/acme/demo/1.0.0.json"),
        ("1.0.0-rc.1", "/w/acme/demo", "/r/acme/demo/1.0.0-rc.1.json"),
    ],
)
def test_the_command_pins_a_numbered_page_or_a_prerelease(publish, visit, number, page, item):
    publish(version=number)
    command = visit(page).select_one(".with-shadcn code").text
    assert command == f"npx shadcn@latest add http://testserver{item}"
