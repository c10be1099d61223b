"""Every way to reset a password or shut someone out, against every kind of credential."""

import re
from io import StringIO

import pytest
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.socialaccount.models import SocialAccount
from django.core import mail
from django.core.management import call_command
from django.test import Client

from marketplace.site.accounts import devices, logins
from marketplace.site.accounts.models import User
from marketplace.site.accounts.operator import ensure_account
from tests.fixtures.accounts import PASSWORD

pytestmark = pytest.mark.usefixtures("db", "with_mail")

NEW = {"password1": "a newer secret", "password2": "a newer secret"}


@pytest.fixture(autouse=True)
def _typed_password(monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW["password1"])


def reset_link(user):
    Client().post("/accounts/password/reset/", {"email": user.email})
    return re.search(r"/accounts/\S+", mail.outbox[-1].body)[0]


@pytest.fixture
def credentials(signed_in, token_for, whoami):
    """Gives someone one of each, and returns a function that names those that still work."""

    def give(user):
        EmailAddress.objects.create(
            user=user, email=f"{user}@x.test", verified=True
        ).set_as_primary()
        pending = EmailAddress.objects.create(user=user, email=f"{user}@elsewhere.test")
        confirm = f"/accounts/confirm-email/{EmailConfirmationHMAC(pending).key}/"
        browser, token, login = signed_in(user), token_for(user), logins.start_login(user, "Laptop")
        device_code, user_code = devices.begin("Desktop")
        devices.decide(user_code, user, approve=True)
        link = reset_link(user)

        def working():
            outcomes = {
                "session": browser.get("/dashboard").status_code == 200,
                "token": whoami(token).status_code == 200,
                "login": whoami(login.token).status_code == 200,
                "refresh token": logins.renew_login(login.refresh_token),
                "device code": isinstance(devices.poll(device_code), logins.Login),
                "reset link": Client().get(link).status_code == 302,
                "address change": "no longer works" not in Client().get(confirm).text,
            }
            return [name for name, works in outcomes.items() if works]

        return working

    return give


def command(*arguments):
    printed = StringIO()
    call_command(*arguments, stdout=printed)
    return printed.getvalue()


def reset_by_mail(user, admin):
    browser = Client()
    page = browser.post(browser.get(reset_link(user)).url, NEW, follow=True)
    assert "have ended" in mail.outbox[-1].body
    return page.text


def reset_in_admin(user, admin):
    return admin.post(f"/admin/accounts/user/{user.pk}/password/", NEW, follow=True).text


def reset_by_command(user, admin):
    return command("changepassword", user.username)


def shut_out_and_reactivate(user, admin):
    page = f"/admin/accounts/user/{user.pk}/change/"
    said = admin.post(page, {}, follow=True).text
    admin.post(page, {"is_active": "on"})
    return said


def shut_out_by_sql_and_promote(user, admin):
    User.objects.filter(pk=user.pk).update(is_active=False)
    return command("create_admin", user.username, "--promote")


RESETS = [reset_by_mail, reset_in_admin, reset_by_command]


@pytest.mark.parametrize("route", [*RESETS, shut_out_and_reactivate, shut_out_by_sql_and_promote])
def test_everything_ends_for_good(route, owner, stranger, credentials, admin_client):
    theirs, others = credentials(owner), credentials(stranger)
    SocialAccount.objects.create(user=owner, provider="github", uid="7")
    assert re.search("terminal login.* ended", route(owner, admin_client))
    assert theirs() == []
    assert len(others()) == 7
    assert SocialAccount.objects.exists() == (route not in RESETS)

    browser = Client()
    password = NEW["password1"] if route in RESETS else PASSWORD
    browser.post("/accounts/login/", {"login": "owner", "password": password})
    assert browser.get("/dashboard").status_code == 200


@pytest.mark.both_databases
def test_saving_a_stale_copy_revives_nothing(owner, credentials):
    working = credentials(owner)
    User.objects.get(pk=owner.pk).end_credentials()
    owner.save()
    assert working() == []


def test_a_first_password_keeps_the_operator_s_token(token_for, whoami):
    token = token_for(ensure_account("newcomer"))
    command("changepassword", "newcomer")
    assert whoami(token).status_code == 200
