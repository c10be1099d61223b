"""Which reads carry a token, and what a 401 says."""

import pytest

from marketplace.core.base import token_proof
from marketplace.core.base.findings import Failure
from marketplace.install.client import credentials
from marketplace.install.client.registry import Registry, fetch_archive
from tests.services.stand_in import StandInServer

ARCHIVE = "/jennifer/v1/files/acme/tool/1.0.0.tar.gz"


@pytest.fixture
def own():
    with StandInServer() as server:
        server.replies |= {"/read": {}, ARCHIVE: {}, "/sub/archive": {}, "/archive": {}}
        yield server


@pytest.fixture
def other():
    with StandInServer() as server:
        server.replies |= {"/read": {}, ARCHIVE: {}, "/archive": {}}
        yield server


def tokens(server):
    return [request.headers["Authorization"] for request in server.received]


@pytest.fixture(params=["a login", "the environment"])
def _has_token(request, own, monkeypatch):
    if request.param == "a login":
        credentials.store(own.url, "secret")
    else:
        monkeypatch.setenv("SANDMARKET_TOKEN", "secret")
        monkeypatch.setenv("SANDMARKET_REGISTRY", f"{own.url.upper()}/")


@pytest.mark.usefixtures("_has_token")
def test_a_token_goes_to_its_own_registry_alone(own, other):
    own.replies["/moved"] = (302, {"Location": f"{other.url}/read"}, b"")
    with pytest.raises(Failure, match="has moved"):
        Registry(own.url).get("/moved")
    assert not other.received
    for server in (own, other):
        Registry(server.url).get("/read")
        for claimed in (own, other):  # a lockfile may pair any archive with any registry
            fetch_archive("GET", server.url + ARCHIVE, claimed.url)
    fetch_archive("GET", f"{own.url}/archive", own.url)
    fetch_archive("GET", f"{other.url}/archive", own.url)
    assert set(tokens(own)) == {"Bearer secret"}
    assert set(tokens(other)) == {None}


def test_a_token_stays_below_its_registrys_path(own):
    credentials.store(f"{own.url}/sub", "secret")
    for path in ("/sub/archive", "/archive", "/sub/../archive"):
        fetch_archive("GET", own.url + path, f"{own.url}/sub")
    assert tokens(own) == ["Bearer secret", None, None]


def test_a_site_cannot_get_the_environments_token_by_asking(own, other, monkeypatch):
    monkeypatch.setenv("SANDMARKET_TOKEN", "secret")
    relayed = {
        token_proof.PROOF_HEADER: token_proof.proof(token_proof.digest_of("secret"), own.url)
    }
    other.replies["/read"] = other.replies["/api/v1/auth/whoami"] = (401, relayed, {})
    with pytest.raises(Failure, match="SANDMARKET_TOKEN was not sent"):
        Registry(other.url).get("/read")
    assert set(tokens(other)) == {None}
    assert not any("secret" in str(request.headers) for request in other.received)


def test_a_401_says_how_to_log_in(own, monkeypatch):
    def refusal():
        with pytest.raises(Failure, match=f"sandmarket login --registry {own.url}$") as caught:
            Registry(own.url).get("/read")
        return str(caught.value)

    own.replies["/read"] = (401, {}, {})
    assert "is private" in refusal()
    credentials.store(own.url, "old")
    assert "has ended" in refusal()
    monkeypatch.setenv("SANDMARKET_TOKEN", "revoked")
    monkeypatch.setenv("SANDMARKET_REGISTRY", own.url)
    assert "refused SANDMARKET_TOKEN" in refusal()


def test_an_unusable_login_matters_only_to_a_private_site(own, config):
    credentials.store(own.url, "secret")
    next(config.rglob("credentials.json")).write_text("{")
    assert Registry(own.url).get("/read").status == 200
    own.replies["/read"] = (401, {}, {})
    with pytest.raises(Failure, match=r"credentials\.json is damaged"):
        Registry(own.url).get("/read")
