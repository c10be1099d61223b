import pytest
from bs4 import BeautifulSoup

from marketplace.site.catalog.models import Package, Version

SETTINGS = "/w/acme/demo/settings"


@pytest.fixture
def deprecate(client, owner):
    """Gives the form's error, if any."""
    client.force_login(owner)

    def deprecate(slug, successor):
        form = {"action": "deprecate", "reason": "Old", "successor": successor}
        page = BeautifulSoup(client.post(f"/w/acme/{slug}/settings", form).content, "html.parser")
        return "".join(error.text for error in page.select(".errorlist"))

    return deprecate


def test_yank_starts_with_no_version_chosen(publish, client, visit, owner):
    publish()
    client.force_login(owner)
    select = visit(SETTINGS).select_one("select[name=version][required]")
    assert (select.option["value"], select.select("[selected]")) == ("", [])

    answer = client.post(SETTINGS, {"action": "yank", "version": "", "reason": "Bad"})
    assert "Choose the version to yank." in answer.text
    assert not Version.objects.get().yanked


def test_a_successor_is_named_by_handle_or_address(publish, publish_deck, deprecate):
    publish()
    publish(slug="next")
    publish_deck("@acme/next")
    for text, handle in {
        " Acme/Next ": "acme/next",
        "@acme/next@^1": "@acme/next",
        "http://testserver/w/acme/next": "acme/next",
        "https://testserver/d/acme/next/1.0.0/files/deck.toml?utm=1#L2": "@acme/next",
        "testserver/w/acme/next@1.0.0": "acme/next",
        "/d/acme/next/": "@acme/next",
    }.items():
        assert deprecate("demo", text) == ""
        assert Package.objects.get(slug="demo").successor.handle == handle

    for text, problem in {
        "https://elsewhere.test/w/acme/next": "on this site",
        "github:acme/next": "on this site",
        "http://testserver/tags": "no package's handle",
        "http://testserver/w/acme/demo": "No other package",
    }.items():
        assert problem in deprecate("demo", text)


def test_successors_cannot_form_a_circle(publish, deprecate):
    for slug in "abc":
        publish(slug=f"demo-{slug}")
    assert deprecate("demo-a", "acme/demo-b") == deprecate("demo-b", "acme/demo-c") == ""

    for earlier in ["acme/demo-a", "acme/demo-b"]:
        assert "leads back to acme/demo-c" in deprecate("demo-c", earlier)
    assert not Package.objects.get(slug="demo-c").deprecation
