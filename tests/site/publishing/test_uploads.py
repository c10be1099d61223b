import gzip
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage, report
from marketplace.core.check import check_folder
from marketplace.site.catalog.models import Package, Version
from tests.builders import workflow_files, write_folder


def noise(size):
    return random.Random(1).randbytes(size)


def test_an_upload_is_published_under_its_owners_name(send, client, owner):
    files = workflow_files({".sandcastle/big.bin": noise(3 * limits.MIB), ".sandcastle/empty": b""})
    files[".sandcastle/empty"] = File(b"", executable=True)
    response = send(files)
    assert (response.status_code, response.json()["handle"]) == (201, "owner/demo")
    assert response.json()["version"] == "1.0.0"
    assert response.json()["url"] == "http://testserver/w/owner/demo/1.0.0"
    assert client.get(response.json()["url"]).status_code == 200
    version = Version.objects.get()
    assert (version.file_set(), version.publisher) == (files, owner)


def test_the_namespace_is_the_one_named_or_the_tokens(send, owner, stranger, token_for):
    in_acme, for_one = token_for(owner, namespace="acme"), token_for(owner, handle="acme/bbb")
    assert send(workflow_files(slug="aaa"), token=in_acme).json()["handle"] == "acme/aaa"
    assert send(workflow_files(slug="bbb"), token=for_one).json()["handle"] == "acme/bbb"
    assert send(workflow_files(slug="ccc"), author="ACME").json()["handle"] == "acme/ccc"
    for options in (
        {"token": for_one},
        {"token": in_acme, "author": "owner"},
        {"token": token_for(stranger), "author": "acme"},
        {"author": "nobody"},
        {"author": "\0"},
    ):
        response = send(workflow_files(), **options)
        assert (response.status_code, "detail" in response.json()) == (403, True)
    assert Version.objects.count() == 3


def test_a_bad_token_is_refused(send):
    assert send(workflow_files(), token="wrong").status_code == 401


@pytest.mark.both_databases
def test_a_version_is_never_replaced(send):
    first = workflow_files()
    send(first)
    assert send(workflow_files(description="Another.")).status_code == 409
    assert send(workflow_files(version="1.0.0+again")).status_code == 409
    assert Version.objects.get().file_set() == first


def test_a_blocked_package_takes_no_release(send):
    send(workflow_files())
    Package.objects.update(blocked=True)
    response = send(workflow_files(version="2.0.0"))
    assert (response.status_code, Version.objects.count()) == (403, 1)
    assert "blocked" in response.json()["detail"]


def test_a_refusal_carries_the_findings_of_validate(send, tmp_path):
    files = workflow_files(version="one", license="Nonsense") | {".sandcastle/extra": File(b"")}
    with pytest.raises(InvalidPackage) as local:
        check_folder(write_folder(tmp_path, files))
    response = send(files)
    assert (response.status_code, response.json()) == (422, report(local.value.findings))


@pytest.mark.parametrize(
    ("package", "status", "named"),
    [
        (lambda: noise(limits.PACKED_BYTES + 1), 413, "10 MiB packed"),
        (lambda: {"a": File(bytes(limits.UNPACKED_BYTES + 1))}, 413, "50 MiB unpacked"),
        (lambda: {str(n): File(b"") for n in range(1001)}, 413, "1,000 files"),
        (lambda: workflow_files() | {"../a": File(b"")}, 422, "leads out"),
        (lambda: workflow_files({".env": "A=1"}), 422, "must not be uploaded"),
        (lambda: gzip.compress(b"text" * 200), 422, "is not a .tar.gz"),
    ],
)
def test_bad_archives_are_refused_with_the_cause(send, package, status, named):
    response = send(package())
    assert response.status_code == status
    assert named in response.json()["findings"][0]["message"]


@pytest.mark.parametrize("text", ["\0", "\ud800", "\x1b[2J"])
@pytest.mark.parametrize("field", ["name", "description", "postInstallNotes"])
@pytest.mark.both_databases
def test_hostile_text_gets_a_clean_answer(send, client, field, text):
    response = send(workflow_files(**{field: f"a{text}b"}))
    assert response.status_code in (201, 422)
    shown = client.get(response.json()["url"]) if response.status_code == 201 else response
    assert shown.status_code < 500
    assert text not in shown.content.decode()


def test_releases_are_limited_by_the_hour_and_refusals_use_none(send, monkeypatch):
    monkeypatch.setattr(limits, "PUBLISHES_PER_HOUR", 2)
    numbers = ["1.0.0", "1.0.0", "bad", "1.0.1", "1.0.2"]
    responses = [send(workflow_files(version=number)) for number in numbers]
    assert [response.status_code for response in responses] == [201, 409, 422, 201, 429]
    assert 0 < int(responses[-1]["Retry-After"]) <= 3600


def test_attempts_are_limited_too(send, monkeypatch):
    monkeypatch.setattr(limits, "PUBLISH_ATTEMPTS_PER_HOUR", 1)
    assert [send(b"junk").status_code for _ in range(2)] == [422, 429]


@pytest.mark.django_db(transaction=True)
@pytest.mark.both_databases
def test_releases_at_the_same_moment(send, client):
    def together(*packages):
        start = threading.Barrier(len(packages))

        def one(package):
            try:
                start.wait()
                return send(package, using=Client()).status_code
            finally:
                connection.close()

        with ThreadPoolExecutor(len(packages)) as threads:
            return list(threads.map(one, packages))

    rivals = [workflow_files({".sandcastle/by": str(n)}, version="1.0.1") for n in range(4)]
    statuses = together(*rivals)
    assert sorted(statuses) == [201, 409, 409, 409]
    assert Version.objects.get().file_set() == rivals[statuses.index(201)]

    assert together(workflow_files(version="1.0.2"), workflow_files(version="1.0.3")) == [201, 201]
    record = json.loads(client.get("/api/v1/workflows/owner/demo").content)
    assert (record["version"], record["versions"]) == ("1.0.3", ["1.0.3", "1.0.2", "1.0.1"])


def test_a_deck_names_its_own_scope(send, deck, stranger, token_for):
    assert send(deck, author="stranger", token=token_for(stranger)).status_code == 403
    assert send(deck, author="owner").json()["handle"] == "@acme/greet"
