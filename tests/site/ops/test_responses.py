import random

import pytest
from django.db import connection

from marketplace.core.base.archives import pack
from tests.builders import workflow_files

PAGES = ["/w/acme/demo", "/w/acme/demo/1.0.0/card.png", "/api/v1/workflows/acme/demo"]


@pytest.mark.parametrize("path", PAGES)
def test_a_cdn_keeps_public_answers_briefly_and_browsers_always_ask(publish, visitor, path):
    publish()
    first = visitor.get(path)
    again = visitor.get(path, headers={"If-None-Match": first.headers["ETag"]})
    assert again.status_code == 304
    for response in (first, visitor.get(path), again):
        policy = response.headers["Cache-Control"]
        assert policy == "public, max-age=0, s-maxage=30, must-revalidate"


def test_a_cdn_keeps_nothing_personal_or_missing(publish, client, owner):
    publish()
    responses = [client.get(path) for path in ("/w/acme/absent", "/accounts/login/", "/tags/")]
    responses += [client.get(path, headers={"Authorization": "Bearer x"}) for path in PAGES]
    client.force_login(owner)
    responses += [client.get(path) for path in PAGES]
    for response in responses:
        assert "private" in response["Cache-Control"]
        assert "s-maxage" not in response["Cache-Control"]


def test_probes_answer_under_any_name_and_metrics_only_to_the_token(db, client, settings):
    assert client.get("/readyz", headers={"Host": "10.1.2.3:8000"}).text == "ok\n"
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404

    settings.METRICS_TOKEN = "right"
    client = type(client)()
    for token, status in [("", 401), ("wrong", 401), ("right", 200)]:
        response = client.get("/metrics", headers={"Authorization": f"Bearer {token}"})
        assert response.status_code == status


@pytest.mark.django_db(transaction=True)
def test_with_a_full_disk_writes_are_refused_and_reads_go_on(publish, client, owner, token_for):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite can be told to grow no further")
    publish()
    client.get("/w/acme/demo")
    client.raise_request_exception = False
    incompressible = b"\0" + random.Random(1).randbytes(500_000)
    files = workflow_files({".sandcastle/large.bin": incompressible}, slug="long")
    upload = {"data": pack(files), "content_type": "application/gzip"}
    upload["headers"] = {"Authorization": f"Bearer {token_for(owner)}"}

    connection.cursor().execute("VACUUM")  # or what earlier tests freed would hold the upload
    connection.cursor().execute("PRAGMA max_page_count = 1")  # which means: as many as now
    try:
        refusal = client.post("/api/v1/releases", **upload)
        assert (refusal.status_code, refusal["Retry-After"]) == (507, "300")
        assert "disk is full" in refusal.json()["detail"]
        assert client.get("/w/acme/demo/1.0.0").status_code == 200
    finally:
        connection.close()
    assert client.post("/api/v1/releases", **upload).status_code == 201


def test_the_api_refuses_an_oversized_request_in_json(db, client):
    refusal = client.post("/api/v1/auth/token", bytes(3_000_000), "application/json")
    assert (refusal.status_code, "over the limit" in refusal.json()["detail"]) == (413, True)
