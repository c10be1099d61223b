"""Keeping each deck's diagram and host mark in step with the decks that it pulls in."""

from marketplace.site.artwork.store import draw, replace_artwork
from marketplace.site.catalog.decks import derive_from_closure
from marketplace.site.catalog.derived import save_derived
from marketplace.site.catalog.models import Dependency, Version
from marketplace.site.common.revision import Revision


def redraw_outdated(most: int) -> bool:
    """Redraw some diagrams, the newest first. Returns whether any are left."""
    outdated = Dependency.objects.filter(outdated=True)
    ids = outdated.order_by("-version_id").values_list("version_id", flat=True).distinct()
    for version_id in list(ids[:most]):
        _redraw(Version.objects.select_related("package").get(pk=version_id))
    return outdated.exists()


def _redraw(version: Version) -> None:
    resolved_at = Revision.current().number
    derive_from_closure(version)
    artwork = draw(version)
    with Revision.advancing() as revision:
        save_derived(version, ["graph", "runs_on_host"], resolved_at, revision)
        replace_artwork(artwork)
