"""Every kind of write leaves an audit record that says who made it, and how."""

import io
import re

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from marketplace.core.base.archives import pack
from marketplace.resources import ROOT
from marketplace.site.accounts.models import Token
from marketplace.site.common.audit import AuditRecord
from marketplace.site.indexing.models import Crawl
from marketplace.site.moderation.models import Report
from marketplace.site.publishing.models import Trust
from tests.builders import workflow_files, write_folder
from tests.fixtures.accounts import PASSWORD
from tests.test_rights import IN_A_BROWSER, WITH_A_TOKEN, people, scene  # noqa: F401 (fixtures)

ADDRESS = "192.0.2.7"
# A star is no change to anyone's rights or code. A claim is a preview until it is published.
UNRECORDED = {"star", "claim a listing"}


def recorded(write, *arguments, **options):
    last = AuditRecord.objects.values_list("pk", flat=True).first() or 0
    write(*arguments, **options)
    return list(AuditRecord.objects.filter(pk__gt=last).order_by("pk"))


def bearing(token):
    return Client(REMOTE_ADDR=ADDRESS, headers={"Authorization": f"Bearer {token}"})


def browser_of(user):
    browser = Client(REMOTE_ADDR=ADDRESS)
    browser.force_login(user)
    return browser


@pytest.mark.both_databases
def test_each_write_that_an_owner_may_make(scene, owner, token_for):  # noqa: F811
    """The tables are those of the rights, so a new write is checked here too."""
    by_token = bearing(token_for(owner))
    credential = f"Test (#{Token.objects.latest('pk').pk})"
    for table, client, how in [
        (WITH_A_TOKEN, by_token, ("token", credential)),
        (IN_A_BROWSER, browser_of(owner), ("browser", "")),
    ]:
        for name, (write, allowed) in table.items():
            with transaction.atomic():
                records = recorded(write, client, scene)
                transaction.set_rollback(True)
            origins = {(it.username, it.address, it.how, it.credential) for it in records}
            is_recorded = "owner" in allowed and name not in UNRECORDED
            assert origins == ({("owner", ADDRESS, *how)} if is_recorded else set()), name


def test_every_other_way_in(owner, admin_user, github_actions, indexed, tmp_path):
    manual = (ROOT / "docs/operations.md").read_text()
    listing = indexed()

    def expect(who, how, actions, write, *arguments, **options):
        records = recorded(write, *arguments, **options)
        assert [it.action for it in records] == actions.split(", ")
        address = "" if how == "command" else ADDRESS
        assert {(it.username, it.how, it.address) for it in records} == {(who, how, address)}
        for it in records:
            is_of_a_role = re.fullmatch("(appoint|remove) (admin|moder|review).*", it.action)
            assert is_of_a_role or f"`{it.action}`" in manual
        return records[-1]

    def command(actions, *arguments):
        return expect("", "command", actions, call_command, *arguments, stdout=io.StringIO())

    def admin(actions, path, **fields):
        return expect("admin", "browser", actions, administrator.post, path, fields)

    def on_row(actions, model, action, row):
        return admin(actions, f"/admin/{model}/", action=action, _selected_action=row.pk)

    def upload(client, version):
        archive = pack(workflow_files(version=version))
        client.post("/api/v1/releases?author=acme", archive, "application/gzip")

    # The operator
    folder = str(write_folder(tmp_path / "demo", workflow_files()))
    command("create account, create token", "create_token", "bot")
    command("create account, appoint administrator, add sign-in method", "create_admin", "root")
    command("create namespace, publish", "import_packages", "--author", "kit", folder)
    command("create account, give namespace, create token", "create_token", "kit")
    given = command("give namespace", "give_namespace", "fresh", "bot")
    assert (given.namespace_name, given.account_name) == ("fresh", "bot")
    assert command("set quota", "quota", "bot", "5").account_name == "bot"
    command("appoint reviewer", "appoint", "bot", "reviewer")
    command("remove reviewer", "appoint", "bot", "reviewer", "--remove")
    command("submit-listing", "index_repositories", "--queue", "org:acme")

    # A visitor, a terminal login, and a CI job
    visitor, browser = Client(REMOTE_ADDR=ADDRESS), browser_of(owner)
    sign_up = {"username": "ada", "password1": PASSWORD}
    new = Client(REMOTE_ADDR=ADDRESS)
    expect("ada", "browser", "create account", new.post, "/accounts/signup/", sign_up)
    change = {"oldpassword": PASSWORD, "password1": "a newer one", "password2": "a newer one"}
    expect("ada", "browser", "change password", new.post, "/accounts/password/change/", change)
    report = {"reason": "spam", "details": "Spam"}
    expect("", "browser", "report", visitor.post, "/w/kit/demo/1.0.0/report", report)

    replies = []

    def call(operation, **body):
        replies.append(visitor.post(f"/api/v1/auth/{operation}", body, "application/json").json())

    call("device", name="Laptop")
    answer = {"code": replies[-1]["userCode"], "answer": "approve"}
    expect("owner", "browser", "approve login", browser.post, "/device", answer)
    expect("owner", "api", "create token", call, "token", **replies[-1])
    terminal = bearing(replies[-1]["token"])
    published = expect("owner", "login", "publish", upload, terminal, "1.0.0")
    assert published.credential.startswith("Laptop (#")
    assert (published.namespace_name, published.handle) == ("acme", "acme/demo")
    expect("owner", "login", "revoke token", terminal.post, "/api/v1/auth/logout")

    trusts = "/dashboard/trusts/acme"
    trust = {"service": github_actions.key, "workflow": github_actions.workflow}
    trust |= {"repository": "acme/tools", "refs": "refs/tags/*"}
    assert expect("owner", "browser", "trust", browser.post, trusts, trust).namespace_name == "acme"
    id_token = github_actions.job_id_token()
    call("job", idToken=id_token, kind="workflow", author="acme", slug="demo")
    job = expect("owner", "ci", "publish", upload, bearing(replies[-1]["token"]), "2.0.0")
    assert "acme/tools" in job.credential
    expect("owner", "browser", "untrust", browser.post, f"{trusts}/{Trust.objects.get().pk}/remove")

    # An administrator, who is a reviewer and a moderator too
    administrator = browser_of(admin_user)
    admin("approve", "/w/acme/demo/2.0.0/review", action="approve")
    admin("withdraw approval", "/w/acme/demo/2.0.0/review", action="withhold")
    admin("decline approval", "/w/acme/demo/1.0.0/review", action="withhold")
    on_row("uphold report, block", "moderation/report", "block_version", Report.objects.get())
    on_row("dismiss report, unblock", "moderation/report", "dismiss", Report.objects.get())
    for action in ("block", "unblock"):
        on_row(action, "catalog/package", action, job.package)
        on_row(action, "indexing/repository", action, listing)
    on_row("stop crawl", "indexing/crawl", "stop", Crawl.objects.get())
    bot = Token.objects.get(user__username="bot")
    assert on_row("revoke token", "accounts/token", "revoke", bot).account_name == "bot"
    page = f"/admin/accounts/user/{bot.user_id}/"
    admin("appoint moderator", f"{page}change/", is_active="on", moderator="on")
    admin("reset password", f"{page}password/", **change)
    admin("deactivate, remove moderator", f"{page}change/")
    admin("reactivate, appoint administrator", f"{page}change/", is_active="on", is_superuser="on")
