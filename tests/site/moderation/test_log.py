"""Reading the audit log: who sees what, the filters, and the exports."""

import csv
import io
import json
from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import QueryDict

from marketplace.site.catalog.models import Package
from marketplace.site.common import audit
from marketplace.site.common.audit import AuditRecord
from marketplace.site.moderation import log
from marketplace.site.moderation.models import Report

LOG = "/dashboard/audit"
ADDRESSES = {"owner": "192.0.2.1", "co-owner": "192.0.2.2", "stranger": "192.0.2.3"}


def body(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content).decode("utf-8-sig")


def exported(browser, **filters):
    return [json.loads(line) for line in body(browser.get(f"{LOG}.jsonl", filters)).splitlines()]


def printed(*arguments):
    output = io.StringIO(newline="")
    call_command("audit_log", *arguments, stdout=output)
    return output.getvalue()


def listed(page):
    soup = BeautifulSoup(page.text, "html.parser")
    return [" ".join(row.select_one("p").text.split()) for row in soup.select(".rows > li")]


@pytest.fixture
def browsers(owner, co_owner, stranger, admin_user, new_user, signed_in, publish):
    """After six changes, on the 1st to the 6th of March."""
    people = [owner, co_owner, stranger, admin_user, new_user("moderator")]
    call_command("appoint", "moderator", "moderator")
    publish()
    AuditRecord.objects.all().delete()
    browsers = {user.username: signed_in(user) for user in people}
    for name, path, fields in [
        ("owner", "/w/acme/demo/settings", {"action": "unlist"}),
        ("co-owner", "/w/acme/demo/settings", {"action": "relist"}),
        ("stranger", "/w/acme/demo/1.0.0/report", {"reason": "spam", "details": "Spam"}),
        ("stranger", "/dashboard/teams/new", {"name": "other"}),
    ]:
        assert browsers[name].post(path, fields, REMOTE_ADDR=ADDRESSES[name]).status_code == 302
    dismissal = {"action": "dismiss", "_selected_action": Report.objects.get().pk}
    browsers["moderator"].post("/admin/moderation/report/", dismissal)
    call_command("appoint", "co-owner", "reviewer")
    for day, record in enumerate(AuditRecord.objects.order_by("pk"), 1):
        record.created_at = datetime(2027, 3, day, 23, 59, 59, 999_999, UTC)
        record.save()
    return browsers


def test_each_reader_gets_their_own_part(browsers, client):
    of_packages = {"unlist", "relist", "report", "claim", "dismiss report"}
    for name, actions in {
        "owner": {"unlist", "relist"},
        "co-owner": {"unlist", "relist", "appoint reviewer"},
        "stranger": {"report", "claim"},
        "moderator": of_packages,
        "admin": of_packages | {"appoint reviewer"},
    }.items():
        browser = browsers[name]
        assert {row["action"] for row in exported(browser)} == actions
        page = browser.get(LOG)
        assert len(listed(page)) == len(actions)
        assert "no-store" in page["Cache-Control"]
        for text in (page.text, *(body(browser.get(f"{LOG}.{it}")) for it in log.FORMATS)):
            shown = {whose for whose, address in ADDRESSES.items() if address in text}
            assert shown == (set(ADDRESSES) if name == "admin" else {name} & set(ADDRESSES))
            assert "owner" not in name or "stranger" not in text
    for probe in ({"who": "stranger"}, {"action": "report"}, {"about": "other"}):
        assert exported(browsers["owner"], **probe) == []
    assert {client.get(path).status_code for path in (LOG, f"{LOG}.csv")} == {302}
    assert f'href="{LOG}"' in browsers["owner"].get("/dashboard").text


@pytest.mark.both_databases
def test_the_page_its_export_and_the_command_filter_alike(browsers):
    for filters, actions in [
        ({"who": " Stranger "}, ["claim", "report"]),
        ({"action": "Dismiss report"}, ["dismiss report"]),
        ({"about": "@other"}, ["claim"]),
        ({"about": "co-owner"}, ["appoint reviewer"]),
        ({"about": "Acme/Demo", "who": "owner"}, ["unlist"]),
        ({"about": "acme/dem"}, []),
        ({"since": "2027-03-02", "until": "2027-03-03"}, ["report", "relist"]),
        ({"since": "0001-01-01", "until": "9999-12-31", "action": "claim"}, ["claim"]),
    ]:
        rows = exported(browsers["admin"], **filters)
        assert [row["action"] for row in rows] == actions
        assert len(listed(browsers["admin"].get(LOG, filters))) == len(actions)
        options = [f"--{name}={value}" for name, value in filters.items()]
        assert list(map(json.loads, printed(*options).splitlines())) == rows


@pytest.mark.parametrize(
    "query", ["about=acme", "action=publish&about=acme/demo", "action=publish"]
)
def test_a_long_part_of_the_log_is_filtered_like_a_short_one(query, publish, owner, monkeypatch):
    def found():
        filters = log.Filters(QueryDict(query))
        assert filters.is_valid()
        return filters.apply(log.records_for(owner)).newest(50)

    publish(), publish(slug="other")
    short = found()
    monkeypatch.setattr(log, "SHORT_PART", 0)
    assert found() == short != []


def test_a_bad_filter_is_refused_and_not_ignored(admin_client):
    for filters, message in [
        ({"since": "03/04/2027"}, "Write a date as"),
        ({"since": "2027-03-02", "until": "2027-03-01"}, "before the first"),
        ({"who": "a\0"}, "Null characters"),
    ]:
        for path in (LOG, f"{LOG}.csv"):
            page = admin_client.get(path, filters)
            assert (page.status_code, message in page.text) == (400, True)
        with pytest.raises(CommandError, match=message):
            printed(*(f"--{name}={value}" for name, value in filters.items()))
    assert admin_client.get(f"{LOG}.xlsx").status_code == 404
    assert admin_client.get(LOG, {"before": 10**30}).status_code == 200


@pytest.mark.both_databases
def test_users_text_stays_text(admin_client, admin_user):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \n=1", "\uff1d1"]
    others = ['a";=1,\n"b', "<script>x</script>", "翻訳"]
    AuditRecord.objects.all().delete()
    for detail in reversed(formulas + others):
        audit.record(None, "note", admin_user, detail)

    text = body(admin_client.get(f"{LOG}.csv"))
    cells = [row["detail"] for row in csv.DictReader(io.StringIO(text, newline=""))]
    assert cells == [f"'{it}" for it in formulas] + others
    assert printed("--format", "csv") == f"\ufeff{text}"
    assert [row["detail"] for row in exported(admin_client)] == formulas + others
    assert "<script>x" not in admin_client.get(LOG).text


@pytest.mark.both_databases
def test_pages_and_batches_miss_and_repeat_nothing(admin_client, monkeypatch):
    monkeypatch.setattr(log, "EXPORT_BATCH", 7)
    AuditRecord.objects.bulk_create(AuditRecord(action="note", subject=n) for n in range(120))
    AuditRecord.objects.update(created_at=datetime(2027, 3, 1, tzinfo=UTC))
    expected = [str(n) for n in reversed(range(120))]

    assert [row["subject"] for row in exported(admin_client, action="note")] == expected
    seen, query = [], "?action=note"
    while query:
        page = admin_client.get(LOG + query)
        seen += listed(page)
        link = BeautifulSoup(page.text, "html.parser").select_one("a[rel=next]")
        query = link and link["href"]
    assert seen == [f"Note {n}" for n in expected]


def test_a_record_outlives_what_it_names_and_no_heir_inherits_it(new_user, signed_in):
    user = new_user("gone")
    namespace = user.namespaces.get()
    package = Package.objects.create(namespace=namespace, slug="x", handle="gone/x")
    audit.record(user, "note", package, account=user)
    before = printed("--action=note")
    for row in (package, namespace, user):
        row.delete()

    for filters in (["--who=gone"], ["--about=gone"], ["--about=gone/x"]):
        assert printed("--action=note", *filters) == before != ""
    assert exported(signed_in(new_user("gone")), action="note") == []


@pytest.mark.django_db(transaction=True)
def test_records_and_reports_of_the_first_release_carry_on(owner, stranger, publish, signed_in):
    version = publish()
    Package.objects.update(blocked=True)
    AuditRecord.objects.all().delete()
    first = ("moderation", "0001_initial")
    old = MigrationExecutor(connection).migrate([first]).apps
    old.get_model("moderation", "Report").objects.create(version_id=version.pk, status="upheld")
    record = old.get_model("moderation", "AuditRecord").objects.create
    record(user_id=owner.pk, action="add owner", subject="acme", detail="stranger")
    record(action="block", subject="acme/demo", detail="report 1", package_id=version.package_id)
    record(action="set quota", subject="stranger")

    call_command("migrate", verbosity=0)

    browser = signed_in(owner)
    assert listed(browser.get(LOG)) == ["Block acme/demo report 1", "Add owner acme stranger"]
    assert len(exported(browser, who="owner")) == len(exported(browser, about="acme/demo")) == 1
    assert [row["action"] for row in exported(signed_in(stranger))] == ["set quota", "add owner"]
    assert Report.objects.values_list("blocks_package", "blocks_version").get() == (True, False)
