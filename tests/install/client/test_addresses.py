import pytest

from marketplace.core.base.findings import Failure
from marketplace.install.client import credentials
from marketplace.install.client.addresses import base_url, choose_registry


def test_the_option_then_the_environment_then_the_last_login(monkeypatch):
    with pytest.raises(Failure, match="--registry URL"):
        choose_registry(None)
    credentials.store("https://login.test", "token")
    assert choose_registry(None) == "https://login.test"
    monkeypatch.setenv("SANDMARKET_REGISTRY", "https://environment.test/")
    assert choose_registry(None) == "https://environment.test"
    assert choose_registry("https://option.test") == "https://option.test"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (" HTTPS://Market.Test:443/ ", "https://market.test"),
        ("http://market.test:443/Sub/", "http://market.test:443/Sub"),
        ("http://[::1]:80", "http://[::1]"),
    ],
)
def test_an_address_has_one_spelling(text, url):
    assert base_url(text) == url


@pytest.mark.parametrize(
    "text",
    [
        "a.test",
        "ftp://a.test",
        "https://",
        "https://me@a.test",
        "http://a.test?q",
        "http://a.test:x",
        "http://a.test\\[::1]",
    ],
)
def test_not_an_address(text):
    with pytest.raises(Failure, match="not a registry's address"):
        base_url(text)
