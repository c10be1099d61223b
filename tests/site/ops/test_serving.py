"""Real processes: starting, stopping, and outliving the services that they use."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import environ
import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from marketplace import resources
from marketplace.core.base.archives import pack
from marketplace.site.common import database
from tests.builders import workflow_files
from tests.services.sandmarket import Site, run
from tests.services.server import eventually


def test_hosts_start_together_on_one_new_database(database_url, tmp_path, http):
    hosts = [Site(tmp_path / name, "--examples", DATABASE_URL=database_url) for name in "ab"]
    with ExitStack() as running, ThreadPoolExecutor() as threads:
        list(threads.map(running.enter_context, hosts))
        assert all((host.folder / "data/index").is_dir() for host in hosts)
        totals = {http.get(f"{host.url}/api/v1/search").json()["total"] for host in hosts}
    assert totals == {len(list(resources.EXAMPLES.glob("*/*/")))}
    assert sorted("Published" in host.log for host in hosts) == [False, True]


def test_without_postgresql_the_answer_is_503_until_it_is_back(postgres, site, http):
    server = site(DATABASE_URL=postgres.url)
    paths = ["/browse", "/api/v1/search", "/w/no/such", "/readyz"]

    def answers(**options):
        return [http.get(server.url + path, **options) for path in paths]

    assert [answer.status_code for answer in answers()] == [200, 200, 404, 200]
    postgres.stop()
    for down in (answers(), answers(headers={"Cookie": "sessionid=" + "a" * 32})):
        assert {(answer.status_code, answer.headers["Retry-After"]) for answer in down} == {
            (503, "5")
        }
        assert "cannot reach its database" in down[0].text
        assert "cannot reach its database" in down[1].json()["detail"]
    assert http.get(server.url + "/healthz").status_code == 200
    postgres.start()
    assert [answer.status_code for answer in answers()] == [200, 200, 404, 200]
    assert "Traceback" not in server.log


def test_a_frozen_postgresql_is_given_up_on(postgres, monkeypatch, django_db_blocker):
    monkeypatch.setattr(database, "ANSWER_SECONDS", 0.3)
    connection = ConnectionHandler({"default": environ.Env.db_url_config(postgres.url)})["default"]

    def freeze_in_a_transaction():
        connection.close()
        connection.set_autocommit(False)
        backend = connection.cursor().execute("SELECT pg_backend_pid()").fetchone()[0]
        os.kill(backend, signal.SIGSTOP)
        thaw.callback(os.kill, backend, signal.SIGCONT)
        database.limit_waiting(connection)

    with django_db_blocker.unblock(), closing(connection), ExitStack() as thaw:
        for wait in (lambda: connection.cursor().execute("SELECT 1"), connection.commit):
            freeze_in_a_transaction()
            with pytest.raises(OperationalError):
                wait()
        freeze_in_a_transaction()
        assert not connection.is_usable()


def test_ctrl_c_lets_a_request_finish_and_says_nothing(site):
    server = site()
    token = server.manage("create_token", "acme").split()[-1]
    body = pack(workflow_files())
    head = (
        "POST /api/v1/releases HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/gzip\r\n"
        f"Authorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n"
        "Expect: 100-continue\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as upload:
        upload.sendall(head.encode())
        assert b" 100 " in upload.recv(100)  # the site has begun to read the body
        os.killpg(server.process.pid, signal.SIGINT)
        assert eventually(lambda: refuses_connections(server.port))
        upload.sendall(body)
        assert b" 201 " in upload.recv(100)
    assert server.process.wait() == 0
    assert server.log.splitlines() == [f"Sandmarket is at {server.url} (Ctrl+C stops it)"]
    assert {path.name for path in server.folder.iterdir()} == {"data", "server.log"}


def refuses_connections(port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_nothing_is_imported_from_the_working_folder(tmp_path):
    code = "import sys, marketplace.celery; print(sys.path)"
    result = run([sys.executable, "-I", "-c", code], tmp_path, {})
    assert "site-packages" in result.stdout
    assert str(tmp_path) not in result.stdout
