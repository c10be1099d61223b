"""A package's list of versions, and the comparison of two: what they run, then their files."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe

from marketplace.core.base import changelog
from marketplace.core.drawing.svg import inline_diagram
from marketplace.core.workflows.comparison.changes import widening_notice
from marketplace.site.artwork.store import page_layout
from marketplace.site.catalog.comparing import (
    COMPARED_FIELDS,
    Comparison,
    Sides,
    baselines,
    compare,
)
from marketplace.site.catalog.lookup import find_package, version_of
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.readme import ReadmeLinks, notes_between
from marketplace.site.catalog.visibility import PUBLIC, may_see
from marketplace.site.common.caching import public
from marketplace.site.common.offloading import offloaded
from marketplace.site.pages.choices import pager
from marketplace.site.pages.package.diffs import file_diffs

VERSIONS_PER_PAGE = 50
VERSIONS_OFFERED = 200  # in the comparison form


@dataclass(frozen=True)
class Update:
    old_number: str
    url: str
    comparison: Comparison


@dataclass(frozen=True)
class VersionRow:
    version: Version
    update: Update | None  # from the version that most people come from
    wider: Update | None  # from another that people may be on, if only that one widens access

    @property
    def notes(self) -> str:
        """A blocked version keeps its row, but not its author's words."""
        return self.version.release_notes_html if may_see(PUBLIC, self.version) else ""


def version_rows(package: Package, versions: Iterable[Version]) -> list[VersionRow]:
    """These versions, highest first, each compared with those that people update from."""
    shown = list(versions)
    sources = baselines(package, shown)
    ids = set(sources).union(*sources.values())
    loaded = package.versions.only("number", *COMPARED_FIELDS).in_bulk(ids)
    sides: Sides = {}

    def update(old: Version, new: Version) -> Update:
        url = package.url("compare", old.number, new.number)
        return Update(old.number, url, compare(old, new, sides))

    def row(version: Version) -> VersionRow:
        updates = (update(loaded[pk], loaded[version.pk]) for pk in sources.get(version.pk, ()))
        first = next(updates, None)
        if first and first.comparison.may_widen:
            return VersionRow(version, first, None)
        return VersionRow(
            version, first, next((u for u in updates if u.comparison.may_widen), None)
        )

    return [row(version) for version in shown]


@public
def versions_page(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    package = find_package(kind, author, slug, request.user)
    paginator = Paginator(package.versions.brief().newest_first(), VERSIONS_PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "package": package,
        "count": paginator.count,
        "version_rows": version_rows(package, page),
        "pages": pager(page.number, paginator.num_pages),
    }
    return render(request, "pages/package/versions.html", context)


@public
def compare_page(
    request: HttpRequest, kind: str, author: str, slug: str, before: str, after: str
) -> HttpResponse:
    package = find_package(kind, author, slug, request.user)
    old, new = (version_of(package, number, request.user) for number in (before, after))
    visible = package.versions.visible_to(request.user).newest_first()
    numbers = visible.values_list("number", flat=True)
    context = comparison_context(old, new) | {
        "package": package,
        "numbers": dict.fromkeys([*numbers[:VERSIONS_OFFERED], old.number, new.number]),
    }
    return render(request, "pages/package/compare.html", context)


def comparison_context(old: Version, new: Version) -> dict[str, Any]:
    """For `comparison.html`."""
    context: dict[str, Any] = {
        "old": old,
        "new": new,
        "comparison": compare(old, new),
        "widening_notice": widening_notice(old.number, new.number),
        "release_notes": _release_notes(old, new),
        "diffs": file_diffs(old, new),
    }
    if old.graph != new.graph:  # read after `compare`, which redoes outdated graphs
        context["diagrams"] = [
            (v, mark_safe(inline_diagram(page_layout(v), {}))) for v in (old, new)
        ]
    return context


def _release_notes(old: Version, new: Version) -> list[tuple[str, str]]:
    """One file is read, however many versions lie between."""
    paths = set(new.files.values_list("path", flat=True))
    if not (path := changelog.path_among(paths)):
        return []
    log = new.files.get(path=path).load()
    size = len(log.content) + sum(map(len, paths))
    return offloaded(size, notes_between, ReadmeLinks.of(new), paths, path, log, old.number)


@public
def choose_versions(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    """Redirect the comparison form to the page of the two versions that it names."""
    package = find_package(kind, author, slug, request.user)
    old, new = (version_of(package, request.GET.get(side), request.user) for side in ("old", "new"))
    return redirect(package.url("compare", old.number, new.number))
