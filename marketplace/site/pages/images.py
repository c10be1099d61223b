"""Images. One that is not ready is drawn on the spot, so a crawler never gets a placeholder."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from django.urls import reverse

from marketplace.core.base.tags import fold_tag
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.svg import badge, standalone_diagram
from marketplace.site.accounts.models import Namespace
from marketplace.site.artwork.store import artwork_for, layout_for
from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.status import status_of
from marketplace.site.common.caching import public
from marketplace.site.common.csp import sandboxed
from marketplace.site.pages.templating import TAGLINE
from marketplace.site.search.engine import Results, search
from marketplace.site.search.query import Query

PNG = "image/png"
SVG = "image/svg+xml; charset=utf-8"


@public
def card(request: HttpRequest, kind: str, author: str, slug: str, number: str) -> HttpResponse:
    artwork = artwork_for(find_version(kind, author, slug, number, request.user), "card")
    return HttpResponse(bytes(artwork.card), content_type=PNG)


@public
@sandboxed
def diagram(request: HttpRequest, kind: str, author: str, slug: str, number: str) -> HttpResponse:
    layout = layout_for(find_version(kind, author, slug, number, request.user))
    return HttpResponse(standalone_diagram(layout), content_type=SVG)


@public
@sandboxed
def thumbnail(request: HttpRequest, kind: str, author: str, slug: str, number: str) -> HttpResponse:
    """For a list that was shown before this was drawn. It takes its styles from that page."""
    return HttpResponse(
        artwork_for(find_version(kind, author, slug, number), "thumbnail").thumbnail
    )


@public
@sandboxed
def package_badge(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    version = find_version(kind, author, slug)
    label = status_of(version).marked(f"v{version.number}")
    return HttpResponse(badge("sandmarket", label), content_type=SVG)


@public
def home_card(request: HttpRequest) -> HttpResponse:
    return _listing_card(
        search(Query()), "Agent workflows you can read first", TAGLINE, reverse("browse")
    )


@public
def tag_card(request: HttpRequest, tag: str) -> HttpResponse:
    tag = fold_tag(tag)
    results = search(Query(tags=(tag,)))
    if not results.total:
        raise Http404
    return _listing_card(
        results, f"Tagged {tag}", f"{_count(results)} to install.", reverse("tags")
    )


@public
def author_card(request: HttpRequest, author: str) -> HttpResponse:
    path = get_object_or_404(Namespace, name=author).get_absolute_url()
    results = search(Query(author=author))
    return _listing_card(results, author, f"{_count(results)} to install.", path)


def _count(results: Results) -> str:
    return f"{results.total:,} package{pluralize(results.total)}"


def _listing_card(results: Results, name: str, description: str, handle: str) -> HttpResponse:
    """A card for a list of packages, with the diagram of the first."""
    first = Package.objects.in_order(results.ids[:1])
    layout = layout_for(first[0].current) if first else None
    text = CardText(name, description, handle, tuple(results.facets["tags"])[:4])
    return HttpResponse(draw_card(text, layout), content_type=PNG)
