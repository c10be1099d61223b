import html
import re

import httpx
import pytest
from allauth.socialaccount.models import SocialToken
from django.contrib.auth import get_user
from django.test import Client

from marketplace.site.accounts.models import Namespace, User
from tests.fixtures.accounts import PASSWORD

pytestmark = pytest.mark.django_db


def through_github(browser=None, query=""):
    browser = browser or Client()
    authorise = browser.post(f"/accounts/github/login/{query}").url
    callback = httpx.get(authorise, trust_env=False).headers["Location"]
    return browser, browser.get(callback, follow=True)


def test_signing_up_takes_the_login_and_keeps_the_token(github):
    github.add_user(7, "Alice")
    browser, _ = through_github()
    assert get_user(browser) == Namespace.objects.get(name="alice", kind="user").primary_owner
    assert github.tokens[SocialToken.objects.get().token] == 7


def test_packages_stay_with_the_id_when_a_stranger_takes_the_old_login(github, publish):
    github.add_user(7, "alice")
    alice = get_user(through_github()[0])
    handle = publish("alice").package.handle
    github.add_user(7, "alice-renamed")

    github.add_user(8, "alice")
    stranger, page = through_github()
    assert "Choose a username" in page.text
    assert "taken" in stranger.post("/accounts/github/signup/", {"username": "alice"}).text
    stranger.post("/accounts/github/signup/", {"username": "other-alice"})
    assert [str(name) for name in get_user(stranger).namespaces.all()] == ["other-alice"]
    assert stranger.get("/dashboard/owners/alice").status_code == 403

    github.signed_in = 7
    browser, dashboard = through_github()
    assert get_user(browser) == alice
    assert handle in dashboard.text


@pytest.mark.parametrize("login", ["examples", "imported", "owner", "managed_user"])
def test_a_login_that_is_not_free_here_takes_over_nothing(github, owner, login):
    Namespace.objects.create(name="imported")
    github.add_user(7, login)
    assert "Choose a username" in through_github()[1].text
    assert list(User.objects.all()) == [owner]


def test_closed_sign_ups_let_in_only_those_who_have_an_account(github, settings):
    github.add_user(7, "alice")
    through_github()
    settings.SIGNUPS_OPEN = False
    assert get_user(through_github()[0]).username == "alice"
    github.add_user(8, "bob")
    assert "Sign-ups are closed" in through_github()[1].text
    assert User.objects.count() == 1


def test_an_account_links_and_unlinks_github(github, owner, signed_in):
    github.add_user(7, "octo")
    browser, page = through_github(signed_in(owner), "?process=connect")
    assert not owner.socialaccount_set.exists()
    page = browser.post(page.redirect_chain[-1][0], {"password": PASSWORD}, follow=True)
    assert "octo" in page.text
    assert get_user(through_github()[0]) == owner
    browser.post("/accounts/github/", {"account": owner.socialaccount_set.get().pk})
    assert not SocialToken.objects.exists()


def test_the_only_way_in_cannot_be_unlinked(github):
    github.add_user(7, "alice")
    browser, _ = through_github()
    account = get_user(browser).socialaccount_set.get()
    assert "no password" in browser.post("/accounts/github/", {"account": account.pk}).text


def test_with_mail_github_s_verified_address_is_used(github, with_mail, mailoutbox):
    github.add_user(7, "alice")
    assert get_user(through_github()[0]).email == "alice@example.test"
    assert not mailoutbox


def test_declining_at_github_signs_nobody_in(github):
    browser, page = through_github()
    assert page.status_code == 200
    assert not get_user(browser).is_authenticated


def test_a_callback_from_another_browser_is_refused(github):
    github.add_user(7, "alice")
    authorise = Client().post("/accounts/github/login/").url
    victim = Client()
    victim.get(httpx.get(authorise, trust_env=False).headers["Location"])
    assert not User.objects.exists()


def test_an_account_with_no_password_proves_itself_at_github(github, signed_in):
    github.add_user(7, "alice")
    browser = signed_in(get_user(through_github()[0]))  # not a fresh sign-in
    page = browser.get("/accounts/password/set/", follow=True)
    action = re.search(r'action="/accounts/github/login/(.*?)"', page.text)[1]
    assert "<h1>Set a password" in through_github(browser, html.unescape(action))[1].text
    browser.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)


def test_an_address_that_a_stranger_typed_does_not_stop_its_owner(github, with_mail, stranger):
    stranger.emailaddress_set.create(email="alice@example.test")
    github.add_user(7, "alice")
    browser, _ = through_github()
    browser.post("/accounts/github/signup/", {"username": "alice", "email": "alice@example.test"})
    assert get_user(browser).email == "alice@example.test"
