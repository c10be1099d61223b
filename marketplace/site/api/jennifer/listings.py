"""Lists of decks and scopes. Each comes in pages, so that no reply grows with the catalogue."""

import math
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse

from marketplace.core.decks.names import scope_problem
from marketplace.site.accounts.models import Namespace
from marketplace.site.api.base import json_reply
from marketplace.site.api.jennifer.base import answering, read
from marketplace.site.catalog.kinds import DECK
from marketplace.site.catalog.models import Package
from marketplace.site.common.sql import select_among
from marketplace.site.search import engine
from marketplace.site.search.query import Query, page_number
from marketplace.site.search.rows import Row, rows

DECKS_PER_PAGE = 240
RESULTS_PER_PAGE = 100
SCOPES_PER_PAGE = 1_000  # jvc reads only the first

_VERSION_COUNTS = """
    SELECT package_id, count(*) FROM catalog_version
    WHERE package_id IN ({}) AND NOT blocked GROUP BY package_id
"""


@read
def decks(request: HttpRequest) -> HttpResponse:
    listed = Package.objects.listed().filter(kind=DECK.name).order_by("handle")
    found, paging = _page(request, listed, DECKS_PER_PAGE, "handle")
    return JsonResponse({"decks": [handle for (handle,) in found], **paging})


@answering("GET", "HEAD")  # not cached: a claim does not advance the catalogue's revision
def scopes(request: HttpRequest) -> HttpResponse:
    """A scope that the operator imported has no owner, and cannot be claimed."""
    namespaces = Namespace.objects.order_by("name")
    found, paging = _page(
        request, namespaces, SCOPES_PER_PAGE, "name", "kind", "primary_owner__username"
    )
    listed = [
        {"scope": n, "kind": kind, "status": "owned" if owner else "reserved", "owner": owner or ""}
        for n, kind, owner in found
        if not scope_problem(n)
    ]
    return JsonResponse({"scopes": listed, **paging})


@read
def search(request: HttpRequest) -> HttpResponse:
    query = replace(Query.from_params(request.GET), kind=DECK.name)
    found = engine.search(query, RESULTS_PER_PAGE)
    counts = dict(select_among(_VERSION_COUNTS, found.ids))
    return json_reply(
        {
            "query": query.text,
            "count": found.total,
            "results": [_result(row, counts.get(row.id, 0)) for row in rows(found.ids)],
            "page": query.page,
            "pages": found.pages,
        }
    )


def _result(row: Row, versions: int) -> dict[str, Any]:
    return {
        "name": row.handle,
        "description": row.description,
        "latest": row.number,
        "versions": versions,
        "live": True,  # search lists no deck whose every version is yanked
        "keywords": row.tags,
        # Our own additions.
        "deprecated": bool(row.deprecation),
        "deprecation": row.deprecation,
        "approved": bool(row.approved),
        "approvedVersion": row.last_approved,
    }


def _page(
    request: HttpRequest, entries: QuerySet[Any], size: int, *columns: str
) -> tuple[list[Any], dict[str, int]]:
    """The rows are counted before the columns are chosen, which may join another table."""
    page, total = page_number(request.GET.get("page", "")), entries.count()
    paging = {"page": page, "pages": math.ceil(total / size) or 1, "total": total}
    return list(entries.values_list(*columns)[(page - 1) * size : page * size]), paging
