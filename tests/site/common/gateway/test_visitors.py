"""A real server, and visitors who are slow, odd or many. Each test has a package of its own."""

import json
import random
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil
import pytest

from marketplace.core.base.archives import pack
from marketplace.core.base.limits import MIB, REQUEST_BYTES
from marketplace.site.common.gateway import READ_THREADS, WRITE_THREADS
from tests.builders import workflow_files
from tests.services.publishers import new_client
from tests.services.server import PATIENCE

RECORD = "/api/v1/workflows/acme/demo"
RELEASES = "/api/v1/releases"
CROWD = 3 * (READ_THREADS + WRITE_THREADS)


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site(TRUSTED_PROXIES="127.0.0.1", LOG_FORMAT="json")


@pytest.fixture
def http(server):
    with new_client() as client:
        client.base_url = server.url
        yield client


@pytest.fixture(scope="module")
def bearer(server):
    return {"Authorization": f"Bearer {server.manage('create_token', 'acme').split()[-1]}"}


def begin(server, line, headers=None):
    """Send a request's head and no more."""
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
    lines = [f"{name}: {value}" for name, value in {"Host": "localhost", **(headers or {})}.items()]
    connection.sendall("\r\n".join([f"{line} HTTP/1.1", *lines, "", ""]).encode("latin-1"))
    return connection


def status_on(connection):
    return int(connection.recv(100).split()[1])


def test_stalled_uploads_hold_up_nobody_and_publish_nothing(server, http, bearer):
    body = pack(workflow_files(slug="stalled", version="2.0.0"))
    earlier = pack(workflow_files(slug="stalled"))
    head = bearer | {"Content-Length": len(body) + 1, "Expect": "100-continue"}
    with ExitStack() as stalled:
        for _ in range(CROWD):
            upload = stalled.enter_context(begin(server, f"POST {RELEASES}", head))
            assert status_on(upload) == 100
            upload.sendall(body)
        assert http.post(RELEASES, content=earlier, headers=bearer).is_success
    assert http.get("/api/v1/workflows/acme/stalled").json()["versions"] == ["1.0.0"]
    assert "traceback" not in server.log


def test_a_bad_token_is_refused_before_the_body_is_sent(server):
    for path in (RELEASES, "/api/v1/yank", "/jennifer/v1/publish"):
        for token in ({}, {"Authorization": "Bearer smk_wrong"}):
            for length in ({"Content-Length": 10}, {"Transfer-Encoding": "chunked"}):
                with begin(server, f"POST {path}", token | length) as unsent:
                    assert status_on(unsent) == 401
    expecting = {"Authorization": "Bearer no", "Content-Length": MIB, "Expect": "100-continue"}
    with begin(server, f"POST {RELEASES}", expecting) as unsent:
        assert status_on(unsent) == 401


def test_an_operation_that_needs_no_token_gets_its_body_despite_a_bad_one(http):
    stale = {"Authorization": "Bearer smk_wrong"}
    answer = http.post("/api/v1/installs", json={"handle": "no/such"}, headers=stale)
    assert (answer.status_code, "no/such" in answer.json()["detail"]) == (404, True)


def test_a_body_is_judged_by_its_size_however_it_is_sent(server, http, bearer):
    body = pack(workflow_files(slug="chunked"))
    assert http.post(RELEASES, content=[body[:9], body[9:]], headers=bearer).status_code == 201
    assert http.post(RELEASES, content=[bytes(MIB)] * 12, headers=bearer).status_code == 413
    for path, kind in [(RELEASES, "gzip"), (RELEASES, "json"), ("/jennifer/v1/yank", "json")]:
        head = bearer | {"Content-Length": REQUEST_BYTES + 1, "Content-Type": f"application/{kind}"}
        with begin(server, f"POST {path}", head) as unsent:
            assert status_on(unsent) == 413

    # A sender who listens only when done still hears the refusal.
    for path, status in [(RELEASES, 401), ("/publish", 302)]:
        for body in (bytes(20_000_000), [bytes(1_000_000)] * 20):  # whole, and in chunks
            with closing(HTTPConnection("127.0.0.1", server.port)) as sender:
                sender.request("POST", path, body)
                assert sender.getresponse().status == status


def test_slow_downloads_hold_up_nobody_and_share_one_copy(server, http, bearer):
    content = random.Random(1).randbytes(1_000) * 20_000
    files = workflow_files({".sandcastle/large.bin": content}, slug="large")
    assert http.post(RELEASES, content=pack(files), headers=bearer).status_code == 201
    path = "/w/acme/large/1.0.0/raw/.sandcastle/large.bin"
    [process] = [it for it in psutil.Process(server.process.pid).children() if it.net_connections()]

    with ExitStack() as slow:
        # The first download makes the copy, at a cost that varies. Only the others are measured.
        assert status_on(slow.enter_context(begin(server, f"GET {path}"))) == 200
        before = process.memory_info().rss
        for _ in range(CROWD):
            assert status_on(slow.enter_context(begin(server, f"GET {path}"))) == 200
        whole = http.get(path)
        for_each = (process.memory_info().rss - before) / CROWD
    assert for_each < len(content) / 2
    assert whole.content == content
    assert "sandbox" in whole.headers["Content-Security-Policy"]
    assert http.get(path, headers={"If-None-Match": whole.headers["ETag"]}).status_code == 304
    assert http.head(path).headers["Content-Length"] == str(len(content))


def test_a_kept_answer_is_the_same_until_the_catalogue_changes(http, bearer):
    for version in ("1.0.0", "1.0.1", "1.0.2"):
        http.post(RELEASES, content=pack(workflow_files(version=version)), headers=bearer)
        for path in (RECORD, f"{RECORD}?new={version}"):
            first, *repeats = (http.get(path) for _ in range(3))
            assert first.json()["version"] == version
            assert {it.content for it in repeats} == {first.content}
            known = {"If-None-Match": repeats[-1].headers["ETag"]}
            assert http.get(path, headers=known).status_code == 304
    assert "private" in http.get(RECORD, headers=bearer).headers["Cache-Control"]
    assert http.get(RECORD, headers={"Host": "rebound.example"}).status_code == 400


def test_odd_requests_are_not_misread_and_the_log_keeps_no_secret(server, http):
    for name, scheme in [("X-Forwarded-Proto", "https"), ("X_Forwarded_Proto", "http")] * 2:
        assert f'"canonical" href="{scheme}:' in http.get("/tags", headers={name: "https"}).text
    odd_type = {"Content-Type": "text/plain; name*=nonsense''%41"}
    for line, headers, status in [
        ("GET /tags?q=\xff", None, 400),
        ("GET /tags", odd_type, 400),
        (f"POST {RELEASES}", {"Content-Length": "0", "content-length": "0"}, 401),
        (f"POST {RELEASES}", {"Content-Length": "0, 0"}, 400),
    ]:
        with begin(server, line, headers) as odd:
            assert status_on(odd) == status

    http.get("/accounts/confirm-email/hunter2/?q=hunter2", headers={"Authorization": "hunter2"})
    entry = json.loads(server.log.splitlines()[-1])
    assert entry["path"] == "/accounts/confirm-email/***/"
    assert entry.keys() >= {"time", "level", "method", "status", "milliseconds"}
    assert "hunter2" not in server.log
    assert "/healthz" not in server.log
