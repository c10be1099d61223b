"""The queue, the review page, and who may decide what."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.models import Version
from marketplace.site.moderation import actions, approval

HOOK = {"hostHooks": ["curl example.com"]}


@pytest.fixture
def reviewer(stranger, client):
    call_command("appoint", stranger.username, "reviewer")
    client.force_login(stranger)
    return stranger


@pytest.fixture
def decide(client):
    def decide(version, action="approve", **fields):
        status = client.post(version.url("review"), {"action": action, **fields}).status_code
        version.refresh_from_db()
        return status

    return decide


def buttons(page):
    return [button.text for button in page.select("#Decision button[name]")]


def test_a_first_review_shows_everything_and_a_later_one_what_changed(
    publish, reviewer, decide, visit
):
    first = publish(disclosures=HOOK, files={"README.md": "First words\n"})
    page = visit(first.url("review"))
    assert "curl example.com" in page.select_one("#Runs").text
    assert len(page.select(".diff pre")) == first.files.count()
    assert buttons(page) == ["Approve 1.0.0", "Decline"]
    assert decide(first) == 302

    hooks = {"hostHooks": ["curl example.com", "make between"]}
    publish(version="1.1.0", disclosures=hooks)
    page = visit(publish(version="1.2.0", disclosures=hooks).url("review"))

    assert [it.text for it in page.select("#Runs > .changes code")] == ["make between"]
    compared = visit("/w/acme/demo/compare/1.0.0...1.2.0")
    assert page.select("#Runs, #Files") == compared.select("#Runs, #Files")


def test_a_deck_is_reviewed_alike(publish_deck, reviewer, decide, visit):
    first = publish_deck()
    assert "Capabilities" in visit(first.url("review")).select_one("#Runs").text
    decide(first)
    second = publish_deck(version="1.1.0", decks={"@acme/other": "^1"})
    assert "@acme/other" in visit(second.url("review")).select_one(".changes").text


def test_the_baseline_is_the_nearest_approved_version(publish, admin_user):
    versions = {n: publish(version=f"{n}.0.0") for n in range(1, 6)}
    for n in (2, 4):
        approval.approve(admin_user, versions[n])
    found = {n: approval.baseline(version).number[0] for n, version in versions.items()}
    assert found == {1: "2", 2: "4", 3: "2", 4: "2", 5: "4"}


@pytest.mark.both_databases
def test_decisions_are_audited_once_and_notes_stay_text(publish, reviewer, decide, visit):
    version = publish()
    for action in ("withhold", "withhold", "approve", "approve"):
        decide(version, action, note="<b>Read</b>\r\nit")

    notice = visit(version.get_absolute_url()).select_one("[data-status=approved]").text
    assert "by stranger" in notice and "“<b>Read</b> it”" in notice
    assert buttons(visit(version.url("review"))) == ["Withdraw approval"]
    for bad in ({"note": "x" * 501}, {"note": "\0"}, {"action": "other"}):
        assert (decide(version, **{"action": "withhold"} | bad), version.approved) == (400, True)
    decide(version, "withhold")

    records = version.package.history.filter(user=reviewer).order_by("pk")
    assert list(records.values_list("action", "subject", "detail")) == [
        ("decline approval", "acme/demo@1.0.0", "<b>Read</b> it"),
        ("approve", "acme/demo@1.0.0", "<b>Read</b> it"),
        ("withdraw approval", "acme/demo@1.0.0", ""),
    ]


def test_the_queue_holds_undecided_latest_versions(
    publish, reviewer, decide, visit, owner, admin_user
):
    publish(slug="old")
    publish(slug="old", version="1.1.0")
    decide(publish(slug="updated"))
    publish(slug="updated", version="2.0.0")
    decide(publish(slug="approved"))
    decide(publish(slug="declined"), "withhold")
    actions.yank(Actor(owner), publish(slug="yanked"))
    actions.set_blocked(admin_user, publish(slug="blocked").package, True)

    rows = visit("/review").select(".version-list a")

    assert [row.text for row in rows] == ["acme/updated 2.0.0", "acme/old 1.1.0"]
    assert rows[0]["href"] == "/w/acme/updated/2.0.0/review"


def test_only_reviewers_decide(publish, reviewer, owner, decide, visit, client):
    approved, waiting = publish(), publish(version="1.1.0")
    decide(approved)
    call_command("appoint", reviewer.username, "reviewer", "--remove")

    for user in (reviewer, owner):
        client.force_login(user)
        assert (decide(waiting), waiting.approved) == (403, False)
        assert (decide(approved, "withhold"), approved.approved) == (403, True)
        assert not buttons(visit(waiting.url("review")))
        visit("/review", 403)


@pytest.mark.parametrize("by_a_job", [False, True])
def test_ones_own_version_needs_another_reviewer_if_there_is_one(
    publish, owner, admin_user, client, decide, visit, by_a_job
):
    version = publish()
    Version.objects.update(publisher=None if by_a_job else owner)
    call_command("appoint", owner.username, "reviewer")
    client.force_login(owner)

    assert (decide(version), version.approved) == (403, False)
    assert buttons(visit(version.url("review"))) == ["Decline"]

    admin_user.is_active = False
    admin_user.save()
    assert (decide(version, note="Fine"), version.approved) == (302, True)
    assert version.package.history.get(action="approve").detail == "Own version. Fine"


def test_yanked_and_blocked_versions(publish, owner, admin_user, client, decide):
    low, high, yanked, blocked = (publish(version=f"{n}.0.0") for n in range(1, 5))
    client.force_login(admin_user)
    decide(low), decide(high)
    actions.yank(Actor(owner), yanked)
    actions.set_blocked(admin_user, blocked, True)

    assert decide(yanked) == 409
    assert decide(blocked) in (409, 410)

    def approved():
        numbers = client.get("/api/v1/workflows/acme/demo").json()["approvedVersions"]
        return numbers, client.get("/api/v1/search").json()["results"][0]["approvedVersion"]

    actions.set_blocked(admin_user, high, True)
    assert approved() == (["1.0.0"], "1.0.0")
    actions.set_blocked(admin_user, high, False)
    assert approved() == (["2.0.0", "1.0.0"], "2.0.0")
    actions.yank(Actor(owner), high)
    assert approved() == (["2.0.0", "1.0.0"], "1.0.0")


def test_approval_costs_a_page_no_query(publish, admin_user, client):
    old, _ = publish(), publish(version="1.1.0")
    client.force_login(admin_user)  # whose pages come from no cache

    def queries(path):
        client.get(path)
        with CaptureQueriesContext(connection) as captured:
            client.get(path)
        return len(captured)

    paths = ["/w/acme/demo", "/w/acme/demo/1.0.0"]
    before = list(map(queries, paths))
    approval.approve(admin_user, old)
    assert list(map(queries, paths)) == before
