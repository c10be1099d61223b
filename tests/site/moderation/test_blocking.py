import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from marketplace.core.base import limits
from marketplace.site.common.audit import AuditRecord
from marketplace.site.moderation.models import Report

PAGE = "/w/acme/demo"
QUEUE = "/admin/moderation/report/"
PACKAGES = "/admin/catalog/package/"
VERSIONS = "/admin/catalog/version/"
REPORT = {"reason": "harmful", "details": "It uploads ~/.ssh"}
OF_THE_VERSION = [
    f"{PAGE}/2.0.0",
    *(f"{PAGE}/2.0.0/{tail}" for tail in ("card.png", "diagram.svg", "index.md", "report")),
    *(f"{PAGE}/2.0.0/{view}/workflow.json" for view in ("files", "raw")),
    f"{PAGE}/compare/1.0.0...2.0.0",
    f"{PAGE}/compare/2.0.0...1.0.0",
    "/api/v1/workflows/acme/demo/2.0.0",
    "/r/acme/demo/2.0.0.json",
]
OF_THE_PACKAGE = [
    *(PAGE + tail for tail in ("", ".md", "/1.0.0", "/versions", "/badge.svg")),
    "/api/v1/workflows/acme/demo",
    "/r/acme/demo.json",
]
LISTS = ["/", "/browse", "/u/acme", "/api/v1/search", "/feed.atom", "/sitemap.xml", "/llms.txt"]


@pytest.fixture
def desk(new_user):
    moderator = new_user("moderator")
    call_command("appoint", "moderator", "moderator")
    desk = Client()
    desk.force_login(moderator)
    return desk


@pytest.fixture
def report(publish, client):
    publish()
    publish(version="2.0.0")
    # Fetched first, so that a cached answer would show.
    assert statuses(client, OF_THE_VERSION + OF_THE_PACKAGE + LISTS) == {200}
    assert client.post(f"{PAGE}/2.0.0/report", REPORT).status_code == 302
    return Report.objects.get()


def statuses(client, paths):
    return {client.get(path).status_code for path in paths}


def act(desk, path, action, row):
    """Returns what the moderator is told."""
    page = desk.post(path, {"action": action, "_selected_action": row.pk}, follow=True)
    assert page.redirect_chain
    return " ".join(map(str, page.context["messages"]))


def test_a_blocked_package_is_gone_from_every_surface(report, desk, client):
    assert "It uploads ~/.ssh" in desk.get(QUEUE).text
    act(desk, QUEUE, "block_package", report)

    assert statuses(client, OF_THE_VERSION + OF_THE_PACKAGE) == {410}
    assert not any("acme/demo" in client.get(path).text for path in LISTS)
    assert Report.objects.get().status == "upheld"
    assert [it.action for it in AuditRecord.objects.all()[:2]] == ["block", "uphold report"]

    act(desk, "/admin/catalog/package/", "unblock", report.version.package)
    assert statuses(client, OF_THE_VERSION + OF_THE_PACKAGE) == {200}


def test_a_blocked_version_leaves_the_others(report, desk, client):
    act(desk, QUEUE, "block_version", report)

    assert statuses(client, OF_THE_VERSION) == {410}
    assert statuses(client, OF_THE_PACKAGE) == {200}
    assert client.get("/api/v1/workflows/acme/demo").json()["versions"] == ["1.0.0"]


def test_a_dismissed_report_blocks_nothing(report, desk, client):
    act(desk, QUEUE, "dismiss", report)
    assert Report.objects.get().status == "dismissed"
    assert statuses(client, OF_THE_VERSION) == {200}


# Each step is a page, an action, its row, some of what the moderator is told, and whether visitors
# then get 1.0.0 and 2.0.0. Both reports are of 2.0.0.
STORIES = {
    "unblocking a package restores its blocked version": [
        (QUEUE, "block_version", "first", "acme/demo@2.0.0 is blocked.", (200, 410)),
        (PACKAGES, "unblock", "package", "acme/demo@2.0.0 is unblocked.", (200, 200)),
        (PACKAGES, "unblock", "package", "acme/demo was not blocked.", (200, 200)),
    ],
    "a blocked version does not return with its package": [
        (VERSIONS, "block", "version", "is blocked.", (200, 410)),
        (PACKAGES, "block", "package", "acme/demo is blocked.", (410, 410)),
        (PACKAGES, "unblock", "package", "stay so: 2.0.0.", (200, 410)),
        (PACKAGES, "unblock", "package", "acme/demo@2.0.0 is unblocked.", (200, 200)),
    ],
    "a version of a blocked package stays hidden": [
        (PACKAGES, "block", "package", "is blocked.", (410, 410)),
        (PACKAGES, "block", "package", "was blocked already.", (410, 410)),
        (VERSIONS, "unblock", "version", "until acme/demo is unblocked", (410, 410)),
    ],
    "dismissing lifts all that the report blocked": [
        (QUEUE, "block_version", "first", "is blocked.", (200, 410)),
        (QUEUE, "block_package", "first", "is blocked.", (410, 410)),
        (QUEUE, "dismiss", "first", "dismissed. The package acme/demo is unblocked.", (200, 200)),
    ],
    "a block lasts until its last report is dismissed": [
        (QUEUE, "block_package", "first", "is blocked.", (410, 410)),
        (QUEUE, "block_package", "second", "was blocked already.", (410, 410)),
        (QUEUE, "dismiss", "first", "stays blocked", (410, 410)),
        (QUEUE, "dismiss", "second", "is unblocked.", (200, 200)),
    ],
    "dismissing leaves a block made without the report": [
        (QUEUE, "block_version", "first", "is blocked.", (200, 410)),
        (VERSIONS, "unblock", "version", "is unblocked.", (200, 200)),
        (VERSIONS, "block", "version", "is blocked.", (200, 410)),
        (QUEUE, "block_version", "second", "was blocked already.", (200, 410)),
        (QUEUE, "dismiss", "first", "stays blocked", (200, 410)),
        (QUEUE, "dismiss", "second", "stays blocked", (200, 410)),
    ],
}


@pytest.mark.parametrize("story", STORIES)
def test_each_action_does_what_it_says(story, publish, desk, client):
    publish()
    version = publish(version="2.0.0")
    for _ in range(2):
        client.post(f"{PAGE}/2.0.0/report", REPORT)
    first, second = Report.objects.order_by("pk")
    rows = {"first": first, "second": second, "version": version, "package": version.package}
    for page, action, row, told, expected in STORIES[story]:
        assert told in act(desk, page, action, rows[row])
        paths = [f"{PAGE}/{number}/raw/workflow.json" for number in ("1.0.0", "2.0.0")]
        assert tuple(client.get(path).status_code for path in paths) == expected


@pytest.mark.parametrize("blocked", ["package", "each version"])
def test_only_a_moderator_reads_what_is_blocked(blocked, publish, desk, client, owner, signed_in):
    versions = [publish(), publish(version="2.0.0")]
    for row in versions if blocked == "each version" else [versions[0].package]:
        act(desk, f"/admin/catalog/{row._meta.model_name}/", "block", row)
    assert "acme/demo" in desk.get(f"{PACKAGES}?blocked=yes").text

    tails = ["", "/2.0.0", "/versions", "/1.0.0/files/workflow.json", "/compare/1.0.0...2.0.0"]
    pages = [PAGE + tail for tail in tails]
    files = [f"{PAGE}/2.0.0/{tail}" for tail in ("raw/workflow.json", "card.png", "diagram.svg")]
    for path in pages + files:
        response = desk.get(path)
        assert response.status_code == 200, path
        assert "private" in response["Cache-Control"]
        if path in pages:
            assert "Only moderators can see this page." in response.text, path
            assert "sandmarket add" not in response.text
    for others in (client, signed_in(owner)):
        assert statuses(others, pages + files) == {410}
    assert statuses(desk, ["/api/v1/workflows/acme/demo", "/r/acme/demo.json"]) == {410}
    assert not any("acme/demo" in desk.get(path).text for path in LISTS)


def test_a_moderator_reads_a_blocked_deck_and_listing(publish_deck, indexed, desk, client):
    for model, row in [("catalog/version", publish_deck()), ("indexing/repository", indexed())]:
        path = (row.package or row).get_absolute_url()
        assert "is blocked." in act(desk, f"/admin/{model}/", "block", row)
        assert "Only moderators can see this page." in desk.get(path).text
        assert client.get(path).status_code == 410
        assert "is unblocked." in act(desk, f"/admin/{model}/", "unblock", row)
        assert "was not blocked." in act(desk, f"/admin/{model}/", "unblock", row)
        assert "Only moderators" not in client.get(path).text


def test_appointing_by_command(new_user, admin_user, signed_in, capsys):
    user = new_user("maya")
    browser = signed_in(user)
    for arguments, told, doors in [
        (["Maya", "moderator"], "maya is now a moderator.", (True, False)),
        (["maya", "Moderator"], "maya is already a moderator.", (True, False)),
        (["maya", "reviewer"], "maya is now a reviewer.", (True, True)),
        (["maya", "moderator", "--remove"], "maya is no longer a moderator.", (False, True)),
        (["maya", "reviewer", "--remove"], "maya is no longer a reviewer.", (False, False)),
    ]:
        call_command("appoint", *arguments)
        assert capsys.readouterr().out == f"{told}\n"
        assert tuple(browser.get(path).status_code == 200 for path in (QUEUE, "/review")) == doors
    for arguments, problem in [
        (["nobody", "reviewer"], "no account named nobody"),
        (["admin", "reviewer", "--remove"], "holds every role"),
    ]:
        with pytest.raises(CommandError, match=problem):
            call_command("appoint", *arguments)


def test_every_page_of_the_desk_opens(report, desk):
    rows = {
        "moderation/report": report,
        "catalog/package": report.version.package,
        "catalog/version": report.version,
    }
    for model, row in rows.items():
        assert statuses(desk, [f"/admin/{model}/", f"/admin/{model}/{row.pk}/change/"]) == {200}
    assert desk.get("/admin/moderation/auditrecord/").url == "/dashboard/audit"


def test_staff_who_do_not_moderate_cannot_block(report, stranger, client):
    stranger.is_staff = True
    stranger.save()
    client.force_login(stranger)
    blocking = {"action": "block_package", "_selected_action": report.pk}
    assert client.post(QUEUE, blocking).status_code == 403


def test_an_owner_is_not_told_who_reported(publish, client, owner, stranger):
    publish()
    client.force_login(stranger)
    client.post(f"{PAGE}/1.0.0/report", REPORT)
    client.force_login(owner)
    assert "stranger" not in client.get(f"{PAGE}/settings").text


def test_reports_are_limited(publish, client):
    publish()
    for _ in range(limits.REPORTS_PER_HOUR + 1):
        response = client.post(f"{PAGE}/1.0.0/report", REPORT)
    assert (response.status_code, Report.objects.count()) == (429, limits.REPORTS_PER_HOUR)
    assert int(response["Retry-After"]) > 0
