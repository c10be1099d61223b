"""A version's artwork, drawn once by whoever needs it first: a task or a request."""

import json
import logging
import threading
import zlib
from dataclasses import astuple

from django.db import OperationalError
from pydantic_core import from_json

from marketplace.core.base.graph import Graph
from marketplace.core.drawing import fonts, svg
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.layout import Layout, lay_out
from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.derived import code_version
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.runs import step_links
from marketplace.site.common.outages import outage_of
from marketplace.site.common.revision import Revision
from marketplace.site.common.sql import select

# Crawlers arrive together. Those after the first wait for its drawing.
_locks = [threading.Lock() for _ in range(16)]

_LAYOUT = "SELECT layout FROM artwork_artwork WHERE version_id = %s"
_DIAGRAM = "SELECT diagram FROM artwork_artwork WHERE version_id = %s AND diagram <> ''"

logger = logging.getLogger(__name__)


def artwork_for(version: Version, *fields: str) -> Artwork:
    """The stored artwork, with only the named fields loaded."""
    stored = Artwork.objects.filter(pk=version.pk).only("pk", *fields)
    if artwork := stored.first():
        return artwork
    with _locks[version.pk % len(_locks)]:
        if artwork := stored.first():
            return artwork
        artwork = draw(version)
        _keep(artwork)
        return artwork


def _keep(artwork: Artwork) -> None:
    """On a full disk the visitor still gets the drawing, and a sweep stores it later."""
    try:
        Artwork.objects.bulk_create([artwork], ignore_conflicts=True)
    except OperationalError as problem:
        if not outage_of(problem):
            raise
        logger.warning("A drawing was not stored.", exc_info=True)


def redraw(version: Version) -> None:
    """Cached pages are dropped only where a stored picture changes."""
    new = draw(version)
    old = Artwork.objects.filter(pk=version.pk).first()
    if old and _pictures(old) != _pictures(new):
        with Revision.advancing() as revision:
            Package.objects.filter(pk=version.package_id).update(revision=revision)
            replace_artwork(new)
    else:
        replace_artwork(new)


def _pictures(artwork: Artwork) -> tuple[object, ...]:
    layout = json.loads(json.dumps(artwork.layout))
    return layout, artwork.thumbnail, artwork.diagram, bytes(artwork.card)


def replace_artwork(artwork: Artwork) -> None:
    """In one statement, since a worker or a visitor may store the first drawing meanwhile."""
    Artwork.objects.bulk_create(
        [artwork],
        update_conflicts=True,
        unique_fields=["version"],
        update_fields=["thumbnail", "layout", "diagram", "card", "drawn_by"],
    )


def layout_for(version: Version) -> Layout:
    """A page needs no card, so where there is no artwork yet it gets the layout alone."""
    for (stored,) in select(_LAYOUT, [version.pk]):
        return Layout.from_json(from_json(stored))
    return lay_out(Graph.from_json(version.graph))


def diagram_for(version: Version) -> str:
    """The page's SVG, which is drawn now if it is not stored yet."""
    for (stored,) in select(_DIAGRAM, [version.pk]):
        return str(stored)
    return _diagram(version, layout_for(version))


def _diagram(version: Version, layout: Layout) -> str:
    paths = set(version.files.values_list("path", flat=True))
    return svg.inline_diagram(layout, step_links(version, Graph.from_json(version.graph), paths))


def draw(version: Version) -> Artwork:
    layout = lay_out(Graph.from_json(version.graph))
    text = CardText(
        name=version.name,
        description=version.description,
        handle=version.package.handle,
        tags=tuple(version.tags),
        version=version.number,
    )
    # A draft's files have no pages, and an analysis by older code may have another shape.
    can_link = version.pk and version.derived_by == code_version()
    return Artwork(
        version_id=version.pk,
        layout=layout.to_json(),
        thumbnail=svg.thumbnail(layout),
        diagram=_diagram(version, layout) if can_link else "",
        card=draw_card(text, layout),
        drawn_by=_mark(version, text),
    )


def current_marks() -> tuple[str, str]:
    """What `drawn_by` holds today: for whole cards, and for those that lack a font."""
    installed = repr(([file.name for file in fonts.installed(False)], fonts.CAN_SHAPE))
    return code_version(), f"{code_version()} {zlib.crc32(installed.encode()):08x}"


def _mark(version: Version, text: CardText) -> str:
    if version.derived_by != code_version():
        return ""  # its graph is still to be redone
    whole, lacking_font = current_marks()
    written = json.dumps([astuple(text), version.graph], ensure_ascii=False)
    can_draw = all(fonts.can_draw(cluster, "regular") for cluster in set(fonts.clusters(written)))
    return whole if can_draw else lacking_font
