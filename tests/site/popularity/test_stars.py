import pytest
from django.test import Client

from marketplace.site.catalog.models import Package
from marketplace.site.popularity.models import Star
from tests.fixtures.accounts import PASSWORD

PAGE = "/w/acme/demo"
STAR = {"starred": "yes"}


def sign_in(client, address="/accounts/login/"):
    return client.post(address, {"login": "stranger", "password": PASSWORD})


def test_a_visitors_star_is_given_on_signing_in(publish, client, visit, stranger):
    publish()
    action = visit(PAGE).select_one("form:has(.star)")["action"]
    way_in = client.post(action, STAR, headers={"Origin": "http://testserver"}).url
    assert not Star.objects.exists()

    assert sign_in(client, way_in).url == PAGE
    assert visit(PAGE).select_one(".star")["aria-pressed"] == "true"


def test_a_visitors_star_is_given_on_signing_up(publish, client):
    publish()
    client.post(f"{PAGE}/star", STAR)
    client.post("/accounts/signup/", {"username": "sam", "password1": PASSWORD})
    assert Star.objects.get().user.username == "sam"


@pytest.mark.parametrize("origin", ["http://elsewhere.test", "null"])
def test_another_site_cannot_give_a_star(publish, client, stranger, origin):
    publish()
    assert not client.post(f"{PAGE}/star", STAR, headers={"Origin": origin}).cookies
    client.get(f"{PAGE}/star", STAR)
    sign_in(client)
    client.get(f"{PAGE}/star", STAR)

    strict = Client(enforce_csrf_checks=True)
    strict.force_login(stranger)
    assert strict.post(f"{PAGE}/star", STAR).status_code == 403
    assert not Star.objects.exists()


def test_my_stars_are_listed_newest_first(publish, client, visit, stranger):
    client.force_login(stranger)
    for slug in ["demo", "blocked", "newer"]:
        publish(slug=slug)
        client.post(f"/w/acme/{slug}/star", STAR)
    publish(slug="unstarred")
    Package.objects.filter(slug="blocked").update(blocked=True)
    address = visit("/dashboard").select_one("a:-soup-contains('Starred')")["href"]

    def listed():
        return [link.text for link in visit(address).select(".rows a")]

    assert listed() == ["acme/newer", "acme/demo"]
    assert client.post(f"{PAGE}/star", {"starred": "no", "from_list": ""}).url == address
    assert listed() == ["acme/newer"]


def test_the_dashboard_counts_my_packages_stars(publish, client, visit, owner, stranger):
    publish()
    for user in (stranger, owner):
        client.force_login(user)
        client.post(f"{PAGE}/star", STAR)
    assert "2 stars" in visit("/dashboard").select_one("[aria-labelledby=Packages]").text
