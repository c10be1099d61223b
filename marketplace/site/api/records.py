"""A version's JSON, which every install asks for.

It is read in one plain query, since the ORM and the response's validation would take several
times as long. `packages.VersionRecord` describes it.
"""

from datetime import UTC
from functools import cache
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse
from pydantic_core import from_json, to_json

from marketplace.core.base import versions
from marketplace.core.base.text import escape_controls
from marketplace.core.workflows.summary import with_summary
from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models.package import handle_of, path_of
from marketplace.site.common.links import absolute

_JSON_FUNCTIONS = {
    "sqlite": {"array_of": "json_group_array", "array": "json_array"},
    "postgresql": {"array_of": "json_agg", "array": "json_build_array"},
}
_NUMBERS = """(
    SELECT CAST({array_of}(number) AS TEXT) FROM (
        SELECT number FROM catalog_version
        WHERE package_id = p.id AND NOT blocked {and_also} ORDER BY precedence DESC
    ) AS ordered
)"""
_QUERY = """
    SELECT v.number, latest.number, v.created_at, v.manifest, v.analysis, {numbers}, {yanked}, (
        SELECT CAST({array_of}({array}(path, blob_id, size, executable)) AS TEXT)
        FROM catalog_storedfile WHERE version_id = v.id AND installed
    ), v.yank_reason, p.deprecation, successor.handle
    FROM catalog_package p
    JOIN catalog_version latest ON latest.id = p.latest_id
    JOIN catalog_version v ON {chosen}
    LEFT JOIN catalog_package successor ON successor.id = p.successor_id AND NOT successor.blocked
    WHERE p.handle = %(handle)s AND NOT p.blocked AND NOT v.blocked
"""
_PINNED = "v.package_id = p.id AND v.precedence = %(pin)s"
_ENCODER = DjangoJSONEncoder()


def version_record(
    request: HttpRequest, kind: str, author: str, slug: str, number: str | None = None
) -> HttpResponse:
    handle = escape_controls(handle_of(kind, author, slug))
    row = _row(handle, number)
    if row is None:
        find_version(kind, author, slug, number)  # raises the 404 or 410, with its reason
        raise Http404(f"{handle} changed while it was being read.")
    number, latest, published_at, manifest, analysis, numbers, yanked, files, *notices = row
    yank_reason, deprecation, successor = notices
    if kind == "workflow":
        analysis = to_json(with_summary(from_json(manifest), from_json(analysis))).decode()
    small_parts = {
        "handle": handle,
        "version": number,
        "latest": latest,
        "publishedAt": _ENCODER.default(published_at.replace(tzinfo=UTC)),
        "yankReason": yank_reason or None,
        "deprecation": deprecation or None,
        "successor": successor,
        "url": absolute(request, f"{path_of(kind, handle)}/{number}"),
        "files": [
            {"path": path, "sha256": sha256, "size": size, "executable": bool(executable)}
            for path, sha256, size, executable in sorted(from_json(files or "[]"))
        ],
    }
    stored_parts = (
        f',"versions":{numbers},"yanked":{yanked or "[]"},'
        f'"manifest":{manifest},"analysis":{analysis}}}'
    )
    body = to_json(small_parts)[:-1] + stored_parts.encode()
    return HttpResponse(body, content_type="application/json; charset=utf-8")


def _row(handle: str, number: str | None) -> tuple[Any, ...] | None:
    if number is not None and not versions.is_version(number):
        return None
    pin = {"pin": versions.precedence(number)} if number else {}
    with connection.cursor() as cursor:
        cursor.execute(_query(connection.vendor, bool(pin)), {"handle": handle, **pin})
        row: tuple[Any, ...] | None = cursor.fetchone()
    return row


@cache
def _query(vendor: str, pinned: bool) -> str:
    functions = _JSON_FUNCTIONS[vendor]
    return _QUERY.format(
        numbers=_NUMBERS.format(and_also="", **functions),
        yanked=_NUMBERS.format(and_also="AND yanked", **functions),
        chosen=_PINNED if pinned else "v.id = p.latest_id",
        **functions,
    )
