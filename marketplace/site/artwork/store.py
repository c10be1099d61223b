"""A version's artwork, drawn once by whoever needs it first: a task or a request."""

import json
import logging
import threading
import zlib
from collections.abc import Collection
from dataclasses import astuple

import msgspec
from django.db import OperationalError
from pydantic_core import from_json

from marketplace.core.base.graph import Graph
from marketplace.core.drawing import fonts, svg
from marketplace.core.drawing.card import CardText, draw_card
from marketplace.core.drawing.layout import Layout, lay_out
from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.derived import code_version
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.runs import Facts, facts_of, step_links
from marketplace.site.common.caching import keep_no_copy
from marketplace.site.common.outages import outage_of
from marketplace.site.common.revision import Revision
from marketplace.site.common.sql import select

# Crawlers arrive together. Those after the first wait for its drawing.
_locks = [threading.Lock() for _ in range(16)]

_LAYOUT = "SELECT layout FROM artwork_artwork WHERE version_id = %s"
_PAGE_PARTS = "SELECT diagram, facts, drawn_by FROM artwork_artwork WHERE version_id = %s"
_facts_decoder = msgspec.json.Decoder(Facts)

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
    return layout, artwork.thumbnail, artwork.diagram, artwork.facts, bytes(artwork.card)


def replace_artwork(artwork: Artwork) -> None:
    """In one statement, since a worker or a visitor may store the first drawing meanwhile."""
    Artwork.objects.bulk_create(
        [artwork],
        update_conflicts=True,
        unique_fields=["version"],
        update_fields=["thumbnail", "layout", "diagram", "facts", "card", "drawn_by"],
    )


def layout_for(version: Version) -> Layout:
    """Where there is no artwork yet, only the layout is made."""
    return _stored_layout(version) or lay_out(Graph.from_json(version.graph))


def page_layout(version: Version) -> Layout:
    """Until a worker has drawn a large graph, its layout is plain and its page is not cached."""
    if stored := _stored_layout(version):
        return stored
    layout = lay_out(Graph.from_json(version.graph), quickly=True)
    if not layout.levels:
        keep_no_copy()
    return layout


def _stored_layout(version: Version) -> Layout | None:
    for (stored,) in select(_LAYOUT, [version.pk]):
        return Layout.from_json(from_json(stored))
    return None


def page_parts(version: Version, paths: Collection[str]) -> tuple[str, Facts | None]:
    """The page's SVG, which is drawn now if it is not stored yet, and the facts if they are."""
    diagram, facts, drawn_by = next(iter(select(_PAGE_PARTS, [version.pk])), ("", "", ""))
    return (
        diagram or _diagram(version, page_layout(version), paths),
        read_facts(facts) if drawn_by.startswith(code_version()) else None,
    )


def read_facts(stored: str) -> Facts | None:
    """None where there are none, or they are damaged."""
    try:
        return _facts_decoder.decode(stored)
    except msgspec.DecodeError:
        return None


def _diagram(version: Version, layout: Layout, paths: Collection[str]) -> str:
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
    artwork = Artwork(
        version_id=version.pk,
        layout=layout.to_json(),
        thumbnail=svg.thumbnail(layout),
        card=draw_card(text, layout),
        drawn_by=_mark(version, text),
    )
    # A draft's files have no pages, and an analysis by older code may have another shape.
    if version.pk and version.derived_by == code_version():
        paths = set(version.files.values_list("path", flat=True))
        artwork.diagram = _diagram(version, layout, paths)
        if version.package.kind_info.has_run_summary:
            artwork.facts = msgspec.json.encode(facts_of(version, paths)).decode()
    return artwork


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
