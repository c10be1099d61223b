"""Reading the audit log: who may see which records, the filters, and the exports."""

import csv
import heapq
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import reduce
from itertools import groupby, islice, product
from operator import attrgetter, or_
from typing import Any

from django import forms
from django.db.models import Case, F, Q, QuerySet, TextField, Value, When

from marketplace.site.accounts.models import User
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.catalog.models import Package
from marketplace.site.common.audit import AuditRecord

# Reports and their handling stay between the reporter and the moderators.
PRIVATE_ACTIONS = ("report", "uphold report", "dismiss report")
EXPORT_BATCH = 2_000
# A part of the log with this many records at most is read whole, not by a filter's index.
SHORT_PART = 2_000
# An export's columns, and where each comes from.
COLUMNS = {
    "id": "id",
    "time": "created_at",
    "who": "username",
    "how": "how",
    "credential": "credential",
    "address": "shown_address",
    "action": "action",
    "subject": "subject",
    "detail": "detail",
    "account": "account_name",
    "namespace": "namespace_name",
    "package": "handle",
}

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # with their full-width forms

Row = dict[str, Any]


@dataclass(frozen=True)
class Records:
    """A selection from the log, the newest first: whatever is in any of its parts.

    Each part is read in order from an index, and they are merged here. Given one query with OR,
    the database would sort every match for each page.
    """

    parts: list[QuerySet[AuditRecord]]

    def filter(self, *any_of: Q) -> "Records":
        return Records([part.filter(condition) for part in self.parts for condition in any_of])

    def search(self, groups: list[list[Q]]) -> "Records":
        """Those that meet a condition of every group.

        SQLite cannot tell a busy name from a quiet one, and may walk all of a busy one's records
        to find a few of the reader's. In a CASE, the conditions offer it no index to choose.
        """
        parts = []
        for part in self.parts:
            if groups and not part.order_by()[SHORT_PART:].exists():
                matches = Q(*(reduce(or_, group) for group in groups))
                parts.append(part.filter(Case(When(matches, then=True), default=False)))
            else:
                parts += (part.filter(*conditions) for conditions in product(*groups))
        return Records(parts)

    def newest(self, count: int) -> list[AuditRecord]:
        return list(islice(self.stream(count), count))

    def stream(self, batch: int) -> Iterator[AuditRecord]:
        streams = (_stream(part, batch) for part in self.parts)
        merged = heapq.merge(*streams, key=attrgetter("created_at", "pk"), reverse=True)
        return (record for record, _ in groupby(merged))  # one may be in several parts


def _stream(part: QuerySet[AuditRecord], batch: int) -> Iterator[AuditRecord]:
    """A query for each batch, since a response's chunks are read on any thread's connection."""
    rest = part = part.order_by("-created_at", "-pk")
    while found := list(rest[:batch]):
        yield from found
        if len(found) < batch:
            return
        rest = part.filter(older_than(found[-1]))


def older_than(record: AuditRecord) -> Q:
    """Unlike an offset, this is as quick at any depth."""
    moment = record.created_at
    return Q(created_at__lte=moment) & ~Q(created_at=moment, pk__gte=record.pk)


def all_records() -> Records:
    return Records([AuditRecord.objects.annotate(shown_address=F("address"))])


def records_for(reader: User) -> Records:
    """What this person may read. Show them `shown_address`, which is empty unless it is theirs."""
    if reader.is_superuser:
        return all_records()
    own = Case(When(user=reader, then="address"), default=Value(""), output_field=TextField())
    records = Records([AuditRecord.objects.annotate(shown_address=own)])
    # The keys decide. The names are there for their indexes.
    readable = [
        Q(user=reader, username=reader.username),
        Q(account=reader, account_name=reader.username),
        *(
            Q(namespace=owned, namespace_name=owned.name) & ~Q(action__in=PRIVATE_ACTIONS)
            for owned in reader.namespaces.all()
        ),
    ]
    if is_moderator(reader):
        # A negation, or SQLite would prefer this column's index to a filter's.
        readable.append(~Q(account_name__gt=""))
    return records.filter(*readable)


def history(reader: User, package: Package, count: int) -> list[AuditRecord]:
    return records_for(reader).filter(Q(package=package, handle=package.handle)).newest(count)


def action_names() -> list[str]:
    """Those in use. DISTINCT would read every record, where this hops along an index."""
    actions = AuditRecord.objects.order_by("action").values_list("action", flat=True)
    names = [""]
    while name := actions.filter(action__gt=names[-1]).first():
        names.append(name)
    return names[1:]


class _Day(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})
    input_formats = ["%Y-%m-%d"]
    default_error_messages = {"invalid": "Write a date as 2027-01-31."}


class Filters(forms.Form):
    """For the page and the command alike."""

    who = forms.CharField(required=False, max_length=150)
    action = forms.CharField(required=False, max_length=32)
    about = forms.CharField(required=False, max_length=150, label="Namespace, package or account")
    since = _Day(required=False, label="From")
    until = _Day(required=False, label="To")

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "The last day is before the first.")

    def apply(self, records: Records) -> Records:
        """Call it once the form is valid. Both days are included, as UTC has them."""
        chosen, groups = self.cleaned_data, []
        if who := chosen["who"].lower():
            groups.append([Q(username=who)])
        if action := chosen["action"].lower():
            groups.append([Q(action=action)])
        if about := chosen["about"].lower():
            groups.append(_about(about))
        records = records.search(groups)
        if since := chosen["since"]:
            records = records.filter(Q(created_at__gte=_at(since, time.min)))
        if until := chosen["until"]:
            records = records.filter(Q(created_at__lte=_at(until, time.max)))
        return records


def _about(name: str) -> list[Q]:
    if "/" in name:
        return [Q(handle=name)]
    name = name.removeprefix("@")  # as a deck's scope is written
    return [Q(namespace_name=name), Q(account_name=name)]


def _at(day: date, clock: time) -> datetime:
    return datetime.combine(day, clock, UTC)


def _batches(records: Records) -> Iterator[list[Row]]:
    rows = map(_row, records.stream(EXPORT_BATCH))
    while batch := list(islice(rows, EXPORT_BATCH)):
        yield batch


def _row(record: AuditRecord) -> Row:
    row = {column: getattr(record, field) for column, field in COLUMNS.items()}
    return row | {"time": record.created_at.isoformat(timespec="microseconds")}


def _as_csv(records: Records) -> Iterator[str]:
    yield "\ufeff" + _csv_lines([COLUMNS])  # without the mark, Excel does not read UTF-8
    for rows in _batches(records):
        yield _csv_lines(map(_as_text, row.values()) for row in rows)


def _csv_lines(rows: Iterable[Iterable[str]]) -> str:
    """All is quoted, since some spreadsheets would start a cell at a semicolon or a tab."""
    lines = io.StringIO()
    csv.writer(lines, quoting=csv.QUOTE_ALL).writerows(rows)
    return lines.getvalue()


def _as_text(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _as_json_lines(records: Records) -> Iterator[str]:
    for rows in _batches(records):
        yield "".join(f"{json.dumps(row)}\n" for row in rows)


@dataclass(frozen=True)
class Format:
    content_type: str
    export: Callable[[Records], Iterator[str]]


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", _as_csv),
    "jsonl": Format("application/jsonl; charset=utf-8", _as_json_lines),
}
