from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.decorators import decorate_view
from ninja.errors import HttpError

from marketplace.core.base.wire import Problem, SearchResult, SearchResults
from marketplace.site.api.base import json_reply
from marketplace.site.catalog.models.package import path_of
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute
from marketplace.site.search import engine
from marketplace.site.search.query import BadQuery, Query
from marketplace.site.search.rows import Row

router = Router(tags=["search"])

# `Query` reads these, for the API as for the pages; here they are only described.
PARAMETERS = {
    "q": "Words to find. Prefixes and typos match too.",
    "tag": "A tag. Repeat it to ask for all of several.",
    "kind": "`workflow` or `deck`.",
    "provider": "An agent provider, such as `claude-code`.",
    "sandbox": "A sandbox provider, such as `docker`.",
    "host": "`yes` or `no`: whether it runs anything outside the sandbox.",
    "author": "A namespace.",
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
    try:
        query = Query.from_params(request.GET)
    except BadQuery as problem:
        raise HttpError(400, str(problem)) from None
    found, rows = engine.search_with_rows(query)
    site = absolute(request, "")
    results = [_result(site, row) for row in rows]
    reply = SearchResults(
        total=found.total, page=query.page, pages=found.pages, results=results, facets=found.facets
    )
    return json_reply(reply)


def _result(site: str, row: Row) -> SearchResult:
    return SearchResult(
        handle=row.handle,
        kind=row.kind,
        name=row.name,
        version=row.number,
        description=row.description,
        tags=row.tags,
        runsOnHost=row.runs_on_host,
        deprecated=bool(row.deprecation),
        deprecation=row.deprecation or None,
        installs=row.installs,
        url=site + path_of(row.kind, row.handle),
    )
