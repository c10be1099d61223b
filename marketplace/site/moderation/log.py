"""Reading the audit log: who may see which records, the filters, and the exports."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.db.models import Case, F, Q, QuerySet, TextField, Value, When

from marketplace.site.accounts.models import User
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.common.audit import AuditRecord

# Reports and their handling stay between the reporter and the moderators.
PRIVATE_ACTIONS = ("report", "uphold report", "dismiss report")
EXPORT_BATCH = 2_000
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

Records = QuerySet[AuditRecord]
Row = dict[str, Any]


def all_records() -> Records:
    return _newest_first(Q(), F("address"))


def records_for(reader: User) -> Records:
    """What this person may read. Show them `shown_address`, which is empty unless it is theirs."""
    if reader.is_superuser:
        return all_records()
    readable = Q(user=reader) | Q(account=reader)
    owned = Q(namespace__in=list(reader.namespaces.values_list("pk", flat=True)))
    if is_moderator(reader):
        readable |= owned | Q(account_name="")
    else:
        readable |= owned & ~Q(action__in=PRIVATE_ACTIONS)
    own = Case(When(user=reader, then="address"), default=Value(""), output_field=TextField())
    return _newest_first(readable, own)


def _newest_first(readable: Q, address: F | Case) -> Records:
    records = AuditRecord.objects.filter(readable).annotate(shown_address=address)
    return records.order_by("-created_at", "-pk")


def older(records: Records, moment: datetime, pk: int) -> Records:
    """Those that follow one record. Unlike an offset, this is as quick at any depth."""
    return records.filter(created_at__lte=moment).exclude(created_at=moment, pk__gte=pk)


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
        chosen = self.cleaned_data
        if who := chosen["who"].lower():
            records = records.filter(username=who)
        if action := chosen["action"].lower():
            records = records.filter(action=action)
        if about := chosen["about"].lower():
            records = records.filter(_about(about))
        if since := chosen["since"]:
            records = records.filter(created_at__gte=_at(since, time.min))
        if until := chosen["until"]:
            records = records.filter(created_at__lte=_at(until, time.max))
        return records


def _about(name: str) -> Q:
    if "/" in name:
        return Q(handle=name)
    name = name.removeprefix("@")  # as a deck's scope is written
    return Q(namespace_name=name) | Q(account_name=name)


def _at(day: date, clock: time) -> datetime:
    return datetime.combine(day, clock, UTC)


def _batches(records: Records) -> Iterator[list[Row]]:
    """A query for each, since a response's chunks are read on any thread and its connection."""
    rest = records
    while found := list(rest.values_list(*COLUMNS.values())[:EXPORT_BATCH]):
        rows = [dict(zip(COLUMNS, values, strict=True)) for values in found]
        rest = older(records, rows[-1]["time"], rows[-1]["id"])
        yield [row | {"time": row["time"].isoformat(timespec="microseconds")} for row in rows]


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


_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # with their full-width forms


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
