"""What a package's card in a grid shows."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from django.utils.html import format_html
from pydantic_core import from_json

from marketplace.core.base.text import escape_controls
from marketplace.core.base.wire import Passage
from marketplace.core.workflows.behaviours import host_mark, trait_labels
from marketplace.site.catalog.kinds import KINDS
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.models.package import path_of, path_to_install
from marketplace.site.common.sql import select_among
from marketplace.site.indexing.models import Repository
from marketplace.site.search.engine import Traits
from marketplace.site.search.rows import Row

TAGS_SHOWN = 3

# Only a deck has a snapshot, and only a deck's graph may say that it cannot be installed.
_LOOKS = """
    SELECT id, providers, thumbnail, CASE WHEN snapshot_id IS NOT NULL THEN graph END
    FROM catalog_version LEFT JOIN artwork_artwork ON version_id = id WHERE id IN ({})
"""

# It undoes the attributes that it would inherit from a list of results.
_PLACEHOLDER = (
    '<span hx-get="{}" hx-trigger="intersect once" hx-target="this" '
    'hx-swap="outerHTML" hx-push-url="false" hx-sync="this" data-quiet></span>'
)

Parts = list[tuple[str, bool]]  # a text in pieces, each with whether it matched


class _Look(NamedTuple):
    providers: list[str]
    thumbnail: str | None
    is_installable: bool = True


@dataclass
class Card:
    row: Row
    kind_label: str  # empty for a workflow, whose providers say enough
    path: str
    thumbnail: str  # as HTML
    description: Parts
    traits: str
    tags: list[str]
    providers: list[str]
    host_mark: str
    install_path: str  # empty where `sandmarket add` would fail, or needs no site
    passage_source: str = ""
    passage: Parts | None = None
    folded: int = 0  # how many near copies it stands for
    folded_url: str = ""

    def show_passage(self, passage: Passage) -> None:
        cuts = pairwise([0, *chain.from_iterable(passage.marks), len(passage.text)])
        parts = [(escape_controls(passage.text[a:b]), n % 2 == 1) for n, (a, b) in enumerate(cuts)]
        if passage.source == "description":
            self.description = parts
        else:
            self.passage_source, self.passage = escape_controls(passage.source), parts


def cards(rows: list[Row], traits: dict[int, Traits]) -> list[Card]:
    looks = _looks(rows)
    uses = Counter(tag for row in rows for tag in row.tags)

    def card(row: Row) -> Card:
        kind, own = KINDS[row.kind], traits[row.id]
        providers, thumbnail, is_installable = looks[row.version_id]
        # Tags that set it apart: not said elsewhere on the card, and the rarest on the page.
        said = {*chain(*own), *providers}
        tags = sorted((tag for tag in row.tags if tag not in said), key=uses.__getitem__)
        return Card(
            row=row,
            kind_label="" if kind.has_run_summary else kind.label,
            path=row.path if row.is_latest else path_of(row.kind, row.handle, row.number),
            thumbnail=thumbnail or _placeholder(row),
            description=[(escape_controls(row.description), False)],
            traits=" · ".join(trait_labels(*own)),
            tags=tags[:TAGS_SHOWN],
            providers=providers,
            host_mark=host_mark(own.does, row.runs_on_host),
            install_path=_install_path(row) if is_installable else "",
        )

    return [card(row) for row in rows if row.version_id in looks]


def _looks(rows: list[Row]) -> dict[int, _Look]:
    """By `version_id`."""
    published = select_among(_LOOKS, [row.version_id for row in rows if not row.indexed_path])
    looks = {
        pk: _Look(
            from_json(providers), thumbnail, not graph or "uninstallable" not in from_json(graph)
        )
        for pk, providers, thumbnail, graph in published
    }
    if indexed := [-row.id for row in rows if row.indexed_path]:
        repositories = Repository.objects.filter(pk__in=indexed)
        found = repositories.values_list("pk", "providers", "thumbnail")
        looks |= {-pk: _Look(providers, thumbnail) for pk, providers, thumbnail in found}
    return looks


def _placeholder(row: Row) -> str:
    """A thumbnail that is not drawn yet is fetched by the browser, so that no list waits."""
    package = Package(kind=row.kind, handle=row.handle)
    return format_html(_PLACEHOLDER, package.url("thumbnail", row.number))


def _install_path(row: Row) -> str:
    if row.indexed_path:
        return ""
    return path_to_install(row.kind, row.handle, row.number, is_pinned=not row.is_latest)
