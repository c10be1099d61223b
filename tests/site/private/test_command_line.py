"""Getting the command line from a private site, and using it there."""

import io
import shlex
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.utils import timezone

from marketplace.install.client import credentials
from marketplace.site.popularity.models import PendingInstall


@pytest.fixture
def project(live_server, deck_project, publish, publish_deck, monkeypatch):
    monkeypatch.delenv("SANDMARKET_REGISTRY")
    publish()
    publish_deck()
    deck_project.needs({"@acme/tool": "^1"}, registries={"*": live_server.url})
    return deck_project


@pytest.mark.parametrize("kept_in", ["a login", "SANDMARKET_TOKEN alone"])
def test_every_read_works_for_a_member_alone(
    kept_in, project, live_server, owner, token_for, publish, monkeypatch
):
    def succeeds(*arguments):
        result = project.sandmarket(*arguments)
        assert result.code == 0, result.err
        assert "log in" not in (result.out + result.err).lower()
        return result.out

    add = ["add", f"{live_server.url}/w/acme/demo", "--yes"]
    for command in (add, ["deck", "install"]):
        refusal = project.refused(*command[1:], verb=command[0])
        assert f"sandmarket login --registry {live_server.url}" in " ".join(refusal.split())

    token = token_for(owner, read_only=True)
    if kept_in == "a login":
        credentials.store(live_server.url, token)
    else:
        monkeypatch.setenv("SANDMARKET_TOKEN", token)
    succeeds(*add)
    assert PendingInstall.objects.filter(package__handle="acme/demo").exists()
    assert "acme/demo" in succeeds("search", "demo")
    publish(version="1.1.0")
    assert "1.1.0" in succeeds("list")
    succeeds("update", "--yes")
    project.delete(".sandcastle")
    succeeds("install")
    assert project.files(".sandcastle")
    succeeds("deck", "install")
    succeeds("deck", "list")
    project.empty_the_cache()
    project.delete("vendor")
    succeeds("deck", "install")
    assert project.files("vendor")


def test_a_page_offers_a_wheel_that_needs_no_login_for_a_while(
    publish, owner, signed_in, visit, client, monkeypatch
):
    publish()
    client.force_login(owner)
    page = visit("/w/acme/demo")
    assert "shadcn" not in page.text
    *_, address = shlex.split(page.select_one(".get-cli [data-copy]")["data-copy"])
    client.logout()

    wheel = ZipFile(io.BytesIO(client.get(address).content))
    [metadata] = (wheel.read(name) for name in wheel.namelist() if name.endswith("/METADATA"))
    assert b"Private registry, http://testserver\n" in metadata
    path, _, key = address.partition("?")
    whole = path.replace("/cli/", "/cli/site/")
    for refused in (path, address[:-1], f"{whole}?{key}", f"/w/acme/demo?{key}"):
        assert client.get(refused).status_code == 401
    assert client.head(signed_in(owner).head(whole)["Content-Location"]).status_code == 200

    today = timezone.now()
    for days, status in ((1, 200), (2, 401)):
        monkeypatch.setattr(timezone, "now", lambda days=days: today + timedelta(days))
        assert client.get(address).status_code == status
