"""The shipped Caddyfile, in Caddy."""

import json
import shutil
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from tests.services.environment import new_user_environment
from tests.services.programs import require
from tests.services.sandmarket import run
from tests.services.server import Server, free_port
from tests.site.ops.deployment import CHECKOUT


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({k.lower(): v for k, v in self.headers.items()}).encode())


class Caddy(Server):
    def __init__(self, folder, upstream):
        port = free_port()
        self.url = f"https://localhost:{port}"
        env = new_user_environment(folder) | {"SITE_URL": self.url, "UPSTREAM": upstream}
        shutil.copy(CHECKOUT / "deploy/Caddyfile", folder)
        adapted = run([require("caddy"), "adapt"], folder, env)
        assert adapted.returncode == 0, adapted.stderr
        # Only these differ: it stays on loopback, and leaves the machine's trust store alone.
        config = json.loads(adapted.stdout) | {"admin": {"disabled": True}}
        config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
        [server] = config["apps"]["http"]["servers"].values()
        server |= {"listen": [f"127.0.0.1:{port}"], "automatic_https": {"disable_redirects": True}}
        (folder / "caddy.json").write_text(json.dumps(config))
        super().__init__([require("caddy"), "run", "--config", "caddy.json"], folder, env)

    def get(self, path, **options):
        [root] = self.folder.rglob("root.crt")
        trust = ssl.create_default_context(cafile=root)
        return httpx.get(self.url + path, verify=trust, trust_env=False, **options)

    def is_ready(self):
        try:
            return self.get("/").is_success
        except (ValueError, OSError, httpx.TransportError):
            return False


@pytest.fixture
def proxy(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as upstream:
        threading.Thread(target=upstream.serve_forever, args=[0.01], daemon=True).start()
        with Caddy(tmp_path, f"127.0.0.1:{upstream.server_port}") as caddy:
            yield caddy
        upstream.shutdown()


def test_the_site_hears_only_the_proxy_about_a_visitor(proxy):
    names = ["X-Forwarded-For", "X-Forwarded-Proto"]
    heard = proxy.get("/", headers=dict.fromkeys(names, "192.0.2.1")).json()

    assert "192.0.2.1" not in str(heard)
    assert (heard["x-forwarded-for"], heard["x-forwarded-proto"]) == ("127.0.0.1", "https")
    assert heard["host"] == proxy.url.removeprefix("https://")
    assert proxy.get("/metrics").status_code == 404
