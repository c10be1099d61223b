"""What search engines and feed readers fetch: the sitemap, robots.txt and the Atom feed."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from django.db.models import Max, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.utils.xmlutils import SimplerXMLGenerator

from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import path_of
from marketplace.site.catalog.status import status_of
from marketplace.site.catalog.visibility import PUBLIC
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute
from marketplace.site.indexing.models import Repository
from marketplace.site.pages.manual import contents

# Each part of the sitemap is a range of ids, so the last costs no more than the first.
PART_SIZE = 1_000
FEED_ENTRIES = 50
_SITEMAP_SCHEMA = "http://www.sitemaps.org/schemas/sitemap/0.9"


@public
def sitemap(request: HttpRequest) -> HttpResponse:
    """A small catalogue's whole sitemap, or a large one's index of parts."""
    parts = _parts()
    if len(parts) == 1:
        return _xml(_url_set(request, 0))
    index = Element("sitemapindex", xmlns=_SITEMAP_SCHEMA)
    # One `reverse` for all parts, since each would take longer than the rest of its entry.
    before, _, after = absolute(request, reverse("sitemap_part", args=[0])).rpartition("0")
    for part in parts:
        _add_location(index, "sitemap", f"{before}{part}{after}")
    return _xml(index)


@public
def sitemap_part(request: HttpRequest, part: int) -> HttpResponse:
    if part not in _parts():
        raise Http404
    return _xml(_url_set(request, part))


def _url_set(request: HttpRequest, part: int) -> Element:
    """The packages and indexed repositories of one part. The first has our own pages too."""
    site, urls = absolute(request, ""), Element("urlset", xmlns=_SITEMAP_SCHEMA)
    if part == 0:
        own = [*map(reverse, ("home", "browse", "tags", "docs")), *(p.url for p in contents())]
        for path in own:
            _add_location(urls, "url", site + path)
    for path, updated in _listings(part):
        url = _add_location(urls, "url", site + path)
        SubElement(url, "lastmod").text = updated.date().isoformat()
    return urls


def _listings(part: int) -> Iterator[tuple[str, datetime]]:
    ids = Q(pk__gte=part * PART_SIZE, pk__lt=(part + 1) * PART_SIZE)
    packages = Package.objects.listed().filter(ids).order_by("pk")
    for kind, handle, updated in packages.values_list("kind", "handle", "updated_at"):
        yield path_of(kind, handle), updated
    repositories = Repository.objects.listed().filter(ids).order_by("pk")
    for repository in repositories.only("host", "owner", "name", "updated_at"):
        yield repository.get_absolute_url(), repository.updated_at


def _add_location(parent: Element, tag: str, address: str) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "loc").text = address
    return element


def _xml(root: Element) -> HttpResponse:
    """Django's sitemap views take five times as long, in their template."""
    text = '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")
    return HttpResponse(text, "application/xml", headers={"X-Robots-Tag": "noindex"})


def _parts() -> range:
    tables = (Package.objects.all(), Repository.objects.all())
    last_id = max(rows.aggregate(last=Max("pk"))["last"] or 0 for rows in tables)
    return range(last_id // PART_SIZE + 1)


@public
def robots(request: HttpRequest) -> HttpResponse:
    rules = f"User-agent: *\nDisallow: /api/\nSitemap: {absolute(request, reverse('sitemap'))}\n"
    return HttpResponse(rules, content_type="text/plain")


class ReleaseFeed(Atom1Feed):
    def add_item_elements(self, handler: SimplerXMLGenerator, item: dict[str, Any]) -> None:
        super().add_item_elements(handler, item)
        if item["notes"]:
            # Readers show the content in place of the summary, and resolve its links by the base.
            content = f"<p>{item['description']}</p>{item['notes']}"
            handler.addQuickElement("content", content, {"type": "html", "xml:base": item["link"]})


@public
def feed(request: HttpRequest) -> HttpResponse:
    atom = ReleaseFeed(
        title="Sandmarket: new releases",
        link=absolute(request, reverse("home")),
        description="",
        feed_url=absolute(request, reverse("feed")),
    )
    releases = Version.objects.visible_to(PUBLIC).filter(package__is_listed=True, yanked=False)
    for version in (
        releases.brief().select_related("package").order_by("-created_at")[:FEED_ENTRIES]
    ):
        url = absolute(request, version.get_absolute_url())
        status = status_of(version)
        summary = " ".join([*status.warnings, version.description])
        atom.add_item(
            title=escape_controls(status.marked(f"{version.name} {version.number}")),
            link=url,
            unique_id=url,
            description=escape(escape_controls(summary)),  # Django marks a summary as HTML
            author_name=version.package.author,
            pubdate=version.created_at,
            updateddate=version.created_at,
            categories=version.tags,
            notes=escape_controls(version.release_notes_html),
        )
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)
