"""Where tokens are kept, and where they may go. Nothing here opens a connection."""

import stat

import pytest

from marketplace.core.base.findings import Failure
from marketplace.install.client import credentials
from marketplace.install.client.registry import Registry

ONE, TWO = "https://one.test", "https://two.test"


def test_only_the_user_can_read_the_file(config):
    credentials.store(ONE, "1")
    [file] = config.rglob("credentials.json")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.chmod(0o644)
    credentials.store(TWO, "2")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(file.parent.iterdir()) == [file]


def test_a_token_belongs_to_one_registry():
    credentials.store(ONE, "1")
    assert Registry(ONE).authorisation() == {"Authorization": "Bearer 1"}
    for other in (TWO, f"{ONE}:8443", f"{ONE}/sub"):
        with pytest.raises(Failure, match="Log in first"):
            Registry(other).authorisation()


def test_logging_out_forgets_one_registry():
    for registry in (ONE, TWO, ONE):
        credentials.store(registry, "token")
    assert credentials.last_registry() == ONE
    credentials.store(ONE, None)
    assert (credentials.token_for(ONE), credentials.last_registry()) == (None, TWO)


def test_the_environments_token_comes_first(monkeypatch):
    credentials.store(ONE, "stored")
    monkeypatch.setenv("SANDMARKET_TOKEN", "given\n")
    assert credentials.token_for(ONE) == "given"


def test_a_token_cannot_add_a_header():
    credentials.store(ONE, "a\r\nX-Other: b")
    with pytest.raises(Failure, match="Copy it again"):
        Registry(ONE).authorisation()


@pytest.mark.parametrize("content", ["", "{", "1"])
def test_a_damaged_file_is_named(config, content):
    credentials.store(ONE, "1")
    next(config.rglob("credentials.json")).write_text(content)
    with pytest.raises(Failure, match=r"credentials\.json is damaged"):
        credentials.token_for(ONE)


@pytest.mark.parametrize("host", ["market.test", "localhost.test", "127.0.0.1.test", "192.0.2.1"])
def test_no_token_goes_over_plain_http(host):
    credentials.store(f"http://{host}", "token")
    with pytest.raises(Failure, match="plain HTTP"):
        Registry(f"http://{host}").authorisation()


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_loopback_needs_no_tls(host):
    credentials.store(f"http://{host}", "token")
    assert Registry(f"http://{host}").authorisation() == {"Authorization": "Bearer token"}
