"""Keeping each deck's diagram and host mark in step with the decks that it pulls in."""

from collections.abc import Sequence

from marketplace.site.artwork.store import draw, replace_artwork
from marketplace.site.catalog.decks import derive_from_closure
from marketplace.site.catalog.models import Dependency, Package, Version
from marketplace.site.common.revision import Revision


def store_dependencies(version: Version, resolved_at: int) -> None:
    """Call inside `Revision.advancing()`, with the revision from before the graph was made."""
    direct = set(version.manifest["decks"])
    shown = {node["id"] for node in version.graph["nodes"] if node["id"].startswith("@")}
    names = {*direct, *shown, *version.graph.get("undrawn", ())} - {version.package.handle}
    outdated = Package.objects.filter(handle__in=names, revision__gt=resolved_at).exists()
    version.dependencies.all().delete()
    Dependency.objects.bulk_create(
        Dependency(version=version, name=name, direct=name in direct, outdated=outdated)
        for name in sorted(names)
    )


def redraw_outdated(most: int) -> bool:
    """Redraw some diagrams, the newest first. Returns whether any are left."""
    outdated = Dependency.objects.filter(outdated=True)
    ids = outdated.order_by("-version_id").values_list("version_id", flat=True).distinct()
    for version_id in list(ids[:most]):
        _redraw(Version.objects.select_related("package").get(pk=version_id))
    return outdated.exists()


def store_derived(version: Version, fields: Sequence[str], resolved_at: int) -> None:
    """Save these fields of a stored version, with the pictures and rows that follow from them."""
    artwork = draw(version)
    with Revision.advancing() as revision:
        version.save(update_fields=fields)
        replace_artwork(artwork)
        if version.package.kind_info.has_dependencies:
            store_dependencies(version, resolved_at)
        version.package.refresh_from_db()
        if version.is_latest:  # search knows of no other
            version.package.stamp(revision)


def _redraw(version: Version) -> None:
    resolved_at = Revision.current().number
    derive_from_closure(version)
    store_derived(version, ["graph", "runs_on_host"], resolved_at)
