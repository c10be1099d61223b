"""What happens to an account is in the audit log."""

import re
from io import StringIO

import pytest
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client

from marketplace.site.accounts import devices
from marketplace.site.accounts.models import Token
from marketplace.site.common.audit import AuditRecord
from tests.fixtures.accounts import PASSWORD
from tests.site.pages.accounts.test_github import through_github

NEW = {"password1": "a newer secret", "password2": "a newer secret"}


@pytest.fixture
def recorded(db):
    """Who did what since the last call."""

    def take():
        records = list(AuditRecord.objects.order_by("pk").values())
        assert not re.search(f"smk_|secret|{PASSWORD}|[0-9a-f]{{32}}", str(records))
        AuditRecord.objects.all().delete()
        return [f"{record['username'] or '-'} {record['action']}" for record in records]

    return take


def command(*arguments):
    call_command(*arguments, stdout=StringIO())


def test_a_person_s_own_changes(client, recorded, github):
    client.post("/accounts/signup/", {"username": "ada", "password1": PASSWORD})
    client.post("/dashboard/tokens/new", {"name": "CI", "days": 30})
    for _ in range(2):
        client.post(f"/dashboard/tokens/{Token.objects.get().pk}/revoke")
    assert recorded() == ["ada create account", "ada create token", "ada revoke token"]

    for answer in ("deny", "approve"):
        device_code, user_code = devices.begin("Laptop")
        client.post("/device", {"code": user_code, "answer": answer})
    header = {"Authorization": f"Bearer {devices.poll(device_code).token}"}
    client.post("/api/v1/auth/logout", headers=header)
    assert AuditRecord.objects.first().how == "login"
    assert recorded() == [
        "ada deny login",
        "ada approve login",
        "ada create token",
        "ada revoke token",
    ]

    github.add_user(7, "octo")
    asked = through_github(client, "?process=connect")[1].redirect_chain[-1][0]
    client.post(asked, {"password": PASSWORD})
    client.post("/accounts/github/", {"account": get_user(client).socialaccount_set.get().pk})
    assert AuditRecord.objects.first().detail == "GitHub octo (id 7)"
    client.post("/accounts/password/change/", NEW | {"oldpassword": PASSWORD})
    assert recorded() == [
        "ada add sign-in method",
        "ada remove sign-in method",
        "ada change password",
    ]


def test_changes_by_mail(recorded, github, with_mail, mailoutbox):
    def mailed_link():
        return re.search(r"/accounts/\S+", mailoutbox[-1].body)[0]

    github.add_user(7, "ada")
    browser, _ = through_github()
    browser.post("/accounts/email/", {"email": "new@example.test", "action_add": ""})
    browser.post(mailed_link())
    browser.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert recorded() == ["ada create account", "ada change email", "ada add sign-in method"]
    browser = Client()
    browser.post("/accounts/password/reset/", {"email": "new@example.test"})
    browser.post(browser.get(mailed_link()).url, NEW)
    assert recorded() == ["ada reset password", "ada remove sign-in method"]


def test_the_operator_s_commands(recorded, through_provider, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
    command("create_token", "ada")
    command("changepassword", "ada")
    assert recorded() == ["- create account", "- create token", "- add sign-in method"]
    command("changepassword", "ada")
    for _ in range(2):
        command("create_admin", "ada", "--promote")
    assert recorded() == ["- reset password", "- revoke token", "- appoint administrator"]
    through_provider()
    command("company_account", "alice", "--disconnect")
    command("company_account", "ada", "--subject", "a-1")
    assert recorded() == ["alice create account", "- remove sign-in method", "- add sign-in method"]


def test_an_administrator_s_changes(admin_client, stranger, token_for, recorded):
    token_for(stranger)
    recorded()
    page = f"/admin/accounts/user/{stranger.pk}/"
    for rights, actions in [
        (["is_active", "is_superuser"], ["appoint administrator"]),
        (["is_active", "reviewer"], ["remove administrator", "appoint reviewer"]),
        (["reviewer"], ["deactivate", "revoke token"]),
        (["is_active", "moderator"], ["reactivate", "appoint moderator", "remove reviewer"]),
        (["is_active", "moderator"], []),
    ]:
        admin_client.post(f"{page}change/", dict.fromkeys(rights, "on"))
        assert recorded() == [f"admin {action}" for action in actions]
    admin_client.post(f"{page}password/", NEW)
    assert recorded() == ["admin reset password"]


def test_an_administrator_lists_and_revokes_anyone_s_tokens(
    admin_client, owner, stranger, signed_in, token_for, whoami, recorded
):
    secrets = [token_for(owner), token_for(owner), token_for(stranger, read_only=True)]
    first = Token.objects.earliest("pk")
    command("appoint", "stranger", "moderator")
    recorded()
    page, revoke = "/admin/accounts/token/", {"action": "revoke", "_selected_action": first.pk}
    assert signed_in(stranger).post(page, revoke).status_code == 403
    listed = admin_client.get(f"{page}?user__id__exact={owner.pk}").text
    assert (listed.count("whole account"), first.digest in listed) == (2, False)

    admin_client.post(page, revoke)
    assert [whoami(secret).status_code for secret in secrets] == [401, 200, 200]
    everything = {"action": "revoke_tokens", "_selected_action": owner.pk}
    admin_client.post("/admin/accounts/user/", everything)
    assert [whoami(secret).status_code for secret in secrets] == [401, 401, 200]
    assert recorded() == ["admin revoke token"] * 2
