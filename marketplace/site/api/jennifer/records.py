"""A version as the protocol describes it. No field is ever null: that would fail the deck."""

import json
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from marketplace.core.base.text import shortened
from marketplace.site.api.jennifer.wire import BASE_PATH
from marketplace.site.catalog.decks import served_versions
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS
from marketplace.site.catalog.status import status_of
from marketplace.site.common.links import absolute

_UNUSED = set(LARGE_VERSION_FIELDS) - {"manifest"}
_REASON_BYTES = 800


def versions() -> QuerySet[Version]:
    return served_versions().select_related("package").defer(*_UNUSED)


def pin(request: HttpRequest, version: Version) -> dict[str, Any]:
    """Where to get it, and how to know it."""
    named = {"name": version.package.handle, "version": version.number}
    if _is_served_from_git(version):
        source = {"url": version.source_repository, "ref": version.source_ref}
        return named | {"kind": "git", **source, "commit": version.source_commit, "checksum": ""}
    return named | {"kind": "tar.gz", "ref": "", "commit": "", **_snapshot(request, version)}


def record(request: HttpRequest, version: Version) -> dict[str, Any]:
    manifest = version.manifest
    return pin(request, version) | {
        "requires": manifest["decks"],
        "engines": manifest["engines"],
        "capabilities": manifest["package"]["capabilities"],
        "keywords": version.tags,
        "description": version.description,
        "license": version.license,
        "yanked": version.yanked,
        "publishedAt": str(int(version.created_at.timestamp())),
        # These three are our own additions, which other clients pass over.
        "yankReason": version.yank_reason,
        "conflicts": manifest["conflicts"],
        "snapshot": _snapshot(request, version),
    }


def resolved(request: HttpRequest, version: Version) -> dict[str, Any]:
    """A record for a reply that does not list the deck, and so has to carry its notices."""
    return record(request, version) | notices(version.package)


def notices(package: Package) -> dict[str, str]:
    """`successor` is the protocol's, and `deprecation` our own."""
    status = status_of(package)
    said = {"deprecation": status.deprecation} if status.deprecation else {}
    if status.successor and status.successor.startswith("@"):  # only a deck
        said["successor"] = status.successor
    return said


def standing(version: Version) -> str:
    """For a header of the download, which is all that an install from a lockfile asks for."""
    said: dict[str, Any] = notices(version.package)
    if "deprecation" in said:
        said["deprecation"] = _brief(said["deprecation"])
    if version.yanked:
        record = {"yanked": True, "yankReason": _brief(version.yank_reason)}
        said["versions"] = {version.number: record}
    return json.dumps(said)


def _brief(reason: str) -> str:
    """A proxy may refuse a reply whose headers pass 4 KiB, and an escape takes up to 12 bytes."""
    while len(json.dumps(reason)) > _REASON_BYTES:
        reason = shortened(reason, len(reason) * 3 // 4)
    return reason


def _snapshot(request: HttpRequest, version: Version) -> dict[str, str]:
    path = f"{BASE_PATH}/files/{version.package.handle[1:]}/{version.number}.tar.gz"
    return {"url": absolute(request, path), "checksum": f"sha256:{version.snapshot_id}"}


def _is_served_from_git(version: Version) -> bool:
    """jvc installs apps from git alone, and looks for the manifest at the repository's root."""
    at_root = len(version.source_commit) == 40 and not version.source_directory
    return at_root and bool(version.manifest["package"]["bin"])
