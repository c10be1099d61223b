"""Which ID tokens earn a job a token."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from marketplace.core.base import limits
from marketplace.site.publishing.models import JobToken, SpentIdToken, Trust
from marketplace.site.publishing.trusted import jobs
from marketplace.site.publishing.trusted.services import services
from tests.services.ci import COMMIT, TAG
from tests.services.issuer import Issuer, new_key

WORKFLOWS = "acme/tools/.github/workflows"


def test_a_token_that_does_not_verify_is_refused(github_actions, trust, exchange):
    trust(github_actions)
    sign, now = github_actions.job_id_token, int(time.time())
    with Issuer() as other:
        refused = {
            "another audience": sign(aud="https://other.test"),
            "two audiences": sign(aud=[github_actions.audience, "https://other.test"]),
            "no audience": sign(aud=None),
            "another issuer": sign(iss=other.url),
            "keys that it names": sign({"key": new_key(1), "jku": f"{other.url}/jwks"}),
            "expired": sign(exp=now - 90),
            "no expiry": sign(exp=None),
            "not valid yet": sign(nbf=now + 3600),
            "another key": sign({"key": new_key(1)}),
            "unsigned": sign({"algorithm": "none"}),
            "a shared secret": sign({"algorithm": "HS256", "key": "k" * 32}),
            "another algorithm": sign({"algorithm": "RS512"}),
            "no jti": sign(jti=None),
            "no owner id": sign(repository_owner_id=None),
            "a list for an issuer": sign(iss=[github_actions.issuer]),
            "no token": "a.b.c",
            "no text": "\0é",
        }
        statuses = {name: exchange(token).status_code for name, token in refused.items()}
        assert statuses == dict.fromkeys(refused, 401)
        assert other.received == []
    assert not JobToken.objects.exists()
    assert exchange(sign(exp=now - 5, nbf=now + 30)).status_code == 200  # within the leeway


def test_github_jobs(github_actions, trust, exchange):
    trust(github_actions, environment="Release")

    def status(**claims):
        return exchange(
            github_actions.job_id_token(**{"environment": "release"} | claims)
        ).status_code

    def on(ref):
        return {"ref": ref, "workflow_ref": f"{WORKFLOWS}/publish.yml@{ref}"}

    renamed = f"new/tools/.github/workflows/publish.yml@{TAG}"
    refused = {
        "the owner's name, registered again": {"repository_owner_id": "23"},
        "the repository's name, used again": {"repository_id": "12"},
        "a renamed owner": {"repository": "new/tools", "workflow_ref": renamed},
        "another workflow": {"workflow_ref": f"{WORKFLOWS}/test.yml@{TAG}"},
        "one whose name starts alike": {"workflow_ref": f"{WORKFLOWS}/publish.yml@x.yml@{TAG}"},
        "another repository's workflow": {"workflow_ref": renamed},
        "a branch": on("refs/heads/main"),
        "another environment": {"environment": "staging"},
        "no environment": {"environment": None},
        "pull_request_target": {"event_name": "pull_request_target"},
        "workflow_run": {"event_name": "workflow_run"},
    }
    assert {name: status(**it) for name, it in refused.items()} == dict.fromkeys(refused, 403)
    assert status() == status(sub="anything") == status(event_name="release") == 200
    assert status(**on("refs/tags/demo@1.0.0")) == 200
    assert status(workflow_ref=f"{WORKFLOWS}/publish.yml@{COMMIT}") == 200

    trust(github_actions, refs="")
    assert status(**on("refs/heads/main")) == 200
    assert status(event_name="pull_request", **on("refs/pull/1/merge")) == 403


def test_gitlab_jobs(gitlab_ci, github_actions, trust, exchange):
    trust(gitlab_ci, environment="release")

    def status(**claims):
        return exchange(gitlab_ci.job_id_token(**{"environment": "release"} | claims)).status_code

    config = gitlab_ci.claims()["ci_config_ref_uri"]
    refused = {
        "another group": {"namespace_id": "23"},
        "another project": {"project_id": "12"},
        "another file": {"ci_config_ref_uri": config.replace(".gitlab-ci", "other")},
        "another project's file": {"ci_config_ref_uri": config.replace("acme/", "x/acme/")},
        "a file from outside": {"ci_config_ref_uri": None},
        "another environment": {"environment": "Release"},
        "a merge request": {"pipeline_source": "merge_request_event"},
        "a pull request": {"pipeline_source": "external_pull_request_event"},
    }
    assert {name: status(**it) for name, it in refused.items()} == dict.fromkeys(refused, 403)
    assert status() == 200

    # The same names and numbers, at another service.
    Trust.objects.update(workflow=".github/workflows/publish.yml", environment="")
    assert exchange(github_actions.job_id_token()).status_code == 403


@pytest.mark.both_databases
def test_a_token_works_once(github_actions, trust, exchange):
    trust(github_actions)
    token = github_actions.job_id_token()
    assert exchange(token, "other/demo").status_code == 403  # which does not spend it
    assert exchange(token).status_code == 200
    Trust.objects.all().delete()
    trust(github_actions)
    for handle in ("acme/demo", "acme/other"):
        replayed = exchange(token, handle)
        assert (replayed.status_code, "used before" in replayed.text) == (401, True)


@pytest.mark.both_databases
def test_of_two_requests_at_once_one_spends_it(github_actions, trust):
    trust(github_actions)
    token = github_actions.job_id_token()
    first, second = jobs.verify(token), jobs.verify(token)
    jobs.grant(first, "acme/demo")
    with pytest.raises(jobs.BadIdToken):
        jobs.grant(second, "acme/demo")


def test_what_has_expired_is_forgotten(github_actions, trust, job_token):
    trust(github_actions)
    job_token(github_actions)
    for model in (JobToken, SpentIdToken):
        model.objects.update(expires_at=timezone.now() - timedelta(days=1))
    job_token(github_actions)
    assert JobToken.objects.count() == SpentIdToken.objects.count() == 1


def test_a_refusal_tells_nothing_of_what_exists(github_actions, trust, exchange, publish):
    def refusal(handle):
        return exchange(github_actions.job_id_token(), handle).json()["detail"].replace(handle, "")

    publish()
    trust(github_actions, workflow="other.yml")
    assert refusal("acme/demo") == refusal("acme/none") == refusal("nobody/demo")
    assert "publish.yml of acme/tools (id 11, owner id 22), on refs/tags/v1" in refusal("acme/demo")


def test_strangers_cannot_make_the_site_fetch_again_and_again(
    github_actions, gitlab_ci, exchange, db
):
    gitlab_ci.replies[gitlab_ci.discovery] = (500, {}, {})
    for number in range(10):
        assert exchange(github_actions.job_id_token({"kid": f"new-{number}"})).status_code == 401
        outage = exchange(gitlab_ci.job_id_token())
        assert (outage.status_code, outage["Retry-After"]) == (429, "30")
    # The period for which keys are kept may have ended once meanwhile.
    assert len(github_actions.received) <= 4
    assert len(gitlab_ci.received) <= 2


def test_only_refusals_count_against_an_address(github_actions, trust, exchange, monkeypatch):
    monkeypatch.setattr(limits, "REFUSED_ID_TOKENS_PER_HOUR", 2)
    trust(github_actions)
    assert [exchange(github_actions.job_id_token()).status_code for _ in range(3)] == [200] * 3
    assert [exchange("junk").status_code for _ in range(3)] == [401, 401, 429]
    assert exchange(github_actions.job_id_token(), REMOTE_ADDR="192.0.2.1").status_code == 200


def test_the_host_header_is_never_the_audience(github_actions, trust, exchange, settings):
    trust(github_actions)
    token = github_actions.job_id_token(aud="http://other.test")
    assert exchange(token, HTTP_HOST="other.test").status_code == 401
    settings.SITE_URL = ""
    refused = exchange(token, HTTP_HOST="other.test")
    assert (refused.status_code, "SITE_URL" in refused.text) == (403, True)


def test_the_operator_chooses_the_issuers(settings):
    settings.SITE_URL, settings.GITLAB_URL = "https://market.test", "off"
    for github, issuer in {
        "https://github.com": "https://token.actions.githubusercontent.com",
        "https://acme.ghe.com": "https://token.actions.acme.ghe.com",
        "https://git.acme.test": "https://git.acme.test/_services/token",
    }.items():
        settings.GITHUB_URL = github
        assert [service.issuer for service in services()] == [issuer]
    settings.GITHUB_ACTIONS_ISSUER = "off"
    assert services() == []
