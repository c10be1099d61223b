"""What a trusted job can do, for how long, and what is shown of it."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from marketplace.site.accounts import namespaces
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.models import Version
from marketplace.site.common.audit import AuditRecord
from marketplace.site.moderation.approval import approve
from marketplace.site.ops.tokens import lacks_valid_token
from marketplace.site.publishing.models import JobToken, Trust
from marketplace.site.publishing.trusted.trusts import renew_trust
from tests.builders import workflow_files, write_folder
from tests.deck_builders import deck_files
from tests.services.ci import COMMIT


def bearing(token):
    return {"headers": {"Authorization": f"Bearer {token}"}}


def test_the_version_shows_its_job(github_actions, trust, job_token, send, client, owner):
    trust(github_actions, package="acme/demo")
    assert send(workflow_files(), token=job_token(github_actions)).status_code == 201

    repository = f"{github_actions.url}/acme/tools"
    links = [
        repository,
        f"{repository}/commit/{COMMIT}",
        f"{repository}/actions/runs/777/attempts/2",
    ]
    job = client.get("/api/v1/workflows/acme/demo").json()["provenance"]
    assert [job["repositoryUrl"], job["commitUrl"], job["runUrl"]] == links
    assert (job["repository"], job["commit"], job["run"]) == ("acme/tools", COMMIT, "777")
    for link in links:
        assert f'href="{link}"' in client.get("/w/acme/demo/1.0.0").text
        assert f"(<{link}>)" in client.get("/w/acme/demo.md").text
    record = AuditRecord.objects.get(action="publish")
    assert (record.subject, record.user, record.how) == ("acme/demo@1.0.0", owner, "ci")
    assert record.credential == f"{repository} .github/workflows/publish.yml run 777"

    send(workflow_files(version="2.0.0"), author="acme")
    assert client.get("/api/v1/workflows/acme/demo").json()["provenance"] is None
    assert repository not in client.get("/w/acme/demo").text


def test_a_trust_covers_only_what_it_names(github_actions, trust, exchange):
    def statuses():
        handles = ("acme/demo", "acme/other", "@acme/demo", "owner/demo")
        return [exchange(github_actions.job_id_token(), handle).status_code for handle in handles]

    trust(github_actions, package="Acme/Demo")
    assert statuses() == [200, 403, 403, 403]
    trust(github_actions)
    assert statuses() == [200, 200, 200, 403]


def test_its_token_publishes_one_package_and_does_nothing_else(
    github_actions, trust, job_token, send, client, publish
):
    publish()
    trust(github_actions)
    token = job_token(github_actions)
    assert send(workflow_files(slug="other"), token=token).status_code == 403
    assert send(workflow_files(), token=token, author="owner").status_code == 403
    assert client.get("/api/v1/auth/whoami", **bearing(token)).status_code == 401
    body = {"handle": "acme/demo", "version": "1.0.0", "scope": "acme", "subject": "owner"}
    for path in ("/api/v1/yank", "/jennifer/v1/claim", "/jennifer/v1/owners"):
        for secret in (token, github_actions.job_id_token()):
            assert client.post(path, body, "application/json", **bearing(secret)).status_code == 401
    JobToken.objects.update(expires_at=timezone.now())
    assert send(workflow_files(version="2.0.0"), token=token).status_code == 401
    assert Version.objects.count() == 1


def test_the_gateway_takes_in_a_jobs_body_and_no_forgers(github_actions, trust, job_token, rf):
    def is_skipped(path, token, size):
        return lacks_valid_token(rf.post(path, bytes(size), "application/gzip", **bearing(token)))

    trust(github_actions)
    unverified = github_actions.job_id_token({"algorithm": "none"})
    assert not is_skipped("/api/v1/releases", job_token(github_actions), 100_000)
    assert not is_skipped("/jennifer/v1/publish", unverified, 100)
    assert is_skipped("/jennifer/v1/publish", unverified, 100_000)


def remove_and_add_back(owner, maker):
    namespaces.remove_owner(Actor(owner), "acme", maker)
    namespaces.add_owner(Actor(owner), "acme", maker)


def deactivate_and_reactivate(owner, maker):
    for is_active in (False, True):
        maker.is_active = is_active
        maker.save()


@pytest.mark.parametrize("end_rights", [remove_and_add_back, deactivate_and_reactivate])
def test_a_trust_lapses_with_its_makers_rights_until_it_is_renewed(
    end_rights, github_actions, trust, job_token, exchange, send, owner, co_owner, signed_in
):
    trust(github_actions, by=co_owner)
    trust(github_actions, package="acme/kept")
    earlier = job_token(github_actions)
    end_rights(owner, co_owner)
    assert exchange(github_actions.job_id_token()).status_code == 403
    assert send(workflow_files(), token=earlier).status_code == 401
    assert job_token(github_actions, "acme/kept")

    browser = signed_in(owner)
    assert browser.get("/dashboard/trusts/acme").text.count("Not in force") == 1
    browser.post(f"/dashboard/trusts/acme/{Trust.objects.get(handle='').pk}/renew")
    assert Trust.objects.get(handle="").maker == owner
    assert job_token(github_actions)
    assert send(workflow_files(), token=earlier).status_code == 401


@pytest.mark.parametrize("last_seen", ["verified_until", "last_login"])
def test_a_leavers_trust_lapses_but_outlasts_a_holiday(
    last_seen,
    github_actions,
    trust,
    job_token,
    exchange,
    send,
    owner,
    co_owner,
    settings,
    signed_in,
):
    def status_after(days):
        moment = timezone.now() - timedelta(days=days)
        User.objects.filter(pk=co_owner.pk).update(**{last_seen: moment})
        return exchange(github_actions.job_id_token()).status_code

    trust(github_actions, by=co_owner)
    earlier = job_token(github_actions)
    if last_seen == "last_login":  # never connected, which matters once passwords are off
        assert status_after(400) == 200
        settings.PASSWORDS = False
    else:
        assert status_after(20) == 200
        assert "It lapses on" in signed_in(owner).get("/dashboard/trusts/acme").text
    assert [status_after(days) for days in (29, 31, 0, 31)] == [200, 403, 200, 403]
    assert send(workflow_files(), token=earlier).status_code == 401
    renew_trust(Actor(owner), Trust.objects.get())
    assert job_token(github_actions)


@pytest.mark.usefixtures("warm_child")
def test_jvc_publishes_the_jobs_commit_with_its_id_token(github_actions, trust, client, repository):
    commit = repository.commit(deck_files(), tag="v1.0.0")
    offer = client.get("/.well-known/jennifer-registry").json()["auth"]["trustedPublishing"]
    assert offer["providers"] == ["github-actions", "gitlab-ci"]

    def publish(token):
        body = {"repository": repository.url, "tag": "v1.0.0"}
        return client.post(offer["url"], body, "application/json", **bearing(token)).status_code

    token = github_actions.job_id_token(aud=offer["audience"], sha=commit)
    assert publish(token) == 403
    trust(github_actions, package="@acme/other")
    trust(github_actions, package="@acme/tool")
    assert publish(github_actions.job_id_token(aud="other.test", sha=commit)) == 401
    assert publish(github_actions.job_id_token(sha="1" * 40)) == 403
    assert [publish(token), publish(token)] == [201, 401]
    assert Version.objects.get().provenance["commit"] == commit


def test_other_publishes_are_logged_too(send, tmp_path, owner):
    send(workflow_files(), author="acme")
    call_command("import_packages", write_folder(tmp_path, workflow_files()), author="fresh")
    send(workflow_files(), author="acme")  # refused
    records = AuditRecord.objects.filter(action="publish").values_list("subject", "user", "how")
    assert list(records) == [
        ("fresh/demo@1.0.0", None, "command"),
        ("acme/demo@1.0.0", owner.pk, "token"),
    ]


@pytest.mark.django_db(transaction=True)
def test_trusts_approvals_and_the_audit_log_survive_a_backup(
    github_actions, trust, job_token, send, admin_user, client, tmp_path
):
    def stored():
        return [
            list(model.objects.order_by("pk").values()) for model in (Trust, AuditRecord, Version)
        ]

    trust(github_actions)
    assert send(workflow_files(), token=job_token(github_actions)).status_code == 201
    approve(admin_user, Version.objects.get(), "Read it all")
    before = stored()
    call_command("backup", str(tmp_path / "site.backup"))
    call_command("flush", interactive=False)

    call_command("restore", str(tmp_path / "site.backup"))

    assert stored() == before
    record = AuditRecord.objects.get(action="publish")
    assert (record.how, record.address, record.handle) == ("ci", "127.0.0.1", "acme/demo")
    assert record.credential.endswith("run 777")
    assert client.get("/api/v1/workflows/acme/demo").json()["approved"] is True
    assert send(workflow_files(version="2.0.0"), token=job_token(github_actions)).status_code == 201
