"""A package's page, which is also each version's page."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.safestring import mark_safe

from marketplace.core.base import versions
from marketplace.core.base.graph import Graph
from marketplace.core.base.licences import licence_label, licence_notice
from marketplace.core.drawing.layout import lay_out
from marketplace.core.drawing.svg import describe, inline_diagram
from marketplace.core.workflows.summary import NETWORK_HEADING
from marketplace.site.accounts.models import User
from marketplace.site.artwork.store import page_parts
from marketplace.site.catalog.lookup import find_package, version_of
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.readme import source_url
from marketplace.site.catalog.runs import runs_context
from marketplace.site.catalog.status import install_path
from marketplace.site.catalog.visibility import PUBLIC, Viewer
from marketplace.site.common.caching import public, suggesting
from marketplace.site.common.sql import select
from marketplace.site.pages.exports.shadcn import shadcn_command
from marketplace.site.pages.package.dependants import first_dependants
from marketplace.site.pages.package.files import ListedFile, file_tree, listed_files
from marketplace.site.pages.package.similar import similar_packages
from marketplace.site.pages.package.versions import VersionRow, version_rows
from marketplace.site.popularity.models import DailyInstalls

VERSIONS_SHOWN = 8
CHART_DAYS = 30
CHART_HEIGHT = 40
BAR_PITCH = 10
_UNSTORED = -1  # an id that no row has, so that a draft's relations are empty

_RECENT = "SELECT id FROM catalog_version WHERE package_id = %s ORDER BY precedence DESC LIMIT %s"
_STARS = """
    SELECT COUNT(*), COUNT(*) FILTER (WHERE user_id = %s) FROM popularity_star WHERE package_id = %s
"""


@dataclass(frozen=True)
class Bar:
    day: date
    count: int
    x: int
    height: int

    @property
    def y(self) -> int:
        return CHART_HEIGHT - self.height


@public
def package_page(
    request: HttpRequest, kind: str, author: str, slug: str, number: str | None = None
) -> HttpResponse:
    user = request.user
    package = find_package(kind, author, slug, user)
    version = version_of(package, number, user, large=["manifest", "graph", "readme_html"])
    if version.is_latest:
        package.latest = version  # so that it is not read again
    files = listed_files(version)
    paths = {path for path, *_ in files}
    diagram, facts = page_parts(version, paths)
    context = _context(request, version, files, diagram, is_pinned=bool(number), draft=False)
    context |= vars(facts) if facts else runs_context(version, paths)
    with suggesting():
        similar = similar_packages(package)
    context |= {
        "canonical": (package if version.is_latest else version).get_absolute_url(),
        "share_path": (version if number else package).get_absolute_url(),
        "chart": _install_chart(package) if package.installs else None,
        "stars": _stars(package, user),
        "is_owner": _is_owner(user, package),
        "similar": similar,
    }
    return render(request, "pages/package/package.html", context)


def draft_context(
    request: HttpRequest, version: Version, files: list[ListedFile]
) -> dict[str, Any]:
    """The context of a version's page, for one that is not stored yet."""
    _place_in_package(version)
    diagram = inline_diagram(lay_out(Graph.from_json(version.graph)), {})
    context = _context(request, version, files, diagram, is_pinned=True, draft=True)
    return context | runs_context(version, None)


def _place_in_package(version: Version) -> None:
    """Give a draft the package and the standing that publishing would, in memory only."""
    package = Package.objects.filter(handle=version.package.handle).first() or version.package
    package.pk = package.pk or _UNSTORED
    version.pk, version.package = _UNSTORED, package
    live = package.versions.visible_to(PUBLIC).filter(yanked=False).values_list("number", flat=True)
    if versions.latest([*live, version.number]) == version.number:
        package.latest = version


def _context(
    request: HttpRequest,
    version: Version,
    files: list[ListedFile],
    diagram: str,
    *,
    is_pinned: bool,
    draft: bool,
) -> dict[str, Any]:
    package, graph = version.package, Graph.from_json(version.graph)
    path = install_path(version, version.install_url(is_pinned))
    return {
        "draft": draft,
        "package": package,
        "version": version,
        "is_pinned": is_pinned,
        "manifest": version.manifest,
        "handle": str(version) if is_pinned else package.handle,
        "licence": licence_label(version.license),
        "licence_notice": licence_notice(version.license),
        "install_path": path,
        "shadcn_command": shadcn_command(request, version, path != package.get_absolute_url()),
        "network_heading": NETWORK_HEADING,
        "source_url": source_url(version),
        "tree": file_tree(version, files),
        "dependants": first_dependants(package),
        "diagram_url": "" if draft else version.url("diagram"),
        **_recent_versions(version),
        **diagram_context(graph, diagram),
    }


def _recent_versions(version: Version) -> dict[str, Any]:
    package = version.package
    ids = [pk for (pk,) in select(_RECENT, [package.pk, VERSIONS_SHOWN + 1])]
    if ids == [version.pk]:  # as with most packages: there is nothing more to read or compare
        rows = [VersionRow(version, None, None)]
    else:
        recent = package.versions.brief().newest_first()[:VERSIONS_SHOWN]
        rows = version_rows(package, recent) if ids else []
    return {"version_rows": rows, "has_more_versions": len(ids) > VERSIONS_SHOWN}


def diagram_context(graph: Graph, diagram: str) -> dict[str, Any]:
    return {"graph": graph, "graph_in_words": describe(graph), "diagram": mark_safe(diagram)}


def _install_chart(package: Package) -> dict[str, object]:
    today = timezone.now().date()
    days = [today - timedelta(days=ago) for ago in reversed(range(CHART_DAYS))]
    rows = DailyInstalls.objects.filter(package=package, day__gte=days[0])
    counts = dict(rows.values_list("day", "count"))
    most = max([1, *counts.values()])
    bars = []
    for n, day in enumerate(days):
        count = counts.get(day, 0)
        bars.append(Bar(day, count, n * BAR_PITCH, max(2, CHART_HEIGHT * count // most)))
    return {"bars": bars, "recent": sum(counts.values())}


def _is_owner(user: Viewer, package: Package) -> bool:
    return isinstance(user, User) and user.namespaces.filter(pk=package.namespace_id).exists()


def _stars(package: Package, user: Viewer) -> dict[str, object]:
    """Counted afresh for a signed-in user, so that their own star shows at once."""
    if not isinstance(user, User):
        return {"count": package.stars}
    [(count, own)] = select(_STARS, [user.pk, package.pk])
    return {"count": count, "mine": bool(own)}
