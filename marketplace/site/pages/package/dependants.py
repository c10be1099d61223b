"""The decks that require a deck: the first few for its page, and a page of them all."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Window
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from marketplace.site.catalog.decks import dependants_of
from marketplace.site.catalog.lookup import find_package
from marketplace.site.catalog.models import Package
from marketplace.site.common.caching import public
from marketplace.site.pages.choices import pager

SHOWN = 12
PER_PAGE = 50


def first_dependants(package: Package) -> dict[str, Any] | None:
    if not package.kind_info.has_dependencies:
        return None
    rows = list(dependants_of(package).values_list("handle", Window(Count("*")))[:SHOWN])
    return {"names": [handle for handle, _ in rows], "count": rows[0][1] if rows else 0}


@public
def dependants_page(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    package = find_package(kind, author, slug, request.user)
    if not package.kind_info.has_dependencies:
        raise Http404
    paginator = Paginator(dependants_of(package).values_list("pk", flat=True), PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "package": package,
        "count": paginator.count,
        "decks": Package.objects.in_order(list(page)),
        "pages": pager(page.number, paginator.num_pages),
    }
    return render(request, "pages/package/dependants.html", context)
