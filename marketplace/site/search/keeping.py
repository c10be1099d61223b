"""Bringing the table and the stock up to a revision: by following changes, or by building."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path

from tantivy import Searcher

from marketplace.site.catalog.models import Package
from marketplace.site.search import rows, schema, table_file
from marketplace.site.search.shelf import Damaged
from marketplace.site.search.stock import Stock, common_terms
from marketplace.site.search.table import Table

logger = logging.getLogger(__name__)

# A starting process loads the saved table, then applies up to so many changes to it.
UNSAVED_CHANGES = 600
_BATCH = 200  # of packages, each of which may hold a long README

Kept = tuple[Table, Stock]
Filling = Callable[[table_file.Writer], None]


def loaded(path: Path) -> Kept | None:
    """None where it is missing or damaged."""
    with suppress(OSError, Damaged):
        return table_file.read(path.open("rb", buffering=0))
    return None


def brought_up(kept: Kept | None, path: Path, searcher: Searcher, revision: int) -> Kept:
    kept = kept and _followed(*kept, searcher, revision)
    if not kept:
        filling = partial(_fill_afresh, searcher, revision)
        return _saved(path, filling) or _in_memory(filling)
    if len(kept[1].changed) >= UNSAVED_CHANGES:
        return _saved(path, partial(_fill_from, *kept)) or kept
    return kept


def _followed(table: Table, stock: Stock, searcher: Searcher, revision: int) -> Kept | None:
    """None where building afresh is better."""
    if searcher.num_docs > 1.5 * table.chosen_among:  # other terms have become the commonest
        return None
    changed = Package.objects.filter(revision__gt=table.revision)
    if changed.count() > max(UNSAVED_CHANGES, searcher.num_docs / 20):
        return None
    packages = schema.rows(changed)
    while batch := list(islice(packages, _BATCH)):
        table, stock = table.updated(batch, revision), stock.updated(batch)
    return table, stock


def _fill_afresh(searcher: Searcher, revision: int, writer: table_file.Writer) -> None:
    def packages() -> Iterator[schema.Row]:
        """One reading for both, so that each package which the table lists has its row."""
        for package in schema.rows(Package.objects.listed().order_by("pk"), with_text=False):
            writer.add_row(package["pk"], rows.packed(package))
            yield package

    writer.finish(Table.build(packages(), searcher, revision), common_terms(searcher))


def _fill_from(table: Table, stock: Stock, writer: table_file.Writer) -> None:
    for pk in table.listed:
        writer.add_row(pk, *stock.rows([pk]))
    writer.finish(table, stock.terms())


def _saved(path: Path, fill: Filling) -> Kept | None:
    draft = path.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            fill(table_file.Writer(file))
        draft.replace(path)
    except OSError as error:
        logger.warning("The search table was not saved: %s", error)
        draft.unlink(missing_ok=True)
        return None
    return loaded(path)


def _in_memory(fill: Filling) -> Kept:
    """So that search goes on where the disk is full."""
    fill(table_file.Writer(file := BytesIO()))
    return table_file.read(file)
