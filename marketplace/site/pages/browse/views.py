"""The pages that list packages."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django_htmx.middleware import HtmxDetails

from marketplace.core.base.tags import fold_tag
from marketplace.site.accounts.models import Namespace
from marketplace.site.common.caching import public
from marketplace.site.pages.browse.cards import cards
from marketplace.site.pages.browse.listing import Listing
from marketplace.site.pages.choices import pager
from marketplace.site.search import engine
from marketplace.site.search.query import BadQuery, Query, page_number
from marketplace.site.search.rows import rows
from marketplace.site.search.suggestions import featured

HOME_CARDS = 12
HOME_TAGS = 10


@public
def home(request: HttpRequest) -> HttpResponse:
    results, traits = engine.search(Query()), engine.traits(featured(HOME_CARDS))
    context = {
        "total": results.total,
        "tags": list(results.facets["tags"])[:HOME_TAGS],
        "cards": cards(rows(list(traits)), traits),
    }
    return render(request, "pages/browse/home.html", context)


@public
def browse(request: HttpRequest) -> HttpResponse:
    return _listing_page(request, "pages/browse/browse.html", reverse("browse"))


@public
def tag_page(request: HttpRequest, tag: str) -> HttpResponse:
    tag = fold_tag(tag)
    if not tag or not engine.search(Query(tags=(tag,))).total:
        raise Http404
    return _listing_page(request, "pages/browse/tag.html", reverse("tag", args=[tag]), tag=tag)


@public
def author_page(request: HttpRequest, author: str) -> HttpResponse:
    path = get_object_or_404(Namespace, name=author).get_absolute_url()
    return _listing_page(request, "pages/browse/author.html", path, author=author)


@public
def tag_index(request: HttpRequest) -> HttpResponse:
    page = page_number(request.GET.get("page", ""))
    tags = engine.all_tags(page)
    return render(
        request, "pages/browse/tags.html", {"tags": tags, "pages": pager(page, tags.pages)}
    )


def _listing_page(request: HttpRequest, template: str, path: str, **fixed: str) -> HttpResponse:
    htmx = HtmxDetails(request)
    if htmx and not htmx.history_restore_request:
        template = "pages/browse/results.html"
    try:
        listing = Listing(Query.from_params(request.GET), path, **fixed)
    except BadQuery as problem:
        return render(request, template, {"problem": problem, "path": path, **fixed}, status=400)
    return render(request, template, {"listing": listing, "path": path, **fixed})
