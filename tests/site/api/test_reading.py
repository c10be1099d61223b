import hashlib
from datetime import datetime, timedelta

import pytest

from marketplace.core.base import wire
from marketplace.site.common.revision import Revision
from tests.builders import workflow_files

pytestmark = pytest.mark.both_databases


def test_search(publish, client):
    publish(tags=["review"])
    publish(slug="other", name="Other")
    found = client.get("/api/v1/search?q=demo&tag=review").json()

    assert found["total"] == 1
    assert found["facets"]["tags"] == {"review": 1}
    assert found["results"] == [
        {
            "handle": "acme/demo",
            "origin": "published",
            "kind": "workflow",
            "name": "Demo",
            "version": "1.0.0",
            "description": "A small workflow to test with.",
            "tags": ["review"],
            "runsOnHost": False,
            "approved": False,
            "approvedVersion": None,
            "deprecated": False,
            "deprecation": None,
            "installs": 0,
            "url": "http://testserver/w/acme/demo",
            "passage": None,
            "folded": 0,
            "stack": [],
            "taskSources": [],
            "does": [],
        }
    ]


def test_a_workflow_lists_the_files_that_an_install_writes(publish, client):
    publish(files={"README.md": "Shown, not installed."})
    publish(version="1.1.0")
    record = client.get("/api/v1/workflows/acme/demo/1.0.0").json()

    entrypoint = workflow_files()[".sandcastle/main.ts"].content
    assert (record["version"], record["latest"]) == ("1.0.0", "1.1.0")
    assert record["versions"] == ["1.1.0", "1.0.0"]
    assert record["manifest"]["slug"] == "demo"
    assert record["files"] == [
        {
            "path": ".sandcastle/main.ts",
            "sha256": hashlib.sha256(entrypoint).hexdigest(),
            "size": len(entrypoint),
            "executable": False,
        }
    ]
    assert client.get(f"{record['url']}/raw/.sandcastle/main.ts").content == entrypoint


def test_a_record_is_what_the_openapi_document_describes(publish, client):
    version = publish(description='Says "né" \\ <b>')
    response = client.get("/api/v1/workflows/ACME/Demo")

    record = wire.decode(response.content, wire.VersionInfo)
    described = client.get("/api/v1/openapi.json").json()["components"]["schemas"]["VersionInfo"]
    assert list(response.json()) == described["required"]
    assert described["properties"]["files"]["description"] == "What an install writes."
    assert (record.handle, record.yanked) == ("acme/demo", [])
    assert record.analysis.pop("whatItRuns")["sandboxes"] == ["docker"]
    assert (record.manifest, record.analysis) == (version.manifest, version.analysis)
    published_at = datetime.fromisoformat(record.publishedAt)
    assert abs(published_at - version.created_at) < timedelta(milliseconds=1)
    assert response.json()["files"][0]["executable"] is False


def test_versions_come_highest_first_without_the_blocked(publish, client):
    for number in ("1.2.0", "1.10.0", "2.0.0-rc.1", "1.0.0+build", "1.9.0", "1.11.0"):
        package = publish(version=number).package
    with Revision.advancing() as revision:
        package.versions.filter(number__in=["1.2.0", "1.10.0"]).update(yanked=True)
        package.versions.filter(number="1.11.0").update(blocked=True, yanked=True)
        package.refresh_latest(revision)

    record = client.get("/api/v1/workflows/acme/demo").json()
    assert record["versions"] == ["2.0.0-rc.1", "1.10.0", "1.9.0", "1.2.0", "1.0.0+build"]
    assert record["yanked"] == ["1.10.0", "1.2.0"]
    assert record["version"] == record["latest"] == "1.9.0"
    assert client.get("/api/v1/workflows/acme/demo/1.0.0").json()["version"] == "1.0.0+build"
    for number, status in {"1.2.0": 200, "1.11.0": 410, "3.0.0": 404, "junk%00": 404}.items():
        assert client.get(f"/api/v1/workflows/acme/demo/{number}").status_code == status


def test_a_version_costs_a_fixed_number_of_queries(publish, client, django_assert_num_queries):
    for number in ("1.0.0", "1.1.0", "1.2.0"):
        publish(version=number)
    with django_assert_num_queries(5):
        assert client.get("/api/v1/workflows/acme/demo").status_code == 200


def test_an_analysis_by_older_code_is_redone_before_it_is_sent(publish, client):
    version = publish()
    version.package.versions.update(analysis={}, derived_by="older")
    analysis = client.get("/api/v1/workflows/acme/demo").json()["analysis"]
    assert analysis["entrypoint"] == ".sandcastle/main.ts"


def test_errors_are_json(publish, client):
    publish()
    missing = client.get("/api/v1/workflows/acme/demos")
    assert (missing.status_code, missing.json()["near"]) == (404, ["acme/demo"])
    assert "8 tags" in client.get("/api/v1/search", {"tag": list("abcdefghi")}).json()["detail"]
    assert "openapi.json" in client.get("/api/v1/nothing").json()["detail"]


def test_the_openapi_document_describes_the_endpoints(db, client):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert {"/api/v1/search", "/api/v1/workflows/{author}/{slug}/{version}"} <= set(paths)
