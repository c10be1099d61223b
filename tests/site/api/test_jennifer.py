"""The registry protocol's wire rules, with a plain HTTP client that behaves as jvc does."""

import hashlib
import io
import json

import httpx
import pytest

from marketplace.core.base.archives import unpack
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.models import Package, Version
from marketplace.site.moderation import actions
from marketplace.site.popularity.models import PendingInstall
from tests.builders import workflow_files
from tests.deck_builders import deck_files


def has_null(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(has_null, inner))


class Wire:
    def __init__(self, client):
        self.client = client

    def send(self, method, path, status, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = path if path.startswith("/") else f"/jennifer/v1/{path}"
        response = self.client.request(method, url, headers=headers, **options)
        assert response.status_code == status, response.text
        assert response.headers["Content-Type"].startswith("application/json")
        assert not {"Content-Encoding", "Set-Cookie"} & set(map(str.title, response.headers))
        reply = response.json()
        assert not has_null(reply)
        assert status < 400 or reply["error"].strip()
        return reply

    def get(self, path, status=200, **params):
        return self.send("GET", path, status, params=params)

    def post(self, path, token, status=200, **body):
        return self.send("POST", path, status, token, json=body)


@pytest.fixture
def wire(live_server):
    with httpx.Client(base_url=live_server.url, trust_env=False, timeout=30) as client:
        client.headers.clear()
        client.headers["User-Agent"] = "jvc/0.1.0"
        yield Wire(client)


@pytest.fixture
def token(owner, token_for):
    return token_for(owner)


def test_discovery_leads_to_what_is_served(wire, live_server):
    found = wire.get("/.well-known/jennifer-registry")
    assert found["url"] == live_server.url
    assert wire.get(f"{found['apis'][0]['basePath']}/health") == {"status": "ok"}
    codes = wire.post(found["auth"]["deviceUrl"], None)
    wire.post(found["auth"]["tokenUrl"], None, 202, deviceCode=codes["deviceCode"])
    wire.post(found["auth"]["refreshUrl"], None, 401, refreshToken="none")
    assert wire.get("/jennifer/v2/deck", 400)["apis"] == [1]
    wire.get("health/", 404)
    wire.get("publish", 405)
    wire.post("deck", None, 405)


@pytest.mark.both_databases
def test_reading_and_downloading(wire, publish_deck, owner):
    tables = {"decks": {"@Acme/Low": "^1"}, "conflicts": {"@old/x": "*"}}
    first = publish_deck(version="1.0.0+b1", package={"keywords": ["words"]}, **tables)
    actions.yank(Actor(owner), publish_deck(version="1.1.0"))
    publish_deck("@acme/low")

    deck = wire.get("deck", name="@ACME/Tool")
    record = deck["versions"]["1.0.0+b1"]
    assert (deck["name"], deck["versions"]["1.1.0"]["yanked"]) == ("@acme/tool", True)
    assert (record["requires"], record["conflicts"]) == ({"@acme/low": "^1"}, {"@old/x": "*"})
    assert (record["kind"], record["commit"]) == ("tar.gz", "")
    assert record["publishedAt"].isdigit()
    archive = wire.client.get(record["url"]).content
    assert record["checksum"] == f"sha256:{hashlib.sha256(archive).hexdigest()}"
    assert unpack(io.BytesIO(archive)) == first.file_set()
    assert wire.client.get(deck["versions"]["1.1.0"]["url"]).status_code == 200
    assert PendingInstall.objects.count() == 2

    assert wire.get("resolve", name="@acme/tool")["version"] == "1.0.0+b1"
    assert wire.get("resolve", 404, name="@acme/tool", constraint="^1.1")["found"] is False
    graph = wire.get("resolve-graph", roots=json.dumps({"@acme/tool": ""}))
    assert [pin["name"] for pin in graph["resolved"]] == ["@acme/low", "@acme/tool"]
    unsolvable = wire.get("resolve-graph", roots='{"@acme/tool": "*", "@acme/low": "^2"}')
    assert unsolvable["ok"] is False
    assert "needs @acme/low ^2" in unsolvable["error"]


@pytest.mark.both_databases
def test_listings_hold_listed_decks_only(wire, publish_deck, publish, owner):
    publish(author="imported")
    publish_deck()
    actions.yank(Actor(owner), publish_deck(version="1.1.0"))
    publish_deck("@acme/other", package={"description": "Not a tool"})
    actions.set_unlisted(Actor(owner), publish_deck("@acme/hidden").package, True)

    names = ["@acme/other", "@acme/tool"]
    assert wire.get("decks") == {"decks": names, "page": 1, "pages": 1, "total": 2}
    assert wire.get("search")["count"] == 2
    best = wire.get("search", q="tool")["results"][0]
    assert (best["name"], best["latest"], best["versions"]) == ("@acme/tool", "1.0.0", 2)
    assert best["live"] is True
    scopes = {row.pop("scope"): row for row in wire.get("scopes")["scopes"]}
    assert scopes["acme"] == {"kind": "org", "status": "owned", "owner": "owner"}
    assert scopes["imported"]["status"] == "reserved"


def test_what_is_blocked_is_never_served(wire, publish_deck, admin_user):
    publish_deck()
    bad = publish_deck(version="1.1.0")
    url = wire.get("resolve", name="@acme/tool")["url"]

    actions.set_blocked(admin_user, bad, True)
    assert list(wire.get("deck", name="@acme/tool")["versions"]) == ["1.0.0"]
    assert wire.get("resolve", name="@acme/tool")["version"] == "1.0.0"
    assert wire.client.get(url).status_code == 410

    actions.set_blocked(admin_user, bad.package, True)
    wire.get("deck", 410, name="@acme/tool")
    assert not wire.get("resolve-graph", roots='{"@acme/tool": "*"}')["ok"]


@pytest.mark.both_databases
def test_bad_input_gets_an_error(wire, token):
    wire.get("deck", 404, name="@acme/none")
    for name in ("", "tool", "@acme/\0", "@a/" + "b" * 5_000):
        wire.get("deck", 400, name=name)
    wire.get("resolve", 400, name="@acme/tool", constraint="1.x")
    wire.get("search", 400, q="q" * 201)
    many = json.dumps({f"@a/d{n}": "*" for n in range(257)})
    for roots in ("", "[]", '{"@a/b": 1}', '{"@a/b": "*", "@A/b": "*"}', "[" * 2_000, many):
        wire.get("resolve-graph", 400, roots=roots)
    assert wire.get("decks", page="9" * 30)["decks"] == []
    for path in ("publish", "yank", "unyank", "claim", "owners"):
        wire.post(path, None, 401)
        wire.post(path, "wrong", 401)
        wire.send("POST", path, 400, token, content=b"{")
    wire.send("POST", "claim", 413, token, content=b" " * 65_537)


@pytest.mark.usefixtures("warm_child")
def test_publishing_from_a_tag_outlives_the_repository(wire, repository, token):
    commit = repository.commit(deck_files(), tag="v1.0.0")
    source = {"repository": repository.url, "tag": "v1.0.0"}

    pin = wire.post("publish", token, 201, **source)

    assert (pin["name"], pin["version"], pin["commit"]) == ("@acme/tool", "1.0.0", commit)
    wire.post("publish", token, 409, **source)
    repository.delete()
    archive = wire.client.get(wire.get("resolve", name="@acme/tool")["url"]).content
    assert unpack(io.BytesIO(archive)) == deck_files()


@pytest.mark.usefixtures("warm_child")
def test_a_command_published_from_git_is_served_as_git(wire, repository, token):
    files = deck_files(package={"bin": "bin/tool"}, files={"bin/tool": "#!/bin/sh\n"})
    commit = repository.commit(files, tag="1.0.0")
    wire.post("publish", token, 201, repository=repository.url, tag="1.0.0")
    record = wire.get("deck", name="@acme/tool")["versions"]["1.0.0"]
    pin = [record[key] for key in ("kind", "url", "ref", "commit", "checksum")]
    assert pin == ["git", repository.url, "1.0.0", commit, ""]


@pytest.mark.usefixtures("warm_child")
def test_publish_refuses_in_order(wire, git_server, repository, token, stranger, token_for):
    def refused(status, tag, token=token, url=repository.url):
        return wire.post("publish", token, status, repository=url, tag=tag)["error"]

    commit = repository.commit(deck_files(files={"src/tool.j": None}), tag="v1.0.0")
    repository.git("tag", "v2.0.0")
    repository.git("branch", "1.0.0")
    assert "src/tool.j" not in refused(403, "v2.0.0", token_for(stranger))
    assert "the manifest's version" in refused(400, "v2.0.0")
    assert "src/tool.j is missing" in refused(400, "v1.0.0")
    assert "src/tool.j" not in refused(400, "1.0.0")
    refused(400, commit)
    workflow = git_server.repository("acme/workflow")
    workflow.commit(workflow_files(), tag="v1.0.0")
    assert "scoped deck" in refused(400, "v1.0.0", url=workflow.url)
    assert not Package.objects.exists()


def test_yanking(wire, publish_deck, token, stranger, token_for):
    publish_deck()
    named = {"name": "@acme/tool", "version": "1.0.0"}
    wire.post("yank", token_for(stranger), 403, name="@acme/none", version="1.0.0")
    wire.post("yank", token, 404, name="@acme/tool", version="2.0.0")
    wire.post("yank", token, 400, name="@acme/tool", version="latest")
    for path in ("yank", "yank", "unyank"):
        assert wire.post(path, token, **named) == named | {"yanked": path == "yank"}
        assert Version.objects.get().yanked == (path == "yank")


def test_claiming_and_sharing_a_scope(wire, token, owner, stranger, token_for):
    claimed = wire.post("claim", token, 201, scope="@Team")
    assert claimed == {"scope": "team", "owner": "owner", "kind": "org"}
    wire.post("claim", token, 409, scope="team")
    wire.post("claim", token, 400, scope="2team")
    wire.post("claim", token_for(owner, namespace="acme"), 403, scope="another")

    def change(status, user, action, token=token, scope="team"):
        return wire.post("owners", token, status, scope=scope, subject=str(user), action=action)

    assert change(200, stranger.pk, "add")["owners"] == [str(owner.pk), str(stranger.pk)]
    change(403, owner.pk, "remove", token_for(stranger))
    change(409, owner.pk, "remove")
    change(404, 999_999, "add")
    change(404, stranger.pk, "add", scope="none")
    change(400, stranger.pk, "promote")
    assert change(200, "stranger", "remove")["owners"] == [str(owner.pk)]
