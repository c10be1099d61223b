"""Packages are read in child processes, once, and only after the cheap refusals."""

import os
import sys

import psutil
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from marketplace.core.base import limits
from marketplace.core.base.archives import pack
from marketplace.core.base.processes import Child
from marketplace.core.workflows.analysis.parsing import syntax
from marketplace.site.catalog import children
from marketplace.site.catalog.derived import code_version
from marketplace.site.catalog.models import Version
from marketplace.site.publishing.models import Quota
from tests.builders import workflow_files

STALLS_THE_PARSER = ("a<T," * 490 + ";") * 250  # each statement is under MAX_OPEN_ANGLES


@pytest.fixture
def calls(monkeypatch):
    """The names of the functions that children run. Parsing in this process fails."""
    names, call = [], Child.call

    def recorded(child, function, *arguments, **options):
        names.append(function.__name__)
        return call(child, function, *arguments, **options)

    monkeypatch.setattr(Child, "call", recorded)
    monkeypatch.delattr(syntax.Script, "__init__")
    return names


def test_uploads_and_commits_are_analysed_elsewhere(send, repository, calls):
    repository.commit(workflow_files(version="2.0.0"))
    assert send(workflow_files()).status_code == 201
    assert send(repository=repository.url).status_code == 201
    assert all(version.analysis["entrypoint"] for version in Version.objects.all())


def test_a_draft_is_analysed_once(client, owner, calls):
    client.force_login(owner)
    url = client.post("/publish", {"archive": SimpleUploadedFile("a", pack(workflow_files()))}).url
    assert [client.get(url + end).status_code for end in ("", "", "/card.png")] == [200] * 3
    assert client.post(url).url == "/w/owner/demo/1.0.0"
    assert calls.count("prepare_archive") == 1


def test_what_will_be_refused_is_not_analysed(send, deck, repository, owner, calls):
    repository.commit(workflow_files())
    send(workflow_files()), send(deck)
    calls.clear()
    assert send(workflow_files()).status_code == 409
    assert send(deck).status_code == 409
    assert send(repository=repository.url).status_code == 409
    assert send(workflow_files(), author="nobody").status_code == 403
    assert set(calls) == {"identify_archive", "open_repository"}
    calls.clear()
    Quota.objects.filter(user=owner).update(limit=0)
    assert (send(workflow_files(version="2.0.0")).status_code, calls) == (413, [])


def test_a_request_after_an_upgrade_has_the_version_analysed_elsewhere(send, client, calls):
    send(workflow_files())
    Version.objects.update(derived_by="older", fingerprints={})
    assert client.get("/api/v1/workflows/owner/demo").status_code == 200
    version = Version.objects.get()
    assert (version.derived_by, bool(version.fingerprints)) == (code_version(), True)


def test_code_that_stalls_the_parser_is_refused(send, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "CHECK_CPU_SECONDS", 1)
        response = send(workflow_files({".sandcastle/stall.ts": STALLS_THE_PARSER}))
    [finding] = response.json()["findings"]
    assert (response.status_code, finding["code"]) == (422, "too-complex")
    assert send(workflow_files()).status_code == 201


def test_a_busy_site_says_when_to_come_back(send, monkeypatch):
    monkeypatch.setattr(limits, "CHECK_WAIT_SECONDS", 0)
    with children.checker("one"), children.checker("another"):
        response = send(workflow_files())
    assert (response.status_code, response["Retry-After"]) == (429, "5")
    assert send(workflow_files()).status_code == 201


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has classes of priority")
def test_checks_give_way_to_pages():
    with children.checker("test") as child:
        assert psutil.Process(child.call(os.getpid)).nice() > psutil.Process().nice()
