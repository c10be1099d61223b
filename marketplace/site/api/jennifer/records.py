"""Stored versions, in the shapes of `core.decks.protocol`."""

import json
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from msgspec import UNSET, structs, to_builtins

from marketplace.core.base.text import shortened
from marketplace.core.decks.protocol import (
    GIT,
    Deck,
    DeckStatus,
    Notices,
    Pin,
    Snapshot,
    VersionRecord,
    Yank,
    download_path,
)
from marketplace.site.catalog.decks import served_versions
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS
from marketplace.site.catalog.status import status_of
from marketplace.site.common.links import absolute

_UNUSED = set(LARGE_VERSION_FIELDS) - {"manifest"}
_REASON_BYTES = 800


def versions() -> QuerySet[Version]:
    return served_versions().select_related("package").defer(*_UNUSED)


def pin(request: HttpRequest, version: Version) -> Pin:
    name, number = version.package.handle, version.number
    if _is_served_from_git(version):
        url, ref, commit = version.source_repository, version.source_ref, version.source_commit
        return Pin(name=name, version=number, kind=GIT, url=url, ref=ref, commit=commit)
    archive = _archive(request, version)
    return Pin(name=name, version=number, url=archive.url, checksum=archive.checksum)


def record(request: HttpRequest, version: Version) -> VersionRecord:
    manifest = version.manifest
    return VersionRecord(
        **structs.asdict(pin(request, version)),
        requires=manifest["decks"],
        engines=manifest["engines"],
        capabilities=manifest["package"]["capabilities"],
        keywords=version.tags,
        description=version.description,
        license=version.license,
        yanked=version.yanked,
        published_at=str(int(version.created_at.timestamp())),
        yank_reason=version.yank_reason,
        approved=version.approved,
        conflicts=manifest["conflicts"],
        snapshot=_archive(request, version),
    )


def with_notices(reply: VersionRecord | Deck[VersionRecord], package: Package) -> dict[str, Any]:
    """The reply as JSON, with the deck's deprecation and successor."""
    return {**to_builtins(reply), **to_builtins(_notices(package))}


def status_header(version: Version) -> str:
    """Sent with the download, which is all that an install from a lockfile asks for."""
    notices = _notices(version.package)
    status = DeckStatus(successor=notices.successor)
    if notices.deprecation:
        status.deprecation = _brief(notices.deprecation)
    if version.yanked or version.approved:
        marks = Yank(version.yanked, _brief(version.yank_reason), version.approved)
        status.versions = {version.number: marks}
    return json.dumps(to_builtins(status))  # which, unlike msgspec, writes only ASCII


def _notices(package: Package) -> Notices:
    status = status_of(package)
    notices = Notices(deprecation=status.deprecation or UNSET)
    if status.successor and status.successor.startswith("@"):  # only a deck
        notices.successor = status.successor
    return notices


def _brief(reason: str) -> str:
    """A proxy may refuse a reply whose headers pass 4 KiB, and an escape takes up to 12 bytes."""
    while len(json.dumps(reason)) > _REASON_BYTES:
        reason = shortened(reason, len(reason) * 3 // 4)
    return reason


def _archive(request: HttpRequest, version: Version) -> Snapshot:
    path = download_path(version.package.handle, version.number)
    return Snapshot(absolute(request, path), f"sha256:{version.snapshot_id}")


def _is_served_from_git(version: Version) -> bool:
    """jvc installs apps from git alone, and looks for the manifest at the repository's root."""
    at_root = len(version.source_commit) == 40 and not version.source_directory
    return at_root and bool(version.manifest["package"]["bin"])
