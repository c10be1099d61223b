"""Connections that the site and the command line make verify who answers."""

import pytest

from marketplace.core.base.findings import Failure
from marketplace.install.client.registry import Registry
from tests.services.certificates import server_context
from tests.services.redis import Redis
from tests.services.server import free_port

# As /metrics, a web process and a worker connect.
CONNECT = """
from marketplace.site.common.tasks import app, queue_depth
print("depth", queue_depth())
for connection in (app.producer_pool.connections.connection, app.connection_for_read()):
    try:
        connection.connect()
        print("connected")
    except Exception as problem:
        print(problem)
"""


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    server_context(folder / "ca.pem")
    options = f"--tls-port {port} --tls-auth-clients no --tls-cert-file ca.pem"
    with Redis(folder, *options.split(), "--tls-key-file", "key.pem"):
        yield {"port": port, "ca": folder / "ca.pem"}


@pytest.mark.parametrize(
    ("url", "depth", "outcome"),
    [
        ("rediss://127.0.0.1:{port}/0", None, "certificate verify failed"),
        ("rediss://127.0.0.1:{port}/0?ssl_ciphers=HIGH", None, "certificate verify failed"),
        ("rediss://localhost:{port}/0?ssl_ca_certs={ca}", None, "Hostname mismatch"),
        ("rediss://127.0.0.1:{port}/0?ssl_ca_certs={ca}", 0, "connected"),
    ],
)
def test_redis_needs_a_trusted_certificate_for_its_name(
    tls_redis, cli, tmp_path, url, depth, outcome
):
    env = {"SANDMARKET_DATA": str(tmp_path), "REDIS_URL": url.format(**tls_redis)}
    printed = cli("manage", "shell", "--command", CONNECT, env=env).stdout
    assert f"depth {depth}" in printed
    assert printed.count(outcome) == 2


def test_the_registry_client_refuses_an_unknown_certificate(git_server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Failure, match="certificate verify failed"):
        Registry(git_server.url).get("/api/v1/auth/whoami")
