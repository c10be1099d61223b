import json
import stat

import pytest
from typer.testing import CliRunner

from marketplace.cli import login, logout, whoami
from marketplace.core.base.findings import Failure
from marketplace.install.client import credentials
from tests.services.server import free_port


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))


def run(verb, *arguments, stdin=None):
    return CliRunner().invoke(verb.app, arguments, input=stdin, catch_exceptions=False).stdout


def test_a_pasted_token_is_kept_for_its_registry_until_logout(
    live_server, owner, token_for, tmp_path, client
):
    token = token_for(owner, namespace="acme")
    run(login, "--token", "--registry", live_server.url, stdin=f"\ufeff{token}\r\n")
    assert stat.S_IMODE(next(tmp_path.rglob("credentials.json")).stat().st_mode) == 0o600
    assert json.loads(run(whoami, "--json"))["token"]["limit"] == "acme"
    assert run(whoami).startswith("owner\n")
    with pytest.raises(Failure, match="Log in first"):
        run(whoami, "--registry", f"{live_server.url}/other")

    run(logout)
    assert credentials.last_registry() is None
    with pytest.raises(Failure, match="revoked"):
        run(login, "--token", "--registry", live_server.url, stdin=token)
    assert credentials.last_registry() is None


@pytest.mark.parametrize(
    ("scheme", "stdin", "reason"),
    [
        ("http", "smk_x", "plain HTTP"),
        ("https", "", "not a token"),
        ("https", "a\nb", "not a token"),
    ],
)
def test_login_refuses_before_sending_anything(scheme, stdin, reason):
    with pytest.raises(Failure, match=reason):
        run(login, "--token", "--registry", f"{scheme}://market.invalid", stdin=stdin)


def test_logout_says_when_it_could_not_revoke():
    credentials.store(f"http://127.0.0.1:{free_port()}", "smk_x")
    with pytest.raises(Failure, match="revoke it at"):
        run(logout)
    assert credentials.last_registry() is None


def test_a_second_login_revokes_the_first(live_server, owner, token_for):
    first, second = token_for(owner), token_for(owner)
    for token in (first, second, second):
        run(login, "--token", "--registry", live_server.url, stdin=token)
    with pytest.raises(Failure, match="revoked"):
        run(login, "--token", "--registry", live_server.url, stdin=first)
    assert run(whoami).startswith("owner\n")
