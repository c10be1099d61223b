import pytest
from bs4 import BeautifulSoup

from marketplace.site.common.audit import AuditRecord

PAGE = "/w/acme/demo"
SETTINGS = f"{PAGE}/settings"


@pytest.fixture
def press(owner, client):
    """Send a form of the settings page as the owner, then go back to being a stranger."""

    def press(action, status=302, **fields):
        client.force_login(owner)
        response = client.post(SETTINGS, {"action": action, **fields})
        client.logout()
        assert response.status_code == status
        return response

    return press


def latest(client):
    return client.get("/api/v1/workflows/acme/demo").json()["version"]


def is_listed(client):
    found = {"acme/demo" in client.get(p).text for p in ("/browse", "/feed.atom", "/sitemap.xml")}
    (agreed,) = found
    return agreed


def test_a_yanked_version_stops_being_latest_everywhere_but_still_installs(
    publish, press, client, visit
):
    publish()
    publish(version="7.7.7")
    surfaces = [f"{PAGE}/badge.svg", "/api/v1/search", "/feed.atom", f"{PAGE}.md"]
    assert all("7.7.7" in client.get(path).text for path in surfaces)

    press("yank", version="7.7.7", reason="Wrong branch")

    assert not any("7.7.7" in client.get(path).text for path in surfaces)
    assert latest(client) == "1.0.0"
    assert "Wrong branch" in visit(f"{PAGE}/7.7.7").select_one(".notice").text
    assert client.get(f"{PAGE}/7.7.7/raw/.sandcastle/main.ts").status_code == 200
    assert client.get(f"{PAGE}/7.7.7/card.png").status_code == 200

    press("unyank", version="7.7.7")
    assert latest(client) == "7.7.7"


def test_the_form_offers_the_live_versions_and_keeps_the_choice(publish, press):
    for number in ("1.9.0", "1.10.0", "2.0.0"):
        publish(version=number)
    press("yank", version="2.0.0", reason="Broken")

    page = BeautifulSoup(press("yank", 200, version="1.9.0").text, "html.parser")
    options = page.select("select#yank-version[name=version] option")
    assert [(it.text, it.has_attr("selected")) for it in options] == [
        ("Choose a version", False),
        ("1.10.0", False),
        ("1.9.0", True),
    ]


def test_a_package_with_every_version_yanked_keeps_only_its_page(publish, press, client, visit):
    publish()
    press("yank", version="1.0.0", reason="Broken")
    assert not is_listed(client)
    assert "was yanked" in visit(PAGE).text


def test_deprecation_points_to_a_successor(publish, press, visit):
    publish()
    publish(slug="better")
    refusal = press("deprecate", 200, reason="Replaced.", successor="acme/nothing")
    assert "No other package" in refusal.text

    press("deprecate", reason="Replaced.", successor="Acme/Better")
    assert visit(PAGE).select_one(".notice a")["href"] == "/w/acme/better"
    press("undeprecate")
    assert not visit(PAGE).select(".notice")


def test_an_unlisted_package_is_found_only_by_its_address(publish, press, client, visit):
    publish()
    press("unlist")
    publish(version="1.0.1")
    assert not is_listed(client)
    assert visit(PAGE).find(attrs={"name": "robots"})["content"] == "noindex"
    assert not visit("/w/acme/demos", 404).select(".near-misses")
    press("relist")
    assert is_listed(client)


def test_each_change_is_recorded_once(publish, press, owner):
    publish()
    press("yank", version="1.0.0", reason="Broken")
    press("unlist")
    press("unlist")
    assert list(
        AuditRecord.objects.exclude(package=None)
        .exclude(action="publish")
        .values_list("user", "action", "subject", "detail")
    ) == [
        (owner.pk, "unlist", "acme/demo", ""),
        (owner.pk, "yank", "acme/demo@1.0.0", "Broken"),
    ]


@pytest.mark.both_databases
def test_bad_forms_change_nothing(publish, press):
    publish()
    press("yank", 200, version="1.0.0", reason="\0")
    press("yank", 200, version="\0", reason="Broken")
    press("unyank", 404, version="\0")
    press("explode", 400)
    assert not AuditRecord.objects.exclude(package=None).exclude(action="publish").exists()
