"""Finding what a URL names. Every surface goes through here, so all agree on 404 and 410."""

from django.http import Http404

from marketplace.core.base import versions
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Package, StoredFile, Version
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS, handle_of
from marketplace.site.catalog.status import status_of
from marketplace.site.catalog.visibility import PUBLIC, Viewer, may_see
from marketplace.site.common.caching import scope_to
from marketplace.site.common.refusals import Gone


def find_package(kind: str, author: str, slug: str, viewer: Viewer = PUBLIC) -> Package:
    return find_by_handle(handle_of(kind, author, slug), viewer)


def find_by_handle(handle: str, viewer: Viewer = PUBLIC) -> Package:
    handle = escape_controls(handle).lower()
    scope_to(handle)
    package = Package.objects.filter(handle=handle).first()
    if package is None:
        raise Http404(f"There is no package {handle}.")
    # A package has no latest version only when each of its versions is blocked.
    if not may_see(viewer, package) or package.latest_id is None:
        raise Gone(status_of(package).warnings[0])
    return package


def find_version(
    kind: str, author: str, slug: str, number: str | None = None, viewer: Viewer = PUBLIC
) -> Version:
    """That version, or the latest. Its large columns load when first used."""
    return version_of(find_package(kind, author, slug, viewer), number, viewer)


def version_of(package: Package, number: str | None = None, viewer: Viewer = PUBLIC) -> Version:
    candidates = package.versions.defer(*set(LARGE_VERSION_FIELDS) - {"manifest", "analysis"})
    if number is None:
        version = candidates.filter(pk=package.latest_id or 0).first()
    else:
        version = candidates.numbered(number).first() if versions.is_version(number) else None
    if version is None:
        raise Http404(escape_controls(f"{package} has no version {number}."))
    if not may_see(viewer, package, version):
        raise Gone(status_of(version).warnings[0])
    return version


def find_file(version: Version, path: str) -> StoredFile:
    """Its content loads when first used."""
    if file := version.files.filter(path=path).first():
        return file
    raise Http404(escape_controls(f"{version} has no file {path}."))
