"""A package's page, which is also each version's, and its list of versions."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe

from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.graph import Graph
from marketplace.core.base.licences import licence_notice
from marketplace.core.drawing.describe import describe
from marketplace.core.drawing.layout import Layout, lay_out
from marketplace.core.drawing.svg import inline_diagram
from marketplace.site.artwork.store import layout_for
from marketplace.site.catalog.lookup import find_package, find_version
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.readme import source_url
from marketplace.site.catalog.runs import runs_context
from marketplace.site.common.caching import public
from marketplace.site.pages.choices import pager
from marketplace.site.pages.package.file_tree import Listed, file_tree, listed_files

VERSIONS_SHOWN = 8
VERSIONS_PER_PAGE = 50


@public
def package_page(
    request: HttpRequest, kind: str, author: str, slug: str, number: str | None = None
) -> HttpResponse:
    version = find_version(kind, author, slug, number)
    version.refresh_from_db(fields=["readme_html", "graph"])
    package = version.package
    recent = list(package.versions.brief().newest_first()[: VERSIONS_SHOWN + 1])
    context = _context(version, listed_files(version), layout_for(version), draft=False) | {
        "canonical": (package if version.is_latest else version).get_absolute_url(),
        "versions": recent[:VERSIONS_SHOWN],
        "has_more_versions": len(recent) > VERSIONS_SHOWN,
    }
    if number:
        context |= {"handle": str(version), "install_url": version.get_absolute_url()}
    return render(request, "pages/package/package.html", context)


def draft_context(version: Version, checked: CheckedPackage) -> dict[str, Any]:
    """For the same page, of a version that is not stored yet."""
    files = [
        (path, len(file.content), path in checked.installed_paths)
        for path, file in checked.files.items()
    ]
    return _context(version, files, lay_out(checked.graph), draft=True)


def _context(version: Version, files: list[Listed], layout: Layout, draft: bool) -> dict[str, Any]:
    graph = Graph.from_json(version.graph)
    runs = runs_context(version, graph, None if draft else {path for path, *_ in files})
    return runs | {
        "draft": draft,
        "package": version.package,
        "version": version,
        "manifest": version.manifest,
        "handle": version.package.handle,
        "licence_notice": licence_notice(version.license),
        "install_url": version.install_url,
        "source_url": source_url(version),
        "graph": graph,
        "graph_in_words": describe(graph),
        "diagram": mark_safe(inline_diagram(layout, runs["step_links"])),
        "tree": file_tree(version, files),
    }


@public
def versions_page(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    package = find_package(kind, author, slug)
    paginator = Paginator(package.versions.brief().newest_first(), VERSIONS_PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    context = {"package": package, "page": page, "pages": pager(page.number, paginator.num_pages)}
    return render(request, "pages/package/versions.html", context)
