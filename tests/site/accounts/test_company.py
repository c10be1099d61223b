"""Company sign-in: whom it lets in, and as which account."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
from allauth.socialaccount.models import SocialToken
from django.contrib.auth import get_user
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.test import Client

from marketplace.site.accounts import sign_in_settings
from marketplace.site.accounts.models import Namespace, User
from tests.fixtures.accounts import PASSWORD
from tests.services.issuer import CLIENT_ID, DISCOVERY, Issuer, new_key

LOGIN = "/accounts/company/login/"


@pytest.mark.both_databases
def test_the_first_sign_in_makes_an_account_though_sign_ups_are_closed(
    provider, through_provider, settings
):
    settings.SIGNUPS_OPEN = False
    alice = get_user(through_provider()[0])
    assert alice == Namespace.objects.get(name="alice", kind="user").primary_owner
    assert not alice.has_usable_password()
    assert not SocialToken.objects.exists()
    provider.signed_in |= {"email": "married@example.test"}
    provider.key_number += 1
    assert get_user(through_provider()[0]) == alice


def test_names_are_free_and_fit_for_a_namespace(provider, through_provider, owner):
    cases = [
        ({"preferred_username": "Zoë.O'Neil@corp.test"}, "zoe-oneil"),
        ({"preferred_username": "10234", "email": "j_doe+x@corp.test"}, "j-doe-x"),
        ({"preferred_username": "owner"}, "owner-2"),
        ({"preferred_username": "OWNER"}, "owner-3"),
        ({"preferred_username": "acme"}, "acme-2"),
        ({"preferred_username": "examples"}, "examples-2"),
        ({"name": "山田", "email": ["\0"]}, "x00"),
        ({"name": "山田"}, "user"),
        ({"name": "x" * 999, "sub": "\0" + "s" * 254}, "x" * 56),
    ]
    for number, (claims, name) in enumerate(cases):
        provider.signed_in = {"sub": str(number)} | claims
        assert get_user(through_provider()[0]).username == name


def test_an_address_links_no_account(provider, through_provider, owner, with_mail, mailoutbox):
    owner.emailaddress_set.create(email="owner@example.test", verified=True, primary=True)
    assert get_user(through_provider()[0]).email == "alice@example.test"
    for subject, address, verified in [("2", "Owner@example.test", True), ("3", "b@x.test", False)]:
        provider.signed_in = {"sub": subject, "email": address, "email_verified": verified}
        user = get_user(through_provider()[0])
        assert (user == owner, user.email) == (False, "")
    assert not mailoutbox


def test_another_issuer_s_subject_is_another_person(provider, through_provider, settings):
    alice = get_user(through_provider()[0])
    with Issuer() as successor:
        successor.signed_in, settings.OIDC_ISSUER = provider.signed_in, successor.url

        def sign_in():
            browser = Client()
            browser.get(successor.authorise(browser.post(LOGIN).url))
            return get_user(browser)

        assert sign_in().username == "alice-2"
        with pytest.raises(CommandError, match="signs in as alice-2"):
            call_command("company_account", "alice", "--subject", "a-1")
        call_command("company_account", "alice-2", "--disconnect")
        call_command("company_account", "alice", "--subject", "a-1")
        assert sign_in() == alice


def test_a_wrong_id_token_signs_nobody_in(provider, through_provider):
    earlier = []
    provider.id_token = lambda claims: earlier.append(provider.sign(claims)) or earlier[0]
    through_provider()
    now = int(time.time())
    wrong_claims = [
        {"aud": "another-client"},
        {"aud": None},
        {"aud": [CLIENT_ID, "another-client"]},
        {"azp": "another-client"},
        {"iss": "https://elsewhere.test"},
        {"iss": None},
        {"exp": now - 120},
        {"exp": None},
        {"iat": now + 600},
        {"nonce": "guessed"},
        {"nonce": None},
        {"sub": None},
        {"sub": ""},
        {"sub": 1},
    ]
    makers = {str(w): lambda claims, w=w: provider.sign(claims | w) for w in wrong_claims} | {
        "another key": lambda claims: provider.sign(claims, key=new_key(1)),
        "an unknown key": lambda claims: provider.sign(claims, kid="other"),
        "no signature": lambda claims: provider.sign(claims, algorithm="none"),
        "a shared secret": lambda claims: provider.sign(claims, "s" * 32, "HS256"),
        "a replay": lambda claims: earlier[0],
        "none at all": lambda claims: None,
    }
    for name, provider.id_token in makers.items():
        browser, page = through_provider()
        assert (page.status_code, get_user(browser).is_authenticated) == (401, False), name
    assert User.objects.count() == 1


def test_a_callback_works_once_and_in_its_own_browser(provider):
    browser, other = Client(), Client()
    callback = provider.authorise(browser.post(LOGIN).url)
    assert other.get(callback).status_code == 401
    its_state = provider.authorise(other.post(LOGIN).url).partition("&state=")[2]
    assert browser.get(callback).url == "/dashboard"
    assert browser.get(callback).status_code == 401

    stolen_code = provider.authorise(Client().post(LOGIN).url).partition("&state=")[0]
    assert other.get(f"{stolen_code}&state={its_state}").status_code == 401  # by PKCE
    assert not get_user(other).is_authenticated


def test_a_link_cannot_change_the_request(provider, client):
    sent = client.post(f"{LOGIN}?scope=more&auth_params=redirect_uri%3Dhttps://elsewhere.test").url
    query = parse_qs(urlsplit(sent).query)
    assert query["redirect_uri"] == [f"http://testserver{LOGIN}callback/"]
    assert sorted(query["scope"][0].split()) == ["email", "openid", "profile"]


@pytest.mark.both_databases
def test_userinfo_fills_in_only_for_the_same_subject(provider, through_provider):
    provider.id_token = lambda claims: provider.sign(claims | {"email": None})
    assert get_user(through_provider()[0]).username == "alice"
    provider.id_token = lambda claims: provider.sign(claims | {"email": None, "sub": "other"})
    assert through_provider()[1].status_code == 401


def test_domains_are_checked_at_every_sign_in(provider, through_provider, settings):
    settings.OIDC_DOMAINS = ["example.test"]
    alice = provider.signed_in
    assert through_provider()[1].status_code == 200
    for change in [
        {"email_verified": False},
        {"email_verified": "false"},
        {"email": "alice@notexample.test"},
        {"email": "alice@example.test.elsewhere.test"},
        {"email": None, "hd": "example.test"},
    ]:
        provider.signed_in = alice | change
        assert through_provider()[1].status_code == 403, change


def test_google_must_name_the_workspace(provider, through_provider, settings, monkeypatch):
    monkeypatch.setattr("marketplace.site.accounts.oidc.GOOGLE", "127.0.0.1")
    settings.OIDC_DOMAINS = ["example.test"]
    assert through_provider()[1].status_code == 403
    provider.signed_in |= {"hd": "example.test"}
    assert through_provider()[1].status_code == 200


def test_a_provider_that_is_down_gets_a_page(provider, through_provider, client, caplog):
    provider.replies["/jwks"] = (500, {}, b"")
    assert through_provider()[1].status_code == 503
    for reply in [
        (502, {}, b"Bad gateway"),
        b"<html>",
        provider.configuration | {"issuer": "https://elsewhere.test"},
        provider.configuration | {"token_endpoint": None},
    ]:
        provider.replies[DISCOVERY] = reply
        page = client.post(LOGIN)
        assert (page.status_code, "is not answering" in page.text) == (503, True)
    assert "says that its issuer is" in caplog.text
    provider.shutdown()
    provider.server_close()
    assert client.post(LOGIN).status_code == 503


def test_declining_signs_nobody_in(provider, through_provider):
    provider.signed_in = None
    assert "was declined" in through_provider()[1].text
    assert not User.objects.exists()


def test_an_existing_account_connects_with_its_password(
    through_provider, owner, stranger, signed_in
):
    def connect(browser):
        asked = through_provider(browser, "?process=connect")[1].redirect_chain[-1][0]
        return browser.post(asked, {"password": PASSWORD}, follow=True).text

    browser, other = signed_in(owner), signed_in(owner)
    assert "Company sign-in is connected" in connect(browser)
    assert (get_user(browser), get_user(other).is_authenticated) == (owner, False)
    assert browser.session.get_expiry_age() <= 24 * 3600
    assert get_user(through_provider()[0]) == owner
    assert "linked to another account" in connect(signed_in(stranger))
    assert "already" in through_provider(browser, "?process=connect")[1].text


def test_a_sensitive_change_returns_to_the_provider(provider, through_provider, with_mail):
    def change_address():
        form = {"email": "new@example.test", "action_add": ""}
        return browser.post("/accounts/email/", form, follow=True).text

    fresh, provider.signed_in = provider.signed_in, provider.signed_in | {"auth_time": 1}
    browser, _ = through_provider()
    assert "action=reauthenticate" in change_address()
    assert "max_age=" in browser.post(f"{LOGIN}?action=reauthenticate").url
    provider.signed_in = fresh
    through_provider(browser, "?action=reauthenticate")
    assert "new@example.test" in change_address()


@pytest.mark.parametrize(
    ("issuer", "secret", "reason"),
    [
        ("https://id.example.test", "", "Set all"),
        ("http://id.example.test", "s", "https"),
        ("id.example.test", "s", "https"),
        ("https://id.example.test/.well-known/openid-configuration", "s", "without"),
        ("https://accounts.google.com", "s", "OIDC_DOMAINS"),
        ("https://GitLab.com", "s", "OIDC_DOMAINS"),
        ("https://login.microsoftonline.com/common/v2.0", "s", "your own tenant"),
    ],
)
def test_an_unsafe_provider_stops_the_site(issuer, secret, reason):
    with pytest.raises(ImproperlyConfigured, match=reason):
        sign_in_settings.check_provider(issuer, "id", secret, [])


def test_settings_that_cannot_be_meant():
    for hours in ("0", "-1", "nan", "721", "1d"):
        with pytest.raises(ImproperlyConfigured):
            sign_in_settings.session_hours({"OIDC_SESSION_HOURS": hours})
    for choice in ("off", "no"):
        with pytest.raises(ImproperlyConfigured):
            sign_in_settings.passwords({"PASSWORDS": choice})
