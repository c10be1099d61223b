"""The audit log with a million records, against itself with ten thousand."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from random import Random

from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from benchmarks.harness.database import empty_catalog
from benchmarks.harness.report import Row
from benchmarks.harness.timing import compare, timed
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.common.audit import AuditRecord
from marketplace.site.moderation import log

SMALL, LARGE = 10_000, 1_000_000
ACCOUNTS = 1_000
START = datetime(2024, 1, 1, tzinfo=UTC)
# The reader, and their filters. u1 makes a tenth of all records, and u2 is an administrator.
PAGES = {
    "everything": (2, ""),
    "one person's publishes": (2, "who=u500&action=publish"),
    "the first day": (2, "until=2024-01-01"),
    "the busiest owner's part": (1, ""),
    "another owner's part, about the busiest": (500, "about=u1"),
}


def run(seed: int) -> Iterator[Row]:
    empty_catalog()
    keys = range(1, ACCOUNTS + 1)
    User.objects.bulk_create(User(pk=n, username=f"u{n}", is_superuser=n == 2) for n in keys)
    for namespace in Namespace.objects.bulk_create(Namespace(pk=n, name=f"u{n}") for n in keys):
        namespace.owners.add(namespace.pk)
    random = Random(seed)
    _add_records(range(SMALL), random)
    small = _measure()
    _add_records(range(SMALL, LARGE), random)
    for work, milliseconds in _measure().items():
        yield Row(f"Audit log of {LARGE:,}: {work}", f"{SMALL:,}", milliseconds, small[work])
    empty_catalog()


def _measure() -> dict[str, float]:
    medians: dict[str, float] = {}
    for work, (reader, query) in PAGES.items():
        browser = Client(headers={"Host": "127.0.0.1"})
        browser.force_login(User.objects.get(pk=reader))
        urls = [f"{reverse('audit_log')}?{query}"] * 9
        medians |= compare({work: timed(partial(_fetch, browser))}, urls, urls[:1])
    thousands = AuditRecord.objects.count() / 1000
    return medians | {"CSV of all, for each 1,000": timed(_export)("csv") / thousands}


def _export(name: str) -> int:
    return sum(len(piece) for piece in log.FORMATS[name].export(log.all_records()))


def _fetch(browser: Client, url: str) -> None:
    assert browser.get(url).status_code == 200


def _add_records(numbers: range, random: Random) -> None:
    """Plain SQL, since the ORM would date each of them today."""
    rows = (_record(number, random) for number in numbers)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO moderation_auditrecord (created_at, action, subject, user_id, username, "
            "account_id, account_name, namespace_id, namespace_name, handle, detail, how, "
            f"credential, address) VALUES ({'%s, ' * 10} '', 'token', 'CI (#1)', '192.0.2.1')",
            rows,  # type: ignore[arg-type]
        )


def _record(number: int, random: Random) -> tuple[object, ...]:
    moment = connection.ops.adapt_datetimefield_value(START + timedelta(seconds=90 * number))
    key = 1 if random.random() < 0.1 else random.randint(2, ACCOUNTS)
    name = f"u{key}"
    if random.random() < 0.15:
        return moment, "create token", "CI", key, name, key, name, None, "", ""
    handle = f"{name}/p{random.randrange(3)}"
    return moment, "publish", f"{handle}@1.0.{number}", key, name, None, "", key, name, handle
