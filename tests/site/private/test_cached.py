"""A private site's response cache: members share it, and nobody else reaches it."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from marketplace.site.accounts.models import Token, User

PAGE, API = "/w/acme/demo", "/api/v1/workflows/acme/demo"
RAW = f"{PAGE}/1.0.0/raw/.sandcastle/main.ts"
SHARED = ["/", "/browse?q=demo", "/docs", f"{PAGE}/badge.svg", f"{PAGE}.md", RAW]


@pytest.fixture(autouse=True)
def _demo(transactional_db, publish):
    publish()


def warm(visitor, path, headers):
    visitor.get(path, headers=headers)
    assert visitor.is_cached(path, headers=headers), path


def test_members_share_what_is_the_same_for_all(visitor, owner, stranger, bearer, cookies):
    first, *others = cookies(owner), cookies(stranger), bearer(stranger)
    for headers in others:
        visitor.get("/robots.txt", headers=headers)  # a credential's first request meets the gate
    for path in SHARED:
        warm(visitor, path, first)
        for headers in others:
            response = visitor.get(path, headers=headers)
            assert "Cache-Status" in response.headers, path
            assert response.headers["Cache-Control"] == "private, no-cache"
            assert "owner" not in response.text or path == "/docs"


def test_nothing_cached_reaches_an_outsider(visitor, owner, bearer, cookies):
    member, session = bearer(owner), cookies(owner)
    anonymous = Client().session
    anonymous.save()
    outsiders = [
        {},
        bearer(owner, revoked=True),
        {"Authorization": "Bearer "},
        {"Cookie": "sessionid=unknown"},
        {"Cookie": 'sessionid="\\000"'},
        {"Cookie": f"sessionid={anonymous.session_key}"},
    ]
    warm(visitor, RAW, session)
    for path in (PAGE, API, RAW):
        warm(visitor, path, member)
        known = {"If-None-Match": visitor.get(path, headers=member).headers["ETag"]}
        assert visitor.get(path, headers=member | known).status_code == 304
        for headers in outsiders:
            for extra in ({}, known):
                assert visitor.get(path, headers=headers | extra).status_code == 401
    assert visitor.get(API, headers=session).status_code == 401


def test_a_good_token_does_not_vouch_for_a_dead_session(visitor, owner, bearer, cookies):
    dead = {"Cookie": cookies(owner)["Cookie"]}
    owner.end_credentials()
    member = bearer(owner)
    warm(visitor, RAW, member)
    assert visitor.get(RAW, headers=dead | member).status_code == 200
    assert visitor.get(RAW, headers=dead).status_code == 401


def past():
    return timezone.now() - timedelta(seconds=1)


ENDINGS = {
    "revoked": ("token", lambda user: Token.objects.revoke()),
    "deleted": ("token", lambda user: Token.objects.all().delete()),
    "expired": ("token", lambda user: Token.objects.update(expires_at=past())),
    "token's user deactivated": ("token", lambda user: User.objects.update(is_active=False)),
    "a leaver": ("token", lambda user: User.objects.update(verified_until=past())),
    "signed out": ("session", lambda user: Session.objects.all().delete()),
    "timed out": ("session", lambda user: Session.objects.update(expire_date=past())),
    "new password": ("session", lambda user: User.objects.update(password="other")),
    "shut out": ("session", lambda user: user.end_credentials()),
    "deactivated": ("session", lambda user: User.objects.update(is_active=False)),
}


def test_an_ended_credential_stops_at_once(visitor, new_user, bearer, cookies):
    for number, (how, (kind, end)) in enumerate(ENDINGS.items()):
        user = new_user(f"member{number}")
        headers = bearer(user) if kind == "token" else cookies(user)
        for path in (PAGE, RAW):
            warm(visitor, path, headers)
        end(user)
        for path in (PAGE, RAW):
            assert visitor.get(path, headers=headers).status_code in (302, 401), how


def test_a_personal_page_stays_with_its_member(visitor, acme, owner, stranger, bearer, cookies):
    def page(headers):
        warm(visitor, PAGE, headers)
        return BeautifulSoup(visitor.get(PAGE, headers=headers).text, "html.parser")

    def has_settings(headers):
        return bool(page(headers).find(href=f"{PAGE}/settings"))

    theirs = cookies(stranger)
    assert has_settings(cookies(owner))
    assert not has_settings(theirs)
    assert not has_settings(bearer(owner))
    acme.owners.add(stranger)
    assert has_settings(theirs)

    forms = set()
    for starred, pressed in (("yes", "true"), ("no", "false")):
        forms.add(page(theirs).find(attrs={"name": "csrfmiddlewaretoken"})["value"])
        Client().post(f"{PAGE}/star", {"starred": starred}, headers=theirs)
        assert page(theirs).select_one(".star")["aria-pressed"] == pressed
    # Or starring again would count as sending the first form twice.
    assert page(theirs).find(attrs={"name": "csrfmiddlewaretoken"})["value"] not in forms


def test_a_message_is_shown_once_and_to_its_member(visitor, owner, stranger, cookies):
    other, browser = cookies(stranger), Client()
    warm(visitor, "/tags", other)
    browser.post("/accounts/login/", {"login": "owner", "password": "dunes at low tide"})
    browser.post(f"{PAGE}/settings", {"action": "yank", "version": "1.0.0", "reason": "Broken"})
    own = {"Cookie": f"sessionid={browser.cookies['sessionid'].value}"}
    warm(visitor, "/tags", other)
    visitor.get(RAW, headers=own)
    shown = ["notice message" in visitor.get("/tags", headers=it).text for it in (own, own, other)]
    assert shown == [True, False, False]


@pytest.mark.both_databases
def test_a_change_shows_at_once(visitor, publish, owner, bearer, cookies):
    for number, headers in (("2.0.0", bearer(owner)), ("3.0.0", cookies(owner))):
        warm(visitor, PAGE, headers)
        publish(version=number)
        assert number in visitor.get(PAGE, headers=headers).text
