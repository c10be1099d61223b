"""What search engines read. A large catalogue's sitemap is an index of parts."""

from collections.abc import Iterable
from html import escape

from django.db.models import Max, TextField
from django.db.models.functions import Cast, Left
from django.http import Http404, HttpRequest, HttpResponse

from marketplace.site.catalog.models import Package
from marketplace.site.catalog.models.package import path_of
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute
from marketplace.site.pages.manual.pages import contents

# A part is a range of ids, so that the last one costs what the first does.
PART_SIZE = 1_000
XML = "application/xml; charset=utf-8"
NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"


@public
def robots(request: HttpRequest) -> HttpResponse:
    rules = f"User-agent: *\nDisallow: /api/\nSitemap: {absolute(request, '/sitemap.xml')}\n"
    return HttpResponse(rules, content_type="text/plain")


@public
def sitemap(request: HttpRequest) -> HttpResponse:
    parts = _parts()
    if len(parts) == 1:
        return _urls(request, 0)
    site = escape(absolute(request, ""))
    entries = (f"<sitemap><loc>{site}/sitemap-{part}.xml</loc></sitemap>" for part in parts)
    return _document("sitemapindex", entries)


@public
def sitemap_part(request: HttpRequest, part: int) -> HttpResponse:
    if part not in _parts():
        raise Http404
    return _urls(request, part)


def _parts() -> range:
    last_id = Package.objects.aggregate(last=Max("pk"))["last"] or 0
    return range(last_id // PART_SIZE + 1)


def _urls(request: HttpRequest, part: int) -> HttpResponse:
    first = part * PART_SIZE
    in_part = Package.objects.listed().filter(pk__gte=first, pk__lt=first + PART_SIZE)
    # The day is the start of the time as text, which spares parsing and formatting each.
    day = Left(Cast("updated_at", TextField()), len("2000-01-01"))
    packages = in_part.order_by("pk").values_list("kind", "handle", day)
    pages = [] if part else ["/", "/browse", "/tags", "/docs", *(page.url for page in contents())]
    site = escape(absolute(request, ""))
    urls = [f"<url><loc>{site}{escape(path)}</loc></url>" for path in pages]
    urls += [
        f"<url><loc>{site}{escape(path_of(kind, handle))}</loc><lastmod>{changed}</lastmod></url>"
        for kind, handle, changed in packages
    ]
    return _document("urlset", urls)


def _document(root: str, entries: Iterable[str]) -> HttpResponse:
    """Without a template, which takes ten times as long over a thousand entries."""
    head = ['<?xml version="1.0" encoding="UTF-8"?>', f'<{root} xmlns="{NAMESPACE}">']
    return HttpResponse("\n".join([*head, *entries, f"</{root}>\n"]), content_type=XML)
