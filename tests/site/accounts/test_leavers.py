"""Someone whom the provider no longer signs in loses every way in, and CI does not."""

import re
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth import get_user
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from marketplace.site.accounts import devices, logins
from marketplace.site.accounts.models import User
from tests.fixtures.accounts import PASSWORD
from tests.site.pages.accounts.test_github import through_github

NEW = {"password1": "a newer secret", "password2": "a newer secret", "oldpassword": PASSWORD}


@pytest.fixture
def hours_pass(monkeypatch):
    def advance(hours):
        later = timezone.now() + timedelta(hours=hours)
        monkeypatch.setattr(timezone, "now", lambda: later)

    return advance


def command(*arguments):
    call_command(*arguments, stdout=(printed := StringIO()))
    return printed.getvalue().splitlines()[-1]


def approved_code(browser):
    device_code, user_code = devices.begin("Laptop")
    browser.post("/device", {"code": user_code, "answer": "approve"})
    return device_code


def by_password(name):
    browser = Client()
    browser.post("/accounts/login/", {"login": name, "password": PASSWORD})
    return browser


def test_nothing_outlasts_the_sign_in(through_provider, token_for, whoami, hours_pass):
    browser, _ = through_provider()
    token, service = token_for(get_user(browser)), command("create_token", "ci")
    hours_pass(23.9)
    login = devices.poll(approved_code(browser))
    login = logins.renew_login(login.refresh_token)
    assert login.seconds <= 360
    assert whoami(login.token).status_code == whoami(token).status_code == 200
    uncollected = approved_code(browser)
    browser.post("/dashboard/teams/new", {"name": "fresh"})  # which saves the session again

    hours_pass(0.2)
    assert browser.get("/dashboard").status_code == 302
    assert whoami(login.token).status_code == whoami(token).status_code == 401
    assert not logins.renew_login(login.refresh_token)
    assert devices.poll(uncollected) is devices.NoLogin.EXPIRED
    assert whoami(service).status_code == 200

    through_provider()  # she had not left after all
    assert (whoami(token).status_code, whoami(login.token).status_code) == (200, 401)
    assert not logins.renew_login(login.refresh_token)
    assert browser.get("/dashboard").status_code == 302


def test_a_later_sign_in_does_not_extend_a_login(through_provider, whoami, hours_pass, settings):
    settings.OIDC_SESSION_HOURS = 2
    login = devices.poll(approved_code(through_provider()[0]))
    hours_pass(1.5)
    through_provider()
    login = logins.renew_login(login.refresh_token)
    hours_pass(1)
    assert whoami(login.token).status_code == 401


def test_a_connected_account_has_no_other_way_in(
    through_provider, owner, github, with_mail, mailoutbox, admin_client
):
    github.add_user(7, "octo")
    owner.socialaccount_set.create(provider="github", uid="7")
    owner.emailaddress_set.create(email="owner@example.test", verified=True, primary=True)
    Client().post("/accounts/password/reset/", {"email": "owner@example.test"})
    link = re.search(r"/accounts/\S+", mailoutbox.pop().body)[0]
    earlier = logins.start_login(owner, "Laptop")
    command("company_account", "owner", "--subject", "a-1")

    assert not get_user(by_password("owner")).is_authenticated
    browser, page = through_github()
    assert (get_user(browser).is_authenticated, "Use company" in page.text) == (False, True)
    assert "no longer works" in Client().get(link, follow=True).text
    Client().post("/accounts/password/reset/", {"email": "owner@example.test"})
    assert not mailoutbox
    admin_client.post(f"/admin/accounts/user/{owner.pk}/password/", NEW)
    with pytest.raises(CommandError, match="only way in"):
        command("changepassword", "owner")

    browser, _ = through_provider()
    assert not logins.renew_login(earlier.refresh_token)
    for path in ("password/set", "password/change", "reauthenticate"):
        assert browser.post(f"/accounts/{path}/", NEW).status_code == 403
    connection = owner.socialaccount_set.get(provider="company")
    assert "Only whoever" in browser.post("/accounts/github/", {"account": connection.pk}).text
    assert User.objects.get(pk=owner.pk).check_password(PASSWORD)

    command("company_account", "owner", "--disconnect")
    assert not get_user(browser).is_authenticated
    assert get_user(by_password("owner")) == owner


def test_turning_passwords_off_ends_what_they_gave(
    provider, owner, token_for, whoami, settings, github, with_mail
):
    browser = by_password("owner")
    token, login = token_for(owner), devices.poll(approved_code(browser))
    service = command("create_token", "ci")
    settings.PASSWORDS = settings.SIGNUPS_OPEN = False

    assert browser.get("/dashboard").status_code == 302
    assert [whoami(t).status_code for t in (token, login.token, service)] == [401, 401, 200]
    assert not logins.renew_login(login.refresh_token)
    assert not get_user(by_password("owner")).is_authenticated
    assert Client().get("/accounts/password/reset/").status_code == 403
    page = Client().get("/accounts/login/").text
    assert "Continue with company" in page
    assert not re.search('type="password"|Continue with GitHub', page)
    owner.socialaccount_set.create(provider="github", uid="7")
    for number in (7, 8):
        github.add_user(number, f"octo{number}")
        assert not get_user(through_github()[0]).is_authenticated
    assert User.objects.count() == 2


def test_the_first_administrator_with_passwords_off(through_provider, owner, settings, github):
    settings.PASSWORDS = False
    for arguments in (["root"], ["owner", "--promote"]):
        with pytest.raises(CommandError, match="Sign in through your provider"):
            command("create_admin", *arguments)
    assert list(User.objects.all()) == [owner]
    browser, _ = through_provider()
    assert "is an administrator" in command("create_admin", "alice", "--promote")
    assert browser.get("/admin/").status_code == 200

    User.objects.update(is_staff=True)
    browser.post("/admin/login/", {"username": "owner", "password": PASSWORD})
    assert get_user(browser).username == "alice"
    assert browser.get("/admin/password_change/", follow=True).status_code == 403
    github.add_user(7, "octo")
    assert "octo" in through_github(browser, "?process=connect")[1].text


def test_the_provider_does_not_let_in_a_deactivated_account(through_provider):
    through_provider()
    User.objects.update(is_active=False)
    browser, page = through_provider()
    assert (get_user(browser).is_authenticated, "deactivated" in page.text) == (False, True)
