"""A deck's count is of installs, which are not its downloads."""

import pytest

from marketplace.site.catalog.models import Package
from marketplace.site.popularity.tasks import roll_up


def counts():
    roll_up()
    return dict(Package.objects.values_list("slug", "installs"))


@pytest.fixture
def site_url(live_server, deck_project, monkeypatch):
    monkeypatch.setenv("SANDMARKET_REGISTRY", live_server.url)
    monkeypatch.setattr("marketplace.install.client.counting.WAIT_SECONDS", 30)
    return live_server.url


def test_each_real_install_counts_once(site_url, publish_deck, deck_project):
    publish_deck("@acme/low")
    publish_deck("@acme/tool", decks={"@acme/low": "^1"})

    assert deck_project.sandmarket("add", f"{site_url}/d/acme/tool", "--dry-run").code == 0
    assert counts() == {"low": 0, "tool": 0}

    assert deck_project.sandmarket("add", f"{site_url}/d/acme/tool").code == 0
    deck_project.run("install")  # which has nothing to do
    assert counts() == {"low": 1, "tool": 1}

    deck_project.delete("vendor/acme/low")
    deck_project.run("install", "--frozen")
    assert counts() == {"low": 2, "tool": 1}

    deck_project.delete("vendor")
    deck_project.empty_the_cache()
    deck_project.run("install")
    assert counts() == {"low": 3, "tool": 2}


def test_an_app_counts_until_it_is_up_to_date(site_url, publish_deck, deck_project):
    script = {"src/run": "#!/usr/bin/env -S jennifer run\n"}
    publish_deck("@acme/tool", package={"bin": "src/run"}, files=script)

    deck_project.run("app", "install", "@acme/tool")
    deck_project.run("app", "update")
    assert counts() == {"tool": 1}


def test_a_download_by_another_client_counts(publish_deck, client):
    publish_deck("@acme/tool")
    client.get("/jennifer/v1/files/acme/tool/1.0.0.tar.gz")
    assert counts() == {"tool": 1}
