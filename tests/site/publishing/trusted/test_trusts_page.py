"""Adding, listing and removing trusts."""

import pytest
from bs4 import BeautifulSoup

from marketplace.core.base import limits
from marketplace.site.common.audit import AuditRecord
from marketplace.site.publishing.models import Trust

PAGE = "/dashboard/trusts/acme"


def test_the_page_is_linked(github_actions, owner, signed_in, publish):
    publish()
    browser = signed_in(owner)
    assert f'href="{PAGE}"' in browser.get("/dashboard/owners/acme").text
    assert f'href="{PAGE}?package=acme/demo"' in browser.get("/w/acme/demo/settings").text
    assert 'value="acme/demo"' in browser.get(f"{PAGE}?package=acme/demo").text


def test_spellings_of_one_workflow_make_one_trust(github_actions, trust):
    address = f"{github_actions.url}/acme/tools"
    for fields in (
        {},
        {"repository": f" {address}.git"},
        {"repository": f"{address}/"},
        {"workflow": "./.github/workflows/publish.yml"},
        {"repository_id": "011"},
    ):
        assert trust(github_actions, **fields).status_code == 302
    stored = Trust.objects.values_list("repository", "repository_id", "owner_id", "workflow")
    assert list(stored) == [("acme/tools", "11", "22", ".github/workflows/publish.yml")]
    assert AuditRecord.objects.filter(action="trust").count() == 1


def test_a_private_repository_needs_its_ids(github_actions, trust, job_token):
    github_actions.replies["/api/v3/repos/acme/tools"] = (404, {}, {})
    assert "give both ids" in trust(github_actions).text
    assert "give both ids" in trust(github_actions, repository_id=11).text
    assert not Trust.objects.exists()
    trust(github_actions, repository_id=11, owner_id=22)
    assert job_token(github_actions)


@pytest.mark.both_databases
def test_a_mistake_is_named_and_stores_nothing(github_actions, trust):
    for field, value in [
        ("package", "owner/demo"),
        ("package", "acme/a b"),
        ("service", "jenkins"),
        ("repository", "tools"),
        ("repository", "acme/.."),
        ("repository", "https://other.test/acme/tools"),
        ("workflow", ""),
        ("workflow", "ci/publish.yml"),
        ("refs", "main"),
        ("environment", "a\x1bb"),
        ("environment", "a\0b"),
        ("repository_id", "12"),
        ("owner_id", "-1"),
    ]:
        page = BeautifulSoup(trust(github_actions, **{field: value}).text, "html.parser")
        assert [it["name"] for it in page.select("[aria-invalid]")] == [field]
    assert not Trust.objects.exists()


def test_there_is_a_limit(github_actions, trust, monkeypatch):
    monkeypatch.setattr(limits, "TRUSTS_PER_NAMESPACE", 1)
    trust(github_actions)
    assert "Remove one" in trust(github_actions, package="acme/demo").text
    assert Trust.objects.count() == 1


def test_only_an_owner_removes_one_and_its_tokens_go_too(
    github_actions, trust, job_token, send, co_owner, stranger, signed_in
):
    trust(github_actions)
    token, number = job_token(github_actions), Trust.objects.get().pk
    assert signed_in(stranger).get(PAGE).status_code == 403
    assert (
        signed_in(stranger).post(f"/dashboard/trusts/stranger/{number}/remove").status_code == 404
    )
    assert "acme/tools" in signed_in(co_owner).get(PAGE).text.partition("Trust a workflow")[0]

    signed_in(co_owner).post(f"{PAGE}/{number}/remove")
    assert send(b"", token=token).status_code == 401
    record = AuditRecord.objects.get(action="untrust")
    assert (record.user, record.namespace_name) == (co_owner, "acme")
    assert "acme/tools (id 11, owner 22)" in record.detail


def test_without_a_site_address_the_page_says_so(owner, signed_in):
    page = signed_in(owner).get(PAGE).text
    assert "SITE_URL" in page
    assert "Trust it" not in page
