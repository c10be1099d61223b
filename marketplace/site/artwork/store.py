"""A version's artwork, drawn once by whoever needs it first: a task or a request."""

import logging
import threading

from django.db import OperationalError

from marketplace.core.base.graph import Graph
from marketplace.core.drawing import svg
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.layout import Layout, lay_out
from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.models import Version
from marketplace.site.common.outages import outage_of

# Crawlers arrive together. Those after the first wait for its drawing.
_locks = [threading.Lock() for _ in range(16)]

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


def replace_artwork(artwork: Artwork) -> None:
    """In one statement, since a worker or a visitor may store the first drawing meanwhile."""
    Artwork.objects.bulk_create(
        [artwork],
        update_conflicts=True,
        unique_fields=["version"],
        update_fields=["thumbnail", "layout", "card"],
    )


def layout_for(version: Version) -> Layout:
    return Layout.from_json(artwork_for(version, "layout").layout)


def thumbnails_for(versions: list[Version]) -> list[str]:
    rows = Artwork.objects.filter(pk__in=[version.pk for version in versions])
    stored = dict(rows.values_list("pk", "thumbnail"))
    return [stored.get(v.pk) or artwork_for(v, "thumbnail").thumbnail for v in versions]


def draw(version: Version) -> Artwork:
    layout = lay_out(Graph.from_json(version.graph))
    text = CardText(
        name=version.name,
        description=version.description,
        handle=version.package.handle,
        tags=tuple(version.tags),
        version=version.number,
    )
    return Artwork(
        version_id=version.pk,
        layout=layout.to_json(),
        thumbnail=svg.thumbnail(layout),
        card=draw_card(text, layout),
    )
