from functools import cache

from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.decorators import decorate_view

from marketplace.core.base.wire import Passage, Problem, SearchResult, SearchResults
from marketplace.site.api.base import json_reply
from marketplace.site.catalog.models.package import path_of
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute
from marketplace.site.search import engine
from marketplace.site.search.passages import passages
from marketplace.site.search.query import BEHAVIOURS, Query
from marketplace.site.search.rows import Row, rows

router = Router(tags=["search"])

# `Query` reads these, for the API as for the pages; here they are only described.
PARAMETERS = {
    "q": "A name, some words or a sentence. Any word may match.",
    "tag": "A tag. Repeat it to ask for all of several.",
    "kind": "`workflow` or `deck`.",
    "provider": "An agent provider, such as `claude-code`.",
    "sandbox": "A sandbox provider, such as `docker`.",
    "host": "`yes` or `no`: whether it runs anything outside the sandbox.",
    "stack": "What the workflow assumes of a project, such as `node` or `rust`.",
    "tasks": "Where its tasks come from, such as `github-issues` or `linear`.",
    "without": f"What it must never do: {', '.join(BEHAVIOURS)}. Repeat it for several.",
    "origin": "`published`, or `indexed` for workflows found in repositories.",
    "approved": "`yes`: packages with an approved version, each as its last approved one.",
    "author": "A namespace.",
    "like": "A handle: that workflow and those near-identical to it, unfolded.",
    "fold": "`no` lists near-identical workflows one by one.",
    "sort": "`relevance`, `installs`, `newest` or `updated`.",
    "page": "From 1.",
}


@router.get(
    "/search",
    response={200: SearchResults, 400: Problem},
    openapi_extra={
        "parameters": [
            {"in": "query", "name": name, "description": text, "schema": {"type": "string"}}
            for name, text in PARAMETERS.items()
        ]
    },
)
@decorate_view(public)
def search(request: HttpRequest) -> HttpResponse:
    """Search the catalogue, as the browse page does."""
    query = Query.from_params(request.GET)
    found = engine.search(query)
    shown = rows(found.ids, query.approved)
    site, matching = absolute(request, ""), passages(found, shown)
    return json_reply(
        SearchResults(
            total=found.total,
            page=query.page,
            pages=found.pages,
            corrected=found.corrected or None,
            incomplete=found.incomplete,
            results=[_result(site, it, found, matching.get(it.id)) for it in shown],
            facets=found.facets,
        )
    )


@cache
def _path_format(kind: str) -> str:
    """Reversing 24 URLs would take longer than the search. A handle needs no quoting."""
    return path_of(kind, "author/slug").replace("author/slug", "{}")


def _result(site: str, row: Row, found: engine.Results, passage: Passage | None) -> SearchResult:
    traits = found.traits[row.id]
    path = row.indexed_path or _path_format(row.kind).format(row.handle.removeprefix("@"))
    return SearchResult(
        handle=row.handle,
        origin="indexed" if row.indexed_path else "published",
        kind=row.kind,
        name=row.name,
        version=row.number,
        description=row.description,
        tags=row.tags,
        runsOnHost=bool(row.runs_on_host),
        approved=bool(row.approved),
        approvedVersion=row.last_approved or None,
        deprecated=bool(row.deprecation),
        deprecation=row.deprecation or None,
        installs=row.installs,
        url=site + (path if row.is_latest else path_of(row.kind, row.handle, row.number)),
        passage=passage,
        folded=found.folded.get(row.id, 0),
        stack=traits.stack,
        taskSources=traits.tasks,
        does=traits.does,
    )
