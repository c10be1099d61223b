"""Finding what a URL names. Every surface goes through here, so all agree on 404 and 410.

The two main queries are plain SQL: nearly every request makes them, and the ORM would take
several times as long to write each as the database takes to answer it.
"""

from collections.abc import Sequence

from django.http import Http404

from marketplace.core.base import versions
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Package, StoredFile, Version
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS, handle_of
from marketplace.site.catalog.status import status_of
from marketplace.site.catalog.visibility import PUBLIC, Viewer, may_see
from marketplace.site.common.caching import scope_to
from marketplace.site.common.refusals import Gone
from marketplace.site.common.sql import select_one


def find_package(kind: str, author: str, slug: str, viewer: Viewer = PUBLIC) -> Package:
    return find_by_handle(handle_of(kind, author, slug), viewer)


def find_by_handle(handle: str, viewer: Viewer = PUBLIC) -> Package:
    handle = escape_controls(handle).lower()
    scope_to(handle)
    package = select_one(Package, "handle = %s", [handle])
    if package is None:
        raise Http404(f"There is no package {handle}.")
    if not may_see(viewer, package) or _latest_id(package, viewer) is None:
        raise Gone(status_of(package).warnings[0])
    return package


def find_version(
    kind: str, author: str, slug: str, number: str | None = None, viewer: Viewer = PUBLIC
) -> Version:
    return version_of(find_package(kind, author, slug, viewer), number, viewer)


def version_of(
    package: Package,
    number: str | None = None,
    viewer: Viewer = PUBLIC,
    large: Sequence[str] = ("manifest", "analysis"),
) -> Version:
    """That version, or the latest. Large columns but those named load when first used."""
    if number is None:
        version = _version_where(package, "id", _latest_id(package, viewer), large)
    elif versions.is_version(number):
        version = _version_where(package, "precedence", versions.precedence(number), large)
    else:
        version = None
    if version is None:
        raise Http404(escape_controls(f"{package} has no version {number}."))
    version.package = package
    if not may_see(viewer, package, version):
        raise Gone(status_of(version).warnings[0])
    return version


def _latest_id(package: Package, viewer: Viewer) -> int | None:
    """A package has no latest version when each is blocked. A moderator then gets the highest."""
    if package.latest_id:
        return package.latest_id
    return package.versions.visible_to(viewer).newest_first().values_list("pk", flat=True).first()


def _version_where(
    package: Package, key: str, value: int | bytes | None, large: Sequence[str]
) -> Version | None:
    deferred = frozenset(LARGE_VERSION_FIELDS).difference(large)
    return select_one(Version, f"package_id = %s AND {key} = %s", [package.pk, value], deferred)


def find_file(version: Version, path: str) -> StoredFile:
    """Its content loads when first used."""
    if file := version.files.filter(path=path).first():
        return file
    raise Http404(escape_controls(f"{version} has no file {path}."))
