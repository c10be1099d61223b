"""What a version's page is called, and the other addresses that lead to it."""

from marketplace.site.accounts.rights import Actor
from marketplace.site.moderation import actions


def test_a_versions_title_and_share_link_name_it(publish, visit):
    publish()
    for path, title in [("/w/acme/demo", "Demo"), ("/w/acme/demo/1.0.0", "Demo 1.0.0")]:
        page = visit(path)
        assert page.title.text == f"{title} · Sandmarket"
        assert page.select_one("#Share [data-copy]")["data-copy"] == f"http://testserver{path}"
    assert "acme/demo@1.0.0" in visit("/w/acme/demo/1.0.0/files", follow=True).title.text


def test_a_handle_with_a_range_leads_to_its_version(publish, publish_deck, client, owner):
    for number in ["1.0.0", "1.2.0", "1.3.0", "2.0.0", "2.1.0-rc.1"]:
        for version in (publish(version=number), publish_deck("@acme/demo", number)):
            if number == "1.3.0":
                actions.yank(Actor(owner), version)
    leads_to = {
        "1.2.0": "/1.2.0",
        "v1.2.0": "/1.2.0",
        "1.3.0": "/1.3.0",
        "2.1.0-rc.1": "/2.1.0-rc.1",
        "^1": "/1.2.0",
        "~1.0": "/1.0.0",
        ">=1.0.0": "/2.0.0",
        "latest": "",
    }

    for asked, page in [("/w/acme", "/w/acme"), ("/d/Acme", "/d/acme"), ("/d/@acme", "/d/acme")]:
        for wanted, version in leads_to.items():
            assert client.get(f"{asked}/demo@{wanted}").url == f"{page}/demo{version}"
        for wanted in ["9.0.0", "^9", "nonsense"]:
            assert client.get(f"{asked}/demo@{wanted}").status_code == 404
    assert client.get("/d/@acme/demo").url == "/d/acme/demo"


def test_used_by_leads_to_every_dependant(publish_deck, visit, monkeypatch):
    monkeypatch.setattr("marketplace.site.pages.package.dependants.SHOWN", 1)
    monkeypatch.setattr("marketplace.site.pages.package.dependants.PER_PAGE", 2)
    publish_deck("@acme/low")
    names = ["@acme/one", "@acme/three", "@acme/two"]
    for name in names:
        publish_deck(name, decks={"@acme/low": "^1"})

    address = visit("/d/acme/low").select_one("#Dependants .more-link")["href"]
    first = visit(address)
    second = visit(address + first.select(".pager a")[-1]["href"])

    assert first.h1.text == "Used by 3 decks"
    assert [link.text for page in (first, second) for link in page.select(".rows a")] == names
