import base64

import pytest

from marketplace.install.client.registry import Registry
from tests.services.stand_in import StandInServer


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_gets_its_login(monkeypatch, scheme):
    with StandInServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"{scheme}me:p%40ss@127.0.0.1:{proxy.server_port}")
        # The same server, in a spelling that does not count as loopback and so is proxied.
        site = f"http://127.1:{proxy.server_port}"
        proxy.replies[f"{site}/hello"] = {"ok": True}
        assert Registry(site).get("/hello").json() == {"ok": True}
    login = proxy.received[0].headers["Proxy-Authorization"]
    assert base64.b64decode(login.removeprefix("Basic ")) == b"me:p@ss"
