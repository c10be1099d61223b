"""Search, as the pages and the API see it. Every answer is of the catalogue as it is now."""

import math
from dataclasses import dataclass
from functools import partial, reduce
from operator import and_

import numpy as np
import tantivy
from pyroaring import BitMap
from rapidfuzz import fuzz

from marketplace.core.base import limits
from marketplace.site.catalog.models import Package
from marketplace.site.search import facets, index, ordering, postings, rows, words
from marketplace.site.search.lookup import Lookup
from marketplace.site.search.matching import match
from marketplace.site.search.query import Query
from marketplace.site.search.schema import TITLE, literal
from marketplace.site.search.table import CHOICES

PAGE_SIZE = 24

_SUGGESTION_CANDIDATES = 50
_SUGGESTION_LIKENESS = 60  # out of 100


@dataclass(frozen=True)
class Results:
    total: int
    ids: list[int]  # the page's packages, in order
    pages: int  # at least one
    facets: dict[str, dict[str, int]]


@dataclass(frozen=True)
class Tags:
    total: int
    counts: dict[str, int]  # the page's tags, most used first
    pages: int


def search(query: Query, per_page: int = PAGE_SIZE) -> Results:
    """Answers are shared until the catalogue changes: do not alter one."""
    return index.ask(partial(_remembered_search, query, per_page))


def search_with_rows(query: Query, per_page: int = PAGE_SIZE) -> tuple[Results, list[rows.Row]]:
    def question(lookup: Lookup) -> tuple[Results, list[rows.Row]]:
        results = _remembered_search(query, per_page, lookup)
        return results, rows.unpacked(lookup.stock.rows(results.ids))

    return index.ask(question)


def all_tags(page: int = 1, per_page: int = 200) -> Tags:
    work = partial(_all_tags, page, per_page)
    return index.ask(lambda lookup: lookup.remembered(("tags", page, per_page), work))


def nearest(text: str, limit: int = 5) -> list[int]:
    """The packages that a mistyped handle or slug may have meant, likeliest first."""
    handle = literal(text[: limits.QUERY_CHARACTERS]).strip("/")
    return index.ask(partial(_nearest, handle))[:limit]


def _remembered_search(query: Query, per_page: int, lookup: Lookup) -> Results:
    return lookup.remembered((query, per_page), partial(_search, query, per_page))


def _search(query: Query, per_page: int, lookup: Lookup) -> Results:
    table = lookup.table
    found = match(lookup, query.text) if query.text else None
    required = [lookup.holding("tag", tag) for tag in query.tags]
    if query.author:
        required.append(lookup.holding("author", query.author))
    if found:
        required.append(found.packages)
    chosen = {
        name: table.sets[name].get(value, BitMap())
        for name in CHOICES
        if (value := getattr(query, name))
    }
    unchosen = reduce(and_, required, table.listed)
    matches = reduce(and_, chosen.values(), unchosen)

    start, stop = (query.page - 1) * per_page, query.page * per_page
    if found and query.sort == "relevance":
        ids = ordering.by_relevance(table, matches, found, start, stop)
    else:
        ids = ordering.by_key(table, matches, query.sort, start, stop)
    counts = {
        "tags": facets.top_tags(table, matches),
        **facets.choice_counts(table, unchosen, chosen),
    }
    return Results(len(matches), ids, _pages(len(matches), per_page), counts)


def _all_tags(page: int, per_page: int, lookup: Lookup) -> Tags:
    sizes = lookup.table.tag_sizes
    counts = facets.tags_in_order(lookup.table, sizes, (page - 1) * per_page, page * per_page)
    total = int(np.count_nonzero(sizes))
    return Tags(total, counts, _pages(total, per_page))


def _pages(total: int, per_page: int) -> int:
    return max(1, math.ceil(total / per_page))


def _nearest(handle: str, lookup: Lookup) -> list[int]:
    searcher, slug = lookup.searcher, handle.rpartition("/")[2]
    clues = [
        tantivy.Query.boost_query(postings.near("handle", handle, 2), 100),
        tantivy.Query.boost_query(postings.near("slug", slug, 2), 20),
        tantivy.Query.boost_query(postings.term("slug", slug), 20),
        *(postings.near(f"{TITLE}_words", word, 1) for word in words.split(handle)),
    ]
    likeness = {}
    candidates = postings.scores(searcher, postings.any_of(clues), _SUGGESTION_CANDIDATES)
    # From the database: tantivy would unpack a block of its store for each handle.
    for pk, other in Package.objects.filter(pk__in=candidates).values_list("pk", "handle"):
        of_slug = fuzz.ratio(slug, other.partition("/")[2])
        of_handle = fuzz.ratio(handle, other) if "/" in handle else 0
        if of_slug >= _SUGGESTION_LIKENESS:
            likeness[pk] = of_slug + of_handle
    listed = BitMap(likeness) & lookup.table.listed
    popular_first = ordering.by_key(lookup.table, listed, "installs", 0, len(listed))
    return sorted(popular_first, key=lambda pk: -likeness[pk])


def near_misses(wanted: str) -> list[Package]:
    """Listed packages that someone who typed this may have meant."""
    ids = nearest(wanted[: limits.QUERY_CHARACTERS]) if wanted else []
    return Package.objects.in_order(ids)
