import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from marketplace.core.base import limits
from marketplace.site.common.audit import AuditRecord
from marketplace.site.moderation.models import Report

PAGE = "/w/acme/demo"
QUEUE = "/admin/moderation/report/"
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
    moderator.is_staff = True
    moderator.save()
    moderator.user_permissions.add(Permission.objects.get(codename="change_report"))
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
    assert desk.post(path, {"action": action, "_selected_action": row.pk}).status_code == 302


def test_a_blocked_package_is_gone_from_every_surface(report, desk, client):
    assert "It uploads ~/.ssh" in desk.get(QUEUE).text
    act(desk, QUEUE, "block_package", report)

    assert statuses(client, OF_THE_VERSION + OF_THE_PACKAGE) == {410}
    assert not any("acme/demo" in client.get(path).text for path in LISTS)
    assert Report.objects.get().status == "upheld"
    assert [record.action for record in AuditRecord.objects.all()] == ["block", "report"]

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


def test_every_page_of_the_desk_opens(report, desk):
    rows = {
        "moderation/report": report,
        "moderation/auditrecord": AuditRecord.objects.get(),
        "catalog/package": report.version.package,
        "catalog/version": report.version,
    }
    for model, row in rows.items():
        assert statuses(desk, [f"/admin/{model}/", f"/admin/{model}/{row.pk}/change/"]) == {200}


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
